"""What the launcher runs in place of ssh: it has a worker's agent run one step of its session script."""

import socket
import sys
import threading
from pathlib import Path

from ncclbench.pytorch import channel

_UNREACHABLE = 255


def main(arguments: list[str]) -> int:
    port, token_file, host, step = arguments
    try:
        worker = channel.dial(host, int(port), Path(token_file).read_bytes())
    except OSError as error:
        print(f"The agent on {host} does not answer: {error}", file=sys.stderr)
        return _UNREACHABLE
    worker.send({"session": step})
    threading.Thread(target=_pass_on_the_end_of_input, args=(worker,), daemon=True).start()
    for line in iter(worker.read, b""):
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
    return 0


def _pass_on_the_end_of_input(worker: channel.Channel) -> None:
    # Unbuffered, as Python cannot exit while a thread is reading a buffered file.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as launcher:
        launcher.read()
    worker.socket.shutdown(socket.SHUT_WR)
