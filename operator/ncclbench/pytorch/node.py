"""One node's part in a test: it keeps the forker, and passes on what the ranks print."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import threading

from ncclbench.pytorch import channel, interfaces
from ncclbench.pytorch.channel import Channel, Message
from ncclbench.pytorch.conductor import Forker

_BY_A_SIGNAL = 128
_NOT_FOUND = 127


class Node:
    def __init__(self, own_forker: Forker | None = None) -> None:
        """With `own_forker`, the node runs that whatever a request says."""
        self._own_forker = own_forker
        self._forker: Forker | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._relay: threading.Thread | None = None
        self._is_running = False
        self._was_stopped = False
        self._busy = threading.Lock()

    def serve(self, conductor: Channel, request: Message | None) -> None:
        """Answers this request and all that follow. The ranks end with the connection."""
        with self._busy:
            while request:
                self.answer(conductor, request, conductor.own_address)
                request = conductor.receive()
            self.stop_ranks()

    def answer(self, conductor: Channel, request: Message, address: str) -> None:
        """`address` is the one at which the other nodes reach this one."""
        if request["step"] == "port":
            with channel.listen(0) as free:
                conductor.send({"address": address, "port": free.getsockname()[1]})
        elif request["step"] == "run":
            self._start_ranks(conductor, request | {"interface": interfaces.with_address(address)})
        elif request["step"] == "stop":
            self.stop_ranks()

    def warm_up(self, forker: Forker) -> subprocess.Popen[bytes]:
        """Starts the forker, unless it is running."""
        if not self._process or self._process.poll() is not None or forker != self._forker:
            self.close()
            self._forker = forker
            self._process = subprocess.Popen(
                forker.command,
                env=os.environ | forker.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
        return self._process

    def _start_ranks(self, conductor: Channel, request: Message) -> None:
        self.stop_ranks()
        try:
            process = self.warm_up(self._own_forker or Forker(**request["forker"]))
        except OSError as error:
            conductor.write(f"execve(): {error.filename}: {error.strerror}\n".encode())
            conductor.send({"status": _NOT_FOUND})
            return
        assert process.stdin
        self._is_running = True
        self._was_stopped = False
        with contextlib.suppress(OSError):  # it has failed, and its output says why
            process.stdin.write(channel.encoded(request))
        self._relay = threading.Thread(target=self._pass_on, args=(process, conductor), daemon=True)
        self._relay.start()

    def _pass_on(self, process: subprocess.Popen[bytes], conductor: Channel) -> None:
        assert process.stdout
        with open(process.stdout.fileno(), "rb", closefd=False) as output:
            for line in output:
                self._is_running = not channel.decoded(line)
                conductor.write(line.rstrip(b"\n") + b"\n")
                if not self._is_running:
                    return
        code = process.wait()
        self._is_running = False
        status = _BY_A_SIGNAL - code if code < 0 else code or 1
        if not self._was_stopped:
            conductor.write(f"[{socket.gethostname()}:{process.pid}] The ranks could not be started.\n".encode())
        conductor.send({"status": 1 if self._was_stopped else status})

    def stop_ranks(self) -> None:
        if self._is_running:
            self._was_stopped = True
            self.close()
        elif self._relay:
            self._relay.join()

    def close(self) -> None:
        """Ends the forker and its ranks, which frees their GPUs."""
        if not self._process:
            return
        process = self._process
        self._process = None
        if process.poll() is None or self._is_running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        if self._relay:
            self._relay.join()
        process.communicate()
