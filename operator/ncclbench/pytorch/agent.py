"""What a worker runs in place of sshd: it serves the launcher of its own job."""

import socket
import subprocess
import threading
from pathlib import Path

from ncclbench.pytorch import channel
from ncclbench.pytorch.node import Node


def main(arguments: list[str]) -> int:
    port, token_file, session_script = arguments
    token = Path(token_file).read_bytes()
    node = Node()
    server = channel.listen(int(port))
    while True:
        connection, _ = server.accept()
        threading.Thread(target=_serve, args=(connection, token, node, session_script), daemon=True).start()


def _serve(connection: socket.socket, token: bytes, node: Node, session_script: str) -> None:
    try:
        launcher = channel.admit(connection, token)
    except OSError:
        return
    request = launcher.receive()
    if request and "session" in request:
        command = ["/bin/sh", session_script, request["session"]]
        subprocess.run(command, stdin=connection.fileno(), stdout=connection.fileno(), check=False)
    elif request:
        node.serve(launcher, request)
    launcher.close()
