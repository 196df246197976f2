"""How far a run that hung had got, and where the hang points."""

from ncclbench.api.base import format_size, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Part
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Segment
from ncclbench.verdict.survey import DeviceSurvey

_STATES = {"T": "is stopped", "t": "is stopped", "lost": "does not answer NCCL", "D": "is stuck in the kernel"}


def explained(
    hang: OutcomeFinding, last: Segment, launch: Launch, survey: DeviceSurvey, parts: list[Part]
) -> OutcomeFinding:
    return with_place(f"{hang.finding.message.rstrip('.')} {_stage(last)}", launch, survey, parts)


def with_place(message: str, launch: Launch, survey: DeviceSurvey, parts: list[Part]) -> OutcomeFinding:
    """Returns the finding of a hang, with the parts or ranks that it points to."""
    if parts and _are_few({part.node for part in parts}, launch):
        return finding(Code.CollectiveHung, message).with_parts(parts)
    for signs in (_ranks(launch, "T", "t"), _ranks(launch, "lost"), _mute_tools(survey), _ranks(launch, "D")):
        if signs and _are_few(set(signs), launch):
            return finding(Code.CollectiveHung, f"{message}; {listed(signs.values())}", nodes=signs)
    return finding(Code.CollectiveHung, f"{message}, and nothing points to a node")


def _stage(last: Segment) -> str:
    table = last.table
    collective = last.marker.values.get("collective") if last.marker else None
    of_it = f" of {collective}" if collective else ""
    if table.has_footer:
        return f"while they shut down after the last size{of_it}"
    if table.rows:
        return f"after size {format_size(table.rows[-1].row.size_bytes)}{of_it}"
    if "columns" in table.seen:
        return f"in the first size{of_it}"
    return (
        f"while NCCL connected them for the first size{of_it}" if table.has_header else "while they were being started"
    )


def _are_few(nodes: set[str], launch: Launch) -> bool:
    """What most nodes show is an effect of the hang."""
    return len(nodes) <= max(len(launch.workers) // 2, 1)


def _ranks(launch: Launch, *states: str) -> dict[str, str]:
    signs = {}
    for marker in launch.readings:
        state, rank = marker.values.get("process"), marker.number("name")
        if state in states and (node := launch.node_of(None, rank)):
            signs[node] = f"rank {rank} on {node} {_STATES[state]}"
    return signs


def _mute_tools(survey: DeviceSurvey) -> dict[str, str]:
    mute = (node for node, host in survey.hosts.items() if host.tool_hung == "after")
    return {node: f"the GPU driver of {node} has stopped answering" for node in mute}
