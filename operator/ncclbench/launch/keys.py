"""The ssh key pair of one run on the built-in back end. mpi-operator makes its own."""

from dataclasses import dataclass, field

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


@dataclass(frozen=True)
class KeyPair:
    private: str = field(repr=False)
    public: str


def generate() -> KeyPair:
    key = Ed25519PrivateKey.generate()
    encoding = serialization.Encoding
    plain = serialization.NoEncryption()
    private = key.private_bytes(encoding.PEM, serialization.PrivateFormat.OpenSSH, plain)
    public = key.public_key().public_bytes(encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return KeyPair(private.decode(), public.decode())
