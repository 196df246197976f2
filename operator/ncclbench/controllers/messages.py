"""What the webhook is told. Each fault follows from what the cluster holds, so a restart can tell it again."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from ncclbench.api import masking
from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.guard import CAP_REACHED, FLEET_EVENT
from ncclbench.api.kinds import PARENT_KINDS
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.node_record import BadNode
from ncclbench.platforms.nodes import Node

_NO_FAULTS = (Code.NeverTested, Code.NodeChanged, Code.PassExpired)
_EVENTS_OF_CONDITIONS = {"Stalled": "stalled", FLEET_EVENT: "fleetEvent", CAP_REACHED: "capReached"}


@dataclass(frozen=True)
class Message:
    event: str
    key: str
    """The same each time that the same thing is told."""
    time: datetime
    text: str
    fields: Json = field(default_factory=dict)
    is_fault: bool = True


def _key(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:16]


def of_node(node: Node) -> Message | None:
    """Returns the message that tells the node's condition."""
    shown = node.health
    if not (shown and shown.get("lastHeartbeatTime")):
        return None
    status = shown["status"]
    is_fault = status != "True" and shown.get("reason") not in _NO_FAULTS
    word = {"True": "healthy", "False": "faulty"}.get(status, "suspect" if is_fault else "unproven")
    return Message(
        event="nodeHealth",
        key=_key(node.uid, node.boot_id, word, shown.get("lastTransitionTime")),
        time=datetime.fromisoformat(shown["lastHeartbeatTime"]),
        text=f"Node {node.name} is {word}. {shown.get('message', '')}",
        fields={"node": node.name, "providerID": node.provider_id, "status": status, "reason": shown.get("reason")},
        is_fault=is_fault,
    )


def of_change(before: Node, after: Node) -> Message | None:
    """Returns the message for a new condition. A first pass is no news, nor is a pass that expires or is renewed."""
    old = of_node(before)
    new = of_node(after)
    if not new or (old and old.key == new.key):
        return None
    if new.is_fault:
        return new
    was = before.health or {}
    if new.fields["status"] == "True":
        is_routine = not before.record or was.get("status") == "True" or was.get("reason") == Code.PassExpired
    else:
        is_routine = new.fields["reason"] == Code.PassExpired or was.get("status", "Unknown") == "Unknown"
    return None if is_routine else new


def about(body: Json, event: str, reason: str | None, text: str, time: str, *what: object, **fields: object) -> Message:
    """Returns a message on a resource. `what` tells it from the others of the same event."""
    metadata = body["metadata"]
    subject = {"kind": body["kind"], "namespace": metadata.get("namespace"), "name": metadata["name"]}
    words = f"{body['kind']} {subject['namespace']}/{subject['name']}: {reason}. {text}"
    return Message(
        event=event,
        key=_key(metadata.get("uid"), event, *what),
        time=datetime.fromisoformat(time),
        text=masking.text(words, masking.known_in(body.get("spec"))),
        fields=subject | {"reason": reason} | fields,
    )


def of_resource(body: Json) -> Iterator[Message]:
    """Yields a message for each fault that a resource's status shows."""
    status = body.get("status") or {}
    holding = {each["type"]: each for each in status.get("conditions") or () if each["status"] == "True"}
    if body["kind"] in ("NcclBenchmark", "NcclScan"):
        if "Failed" in holding and status.get("reason") != Code.Cancelled and not _is_a_child(body):
            time = holding["Failed"]["lastTransitionTime"]
            yield about(body, "failure", status.get("reason"), status.get("message", ""), time, phase=status["phase"])
        return
    for name in _EVENTS_OF_CONDITIONS.keys() & holding:
        each = holding[name]
        time = each["lastTransitionTime"]
        yield about(body, _EVENTS_OF_CONDITIONS[name], each["reason"], each["message"], time, time, each["reason"])
    for node in (each for each in status.get("gate", ()) if each.get("overdue")):
        time = node.get("overdueSince") or node["since"]
        text = node.get("message", "")
        yield about(body, "gateDeadline", Code.GateDeadline, text, time, node["name"], node["since"], node=node["name"])
    yield from _of_runs(body, status)


def _of_runs(body: Json, status: Json) -> Iterator[Message]:
    history = status.get("history") or []
    for run in (each for each in history if each["phase"] != "Passed"):
        text = f"{run['name']} ended with {run.get('reason')}."
        if run is history[-1] and run.get("badNodes") and status.get("badNodes"):
            text += f" Bad: {listed((BadNode.model_validate(each).sentence for each in status['badNodes']), 10)}."
        yield about(body, "failure", run.get("reason"), text, run["finishedAt"], run["name"], phase=run["phase"])
    if history and (regression := status.get("regression")):
        yield about(body, "regression", Code.Regressed, regression, history[-1]["finishedAt"], regression)


def _is_a_child(body: Json) -> bool:
    """What we made for another of our resources is that one's to tell."""
    metadata = body["metadata"]
    owners = metadata.get("ownerReferences") or ()
    return GUARD_LABEL in (metadata.get("labels") or ()) or any(owner["kind"] in PARENT_KINDS for owner in owners)
