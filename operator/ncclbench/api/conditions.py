"""The conditions that follow from a phase."""

from datetime import datetime
from typing import Literal

from ncclbench.api.base import Record
from ncclbench.api.codes import Code
from ncclbench.api.result import Conclusion


class Condition(Record):
    type: str
    """What the condition is about, such as Finished."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str
    """Why the condition has this status, as one CamelCase code."""
    message: str
    """Why the condition has this status, for a person."""
    last_transition_time: datetime
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation that this describes."""


# For each type: whether it holds, the reason and the message.
Claims = dict[str, tuple[bool, str, str]]


def of_result(result: Conclusion) -> Claims:
    passed, finished = result.phase == "Passed", result.finished
    holds = {
        "Finished": finished,
        "Succeeded": passed,
        "Failed": finished and not passed,
        "Ready": passed,
        "Reconciling": not finished,
        "Stalled": finished and not passed,
    }
    claims = {kind: (value, result.reason or Code.Pending, result.message or "") for kind, value in holds.items()}
    if result.bandwidth_judged:
        return claims | {"BandwidthJudged": (True, Code.Judged, "Speed was checked against an expected figure.")}
    why = (finding.message for finding in result.findings or () if finding.code == Code.BandwidthNotJudged)
    return claims | {"BandwidthJudged": (False, Code.NotJudged, next(why, "There is no whole measurement to judge."))}


def updated(before: list[Condition], claims: Claims, generation: int | None, now: datetime) -> list[Condition]:
    since = {(each.type, each.status == "True"): each.last_transition_time for each in before}
    return [
        Condition(
            type=kind,
            status="True" if holds else "False",
            reason=reason,
            message=message,
            last_transition_time=since.get((kind, holds), now),
            observed_generation=generation,
        )
        for kind, (holds, reason, message) in claims.items()
    ]
