"""etcd, the API server, the controllers and the scheduler: real programs that need no root."""

import json
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from subprocess import Popen

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from testbed import tools
from testbed.api import Api
from testbed.shell import Command, background, until

HUB_ADDRESS = "10.200.0.1"
SERVICE_ADDRESS = "10.96.0.1"
# Records each request of the operator, once.
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "users": ["system:serviceaccount:ncclbench:ncclbench"]}],
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start(
    stack: ExitStack, state: Path, port: int, hub: Command = (), hurried: bool = True
) -> tuple[Api, Callable[[], None]]:
    """Serves the API on loopback `port`; with `hub`, a command prefix, in that network namespace behind a relay.

    `hurried` lifts the controllers' limit on requests. The function returned kills and restarts the API server.
    """
    certificate, key = _write_certificate(state)
    token = secrets.token_hex(16)
    (state / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    api = Api(f"https://127.0.0.1:{port}", token, certificate)
    inner = Api(f"https://{HUB_ADDRESS}", token, certificate) if hub else api
    kubeconfig = inner.write_kubeconfig(state / "inner.kubeconfig")

    def spawn(program: str, *flags: str) -> Popen[bytes]:
        return stack.enter_context(background([*hub, tools.kubernetes(program), *flags], state / f"{program}.log"))

    etcd, peer = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    spawn(
        "etcd",
        f"--data-dir={state}/etcd",
        f"--listen-client-urls={etcd}",
        f"--advertise-client-urls={etcd}",
        f"--listen-peer-urls={peer}",
        "--logger=zap",
        "--unsafe-no-fsync",
    )
    in_hub = ["--secure-port=443", f"--advertise-address={HUB_ADDRESS}"]
    on_loopback = [
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=TaintNodesByCondition",  # simulated nodes send no heartbeat
    ]
    (state / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
    api_flags = (
        f"--audit-policy-file={state}/audit.json",
        f"--audit-log-path={state}/audit.log",
        "--audit-log-maxsize=10000",
        *(in_hub if hub else on_loopback),
        f"--etcd-servers={etcd}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={state}/tokens.csv",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--authorization-mode=RBAC",
        "--allow-privileged",
        "--kubelet-preferred-address-types=InternalIP",
    )
    servers = [spawn("kube-apiserver", *api_flags)]
    until(api.is_ready, "the API server")

    def restart() -> None:
        servers[-1].kill()
        servers[-1].wait()
        servers.append(spawn("kube-apiserver", *api_flags))
        until(api.is_ready, "the API server")

    common = [
        f"--kubeconfig={kubeconfig}",
        "--leader-elect=false",
        "--secure-port=0",
        *["--kube-api-qps=200"] * hurried,
    ]
    spawn(
        "kube-controller-manager",
        *common,
        f"--service-account-private-key-file={key}",
        f"--root-ca-file={certificate}",
        f"--controllers={'*' if hub else '*,-nodelifecycle'}",
    )
    spawn("kube-scheduler", *common)
    until(lambda: api.get("/api/v1/namespaces/default/serviceaccounts/default"), "the controllers")
    return api, restart


def _write_certificate(state: Path) -> tuple[Path, Path]:
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name.from_rfc4514_string("CN=kubernetes")
    addresses = [x509.IPAddress(ip_address(address)) for address in ("127.0.0.1", HUB_ADDRESS, SERVICE_ADDRESS)]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(hours=1), now + timedelta(days=30))
        .add_extension(x509.SubjectAlternativeName(addresses), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (state / "api.crt").write_bytes(certificate.public_bytes(pem))
    (state / "api.key").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, plain))
    return state / "api.crt", state / "api.key"
