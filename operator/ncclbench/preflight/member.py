"""A node's side of a preflight: it joins the leader, runs the tests that it is given, and gets the answer."""

import queue
import socket
import subprocess
import threading
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from ncclbench.launch import script, torch_program
from ncclbench.planning.checks import VARIABLES_OF_CHECKS
from ncclbench.platforms.vendors import VENDORS
from ncclbench.preflight.membership import Membership
from ncclbench.preflight.messages import SILENCE_SECONDS, Answer, Hello
from ncclbench.pytorch import channel
from ncclbench.pytorch.channel import Channel, Message
from ncclbench.pytorch.conductor import Forker
from ncclbench.pytorch.node import Node

_RETRY_SECONDS = 0.1
_LONGEST_RETRY_SECONDS = 2
_STOPPING_SECONDS = 10


class LeaderLostError(Exception):
    """The message says what became of the leader, and follows its name."""


class Member:
    def __init__(self, membership: Membership, python: str, folder: Path) -> None:
        """Starts PyTorch's import and the first reading of the devices, which go on while the others arrive."""
        self.leader_name = membership.name_of(0)
        self._membership = membership
        self._folder = folder
        self._requests: queue.Queue[Message | None] = queue.Queue()
        self._worker: threading.Thread | None = None
        self._reading: subprocess.Popen[bytes] | None = None
        program = folder / torch_program.NAME
        forker = Forker([python, str(program), "forker", str(folder / "rank_pids")], _logging_variables())
        self._node = Node(forker)
        if membership.is_first_on_its_node:
            program.write_bytes(torch_program.archive())
            for name, text in script.reader_files(has_its_own_network=False).items():
                (folder / name).write_text(text)
            with suppress(OSError):  # the first test says so
                self._node.warm_up(forker)
            with suppress(OSError):  # with no shell there are no readings
                self._reading = subprocess.Popen(self._reader("begin"), stdin=subprocess.DEVNULL)

    def take_part(self, address: str, ports: list[int], deadline: float) -> Answer:
        leader = self._join(address, ports, deadline)
        leader.socket.settimeout(SILENCE_SECONDS)
        self._worker = threading.Thread(target=self._work, args=(leader,), daemon=True)
        self._worker.start()
        while request := leader.receive():
            if request["step"] == "answer":
                self.close()
                leader.close()
                return Answer.model_validate(request["answer"])
            self.leader_name = request.get("leader", self.leader_name)
            self._requests.put(request)
        raise LeaderLostError("went away or stopped answering")

    def close(self) -> None:
        """Frees the GPUs. It does not wait for ever, as a rank may be stuck in the driver."""
        self._requests.put(None)
        if self._worker:
            self._worker.join(_STOPPING_SECONDS)
        else:
            self._node.close()
        if self._reading:
            self._reading.wait()

    def _join(self, address: str, ports: list[int], deadline: float) -> Channel:
        pause = _RETRY_SECONDS
        for port in cycle(ports):
            with suppress(OSError):
                leader = channel.dial(address, port, self._membership.token)
                leader.send(self._hello().dump())
                return leader
            if time.monotonic() > deadline:
                break
            if port == ports[-1]:
                time.sleep(pause)
                pause = min(1.2 * pause, _LONGEST_RETRY_SECONDS)
        raise LeaderLostError("never arrived, or cannot be reached")

    def _hello(self) -> Hello:
        own = self._membership
        return Hello(
            rank=own.rank,
            name=own.name,
            hostname=socket.gethostname(),
            is_first_on_its_node=own.is_first_on_its_node,
            gpus=own.gpus,
            has_gpu_driver=any(Path(vendor.driver_device).exists() for vendor in VENDORS.values()),
            has_rdma=any(Path("/dev/infiniband").glob("uverbs*")),
        )

    def _work(self, leader: Channel) -> None:
        name = self._membership.name
        address = leader.own_address
        while request := self._requests.get():
            if request["step"] == "welcome":
                name = request["name"]
                address = request["address"] or address
            elif request["step"] == "read":
                leader.send({"readings": self._read_devices(name)})
            else:
                # The leader may choose a check, and no other variable: some of NCCL's load code.
                changes = {
                    key: value for key, value in request.get("changes", {}).items() if key in VARIABLES_OF_CHECKS
                }
                self._node.answer(leader, request | {"changes": changes | {"NCCLBENCH_HOST": name}}, address)
        self._node.close()

    def _reader(self, step: str) -> list[str]:
        return ["/bin/sh", str(self._folder / "devices"), step]

    def _read_devices(self, name: str) -> str:
        if not self._reading:
            return ""
        self._reading.wait()
        command = ["env", f"NCCLBENCH_NODE={name}", *self._reader("after")]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False).stdout


def _logging_variables() -> dict[str, str]:
    """The job's own variables are what is under test, apart from those that would hide NCCL's choices from us."""
    return {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_FILE": "/dev/stderr", "NCCL_DEBUG_SUBSYS": "INIT,BOOTSTRAP,ENV"}
