"""Slurm's notation for hosts and for their network. Source: SchedMD/slurm, scontrol(1) and topology.conf(5)."""

import re
from itertools import product
from shlex import quote

_ONE_PATTERN = re.compile(r"(?:[^,\[]|\[[^\]]*\])+")
_LEAF = re.compile(r"^(?:SwitchName=(\S+) Level=0|BlockName=(\S+)) .*?\bNodes=(\S+)", re.M)


def hosts(hostlist: str) -> list[str]:
    """Returns the names in a list such as gpu-[01-03,7],login."""
    found: list[str] = []
    for pattern in _ONE_PATTERN.findall(hostlist):
        pieces = re.split(r"\[([^\]]*)\]", pattern)
        choices = [_numbers(piece) if at % 2 else [piece] for at, piece in enumerate(pieces)]
        found += map("".join, product(*choices))
    return found


def _numbers(ranges: str) -> list[str]:
    numbers = []
    for each in ranges.split(","):
        first, _, last = each.partition("-")
        numbers += [str(number).zfill(len(first)) for number in range(int(first), int(last or first) + 1)]
    return numbers


def domains(topology: str) -> dict[str, str]:
    """Returns each host's leaf switch or block, from what `scontrol show topology` prints."""
    found: dict[str, str] = {}
    for switch, block, hostlist in _LEAF.findall(topology):
        for host in hosts(hostlist):
            found.setdefault(host, switch or block)
    return found


def drain_command(names: list[str], reason: str) -> str:
    return f"scontrol update NodeName={quote(','.join(names))} State=DRAIN Reason={quote(f'ncclbench: {reason}')}"
