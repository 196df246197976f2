"""With several interfaces in NCCL_SOCKET_IFNAME, each rank of a node takes its own, as a GPU takes its adapter."""

import os
import socket
import sys


def interfaces() -> list[str]:
    names = os.environ.get("NCCL_SOCKET_IFNAME", "").lstrip("=").split(",")
    return names if len(names) > 1 and {name for _, name in socket.if_nameindex()}.issuperset(names) else []


def device() -> int:
    return int(os.environ.get("NCCL_TESTS_DEVICE") or os.environ.get("OMPI_COMM_WORLD_LOCAL_RANK") or 0)


def take_own() -> None:
    """Gives MPI this rank's interface. Call it before MPI starts."""
    if not (names := interfaces()):
        return
    number = device() % len(names)
    os.environ.pop("OMPI_MCA_btl_tcp_if_exclude", None)
    os.environ.update(OMPI_MCA_btl_tcp_if_include=names[number])
    announce(names, number, device())


def announce(names: list[str], number: int, gpu: int) -> None:
    """Tells of a rank's interface in NCCL's words, so that a slow rail is traced as on GPUs."""
    origin = f"{socket.gethostname().partition('.')[0]}:{os.getpid()}:{os.getpid()} [{gpu}] NCCL INFO"
    listing = " ".join(f"[{index}]{name}:" for index, name in enumerate(names))
    sys.stderr.write(f"{origin} NET/Socket : Using {listing}\n{origin} Channel 00/0 : [send] via NET/Socket/{number}\n")
    sys.stderr.flush()


def rings(ranks: int) -> list[list[int]]:
    """One for each rank of a node, which is where that ring enters the node. So each link carries one."""
    per_node = int(os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") or 1)
    if not interfaces() or ranks % per_node:
        return [list(range(ranks))]
    return [
        [first + (entry + step) % per_node for first in range(0, ranks, per_node) for step in range(per_node)]
        for entry in range(per_node)
    ]
