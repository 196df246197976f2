"""Which hosts move their data with GPUDirect RDMA. Source: NVIDIA/nccl, src/transport/net.cc."""

from collections import defaultdict

from ncclbench.logs.facts import Facts
from ncclbench.logs.lines import Line


def lines_without(facts: Facts) -> list[Line]:
    """Returns the lines that show a host without GPUDirect."""
    direct = {line.host for line in facts.lines("channel_direct")}
    # Sends can lack GPUDirect while receives have it.
    detours = [
        (adapter, line)
        for adapter, line in facts.found.get("channel_adapter", ())
        if "GDRDMA" not in line.text and "[send]" not in line.text
    ]
    # A long log is trimmed, so a host's other lines may be gone. What a host with GPUDirect shows too proves nothing.
    usual = {adapter for adapter, line in detours if line.host in direct}
    lacking = [line for adapter, line in detours if adapter not in usual]
    if direct:
        return lacking + _unlike_peers(facts, [each for each in detours if each[0] in usual])
    if facts.lines("rings_direct", "1"):
        return []
    for_adapters = [line for line in facts.lines("adapter_direct", "Disabled") if "for HCA" in line.text]
    # Every rank prints the line about the rings if any one of them lacks it, so that line names no host.
    of_all = [Line(line.text, is_info=True) for line in facts.lines("rings_direct", "0")]
    return for_adapters + lacking + of_all


def _unlike_peers(facts: Facts, detours: list[tuple[str, Line]]) -> list[Line]:
    """Returns the receives without GPUDirect on an adapter that has it on other hosts, where no host shows both."""
    with_it: dict[str, set[str | None]] = defaultdict(set)
    without: dict[str, set[str | None]] = defaultdict(set)
    for adapter, line in facts.found.get("channel_adapter", ()):
        if "[send]" not in line.text:
            (with_it if "GDRDMA" in line.text else without)[adapter].add(line.host)
    return [line for adapter, line in detours if with_it[adapter] and with_it[adapter].isdisjoint(without[adapter])]


def is_on(facts: Facts) -> bool | None:
    """Returns whether every host has it, or None where the log does not say."""
    if facts.lines("channel_direct") or facts.lines("rings_direct", "1"):
        return not lines_without(facts)
    if facts.lines("channel_network") or facts.lines("rings_direct", "0"):
        return False
    if not facts.lines("adapter_direct"):
        return None
    enabled = {line.host for line in facts.lines("adapter_direct", "Enabled")}
    return all(line.host in enabled for line in facts.lines("adapter_direct"))
