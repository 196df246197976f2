"""What the log can add to a speed that is too low, or that nothing could judge."""

from dataclasses import replace

from ncclbench.api.base import rounded
from ncclbench.api.codes import Code
from ncclbench.api.result import Run
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.facts import Facts
from ncclbench.nccl.expected import implied_link, implied_network_gbits
from ncclbench.platforms.vendors import find_gpu
from ncclbench.verdict.context import Context

_SHORTFALLS = (Code.LowBandwidth, Code.BelowExpected)
_ON_ONE_NODE = {
    "nvidia": "Check that P2P is on (nvidia-smi topo -p2p n), that every NVLink is up (nvidia-smi nvlink -s), "
    "and that the fabric manager runs.",
    "amd": "Check that the GPUs reach each other (amd-smi topology), and that every XGMI link is up (amd-smi xgmi).",
}
_NETWORKS = {"Socket": "TCP sockets", "IB": "RDMA"}


def explained(notes: list[OutcomeFinding], run: Run, facts: Facts, context: Context) -> list[OutcomeFinding]:
    """Returns the notes of a run that has been measured, with all that its log says of why it is as fast as it is."""
    is_on_sockets = _is_on_sockets(run, facts, context)
    if is_on_sockets and _has_gpu_links(run):
        notes = [*notes, finding(Code.OverSockets, "Traffic between the nodes went over TCP sockets")]
    causes = [each for code in (Code.OverSockets, Code.GpuDirectDisabled) for each in notes if each.code == code]
    if is_on_sockets and not causes:
        causes = [finding(Code.OverSockets, "Traffic between the nodes went over TCP sockets")]
    return [_with_more(each, run, causes[0] if causes else None, context) for each in notes]


def _is_on_sockets(run: Run, facts: Facts, context: Context) -> bool:
    """Unless that was asked for."""
    is_meant = (context.platform and context.platform.fabric == "tcp") or any(
        str(each.get("NCCL_NET")).lower() == "socket" for each in (facts.settings, context.setup(run.variant).env or {})
    )
    only_nvlink = facts.lines("multi_node_nvlink") and not facts.lines("channel_network")
    uses_them = run.environment and run.environment.network == "Socket" and (run.nodes or 1) > 1
    return bool(uses_them and not is_meant and not only_nvlink)


def _has_gpu_links(run: Run) -> bool:
    found = find_gpu(run.environment.gpu or "") if run.environment else None
    return bool(found and found[1].link_gbps)


def _with_more(note: OutcomeFinding, run: Run, cause: OutcomeFinding | None, context: Context) -> OutcomeFinding:
    message = note.finding.message.rstrip(".")
    changes = {}
    if note.code == Code.BandwidthNotJudged and (implied := _implied(run, context)):
        changes = {"message": f"{message}. {implied}."}
    elif note.code in _SHORTFALLS and cause:
        entry = table.entry(cause.code)
        remedy = entry.remedy_elsewhere if context.is_elsewhere else entry.remedy
        changes = {"message": f"{cause.finding.message} {message}.", "remedy": remedy or ""}
    elif note.code in _SHORTFALLS and run.nodes == 1 and not (context.platform and not context.platform.vendor):
        found = find_gpu(run.environment.gpu or "") if run.environment else None
        changes = {"remedy": _ON_ONE_NODE[found[0].name if found else "nvidia"]}
    return replace(note, finding=note.finding.model_copy(update=changes))


def _implied(run: Run, context: Context) -> str | None:
    if not (run.peak_busbw_gbps and run.collective and run.nodes and run.ranks and run.ranks > 1):
        return None
    if context.platform and not context.platform.vendor:
        return None
    if run.nodes == 1 or (run.environment and run.environment.nccl_nodes == 1):
        link = implied_link(run.collective, run.peak_busbw_gbps)
        return f"The figure implies links of about {rounded(link, 3):g} GB/s between the GPUs" if link else None
    gbits = implied_network_gbits(run.collective, run.peak_busbw_gbps, run.ranks, run.nodes)
    network = run.environment.network if run.environment else None
    provider = run.environment.provider if run.environment else None
    over = f"over {_NETWORKS.get(network, network)}" if network else "over a transport that NCCL_DEBUG=INFO would name"
    if provider:
        over += f" ({provider})"
    return f"The figure implies about {rounded(gbits, 2):g} Gbit/s for each node, {over}" if gbits else None
