"""A connection between two processes of one job. It carries lines of output, and messages between them."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import json
import os
import socket
import threading
from typing import Any

Message = dict[str, Any]
# No line of output starts with this, as the forker removes it.
MESSAGE_MARK = b"\0"
_MAX_LINE_BYTES = 16 << 20
_NONCE_BYTES = 16
_HANDSHAKE_SECONDS = 10
# A host that has gone is noticed after a minute.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 5}


def encoded(message: Message) -> bytes:
    return MESSAGE_MARK + json.dumps(message).encode() + b"\n"


def decoded(line: bytes) -> Message | None:
    """Returns the message in a line, or None for a line of output."""
    return json.loads(line[1:]) if line.startswith(MESSAGE_MARK) else None


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._reader = connection.makefile("rb")
        self._writing = threading.Lock()

    def send(self, message: Message) -> None:
        self.write(encoded(message))

    def write(self, line: bytes) -> None:
        """Sends a line. A peer that has gone shows in the next read."""
        with self._writing, contextlib.suppress(OSError):
            self.socket.sendall(line)

    def read(self) -> bytes:
        """Returns the next whole line, or nothing once the peer has gone."""
        try:
            line = self._reader.readline(_MAX_LINE_BYTES)
        except (OSError, ValueError):
            return b""
        return line if line.endswith(b"\n") else b""

    def receive(self) -> Message | None:
        return decoded(self.read())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._reader.close()
        self.socket.close()

    @property
    def own_address(self) -> str:
        return str(self.socket.getsockname()[0]).removeprefix("::ffff:")


def listen(port: int) -> socket.socket:
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True, backlog=socket.SOMAXCONN)
    return socket.create_server(("", port), backlog=socket.SOMAXCONN)


def dial(host: str, port: int, token: bytes) -> Channel:
    """Connects to a member of the job. Raises OSError if none answers."""
    return _authenticated(socket.create_connection((host, port), _HANDSHAKE_SECONDS), token, b"caller", b"listener")


def admit(connection: socket.socket, token: bytes) -> Channel:
    """Returns the channel to a caller. Raises OSError unless it is a member of the job."""
    return _authenticated(connection, token, b"listener", b"caller")


def _authenticated(connection: socket.socket, token: bytes, own_role: bytes, peer_role: bytes) -> Channel:
    """Each side proves that it has the token, without sending it."""
    try:
        connection.settimeout(_HANDSHAKE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        own_nonce = os.urandom(_NONCE_BYTES)
        connection.sendall(own_nonce)
        peer_nonce = _exactly(connection, _NONCE_BYTES)
        connection.sendall(hmac.digest(token, own_role + peer_nonce + own_nonce, hashlib.sha256))
        wanted = hmac.digest(token, peer_role + own_nonce + peer_nonce, hashlib.sha256)
        if not hmac.compare_digest(_exactly(connection, len(wanted)), wanted):
            raise PermissionError("it belongs to another job")
    except OSError:
        connection.close()
        raise
    connection.settimeout(None)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return Channel(connection)


def _exactly(connection: socket.socket, count: int) -> bytes:
    received = b""
    while len(received) < count:
        more = connection.recv(count - len(received))
        if not more:
            raise ConnectionError("it closed the connection")
        received += more
    return received
