"""What Kubernetes knows of a job's pods. It is saved beside their logs, so a bundle gives the same answer."""

import json
import re
from pathlib import PurePath

from pydantic import Field

from ncclbench.api import documents
from ncclbench.api.base import Json, Record
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.training.signs import Event, Exit, Process, Signs, Stream

FILE = "ncclbench-job.json"
_LOG = re.compile(r"pod_([a-z0-9.-]+)_[a-z0-9-]+(?:\.previous)?\.log")
_NOT_STARTED = {
    "ErrImagePull": Code.ImagePullFailed,
    "ImagePullBackOff": Code.ImagePullFailed,
    "InvalidImageName": Code.ImagePullFailed,
    "CreateContainerConfigError": Code.ContainerNotStarted,
    "CreateContainerError": Code.ContainerNotStarted,
    "RunContainerError": Code.ContainerNotStarted,
    "StartError": Code.ContainerNotStarted,
}
_EVICTIONS = ("Evicted", "Preempted", "TaintManagerEviction")


class Snapshot(Record):
    owner: Json | None = None
    pods: list[Json]
    events: list[Json] = Field(default_factory=list)
    nodes: dict[str, str] = Field(default_factory=dict)
    """By name, what stands against a node."""
    unready_nodes: list[str] = Field(default_factory=list)
    left_out: list[str] = Field(default_factory=list)


def log_name(pod: str, container: str, is_previous: bool) -> str:
    return f"pod_{pod}_{container}{'.previous' if is_previous else ''}.log"


def pod_of_log(file: str) -> str | None:
    match = _LOG.fullmatch(PurePath(file).name)
    return match[1] if match else None


def containers_of(pod: Json) -> list[Json]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def read_saved(content: bytes, signs: Signs) -> None:
    try:
        _read(documents.parse(Snapshot, json.loads(content)), signs)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError("it is not as `diagnose --bundle` saved it") from error


def _read(snapshot: Snapshot, signs: Signs) -> None:
    signs.is_training = signs.is_in_a_cluster = True
    signs.bad_nodes = snapshot.nodes
    signs.left_out += snapshot.left_out
    for pod in snapshot.pods:
        _read_pod(pod, snapshot, signs)
    for event in snapshot.events:
        name = event["involvedObject"]["name"]
        if event.get("reason") in _EVICTIONS and not str(event.get("message")).startswith("Cancelling"):
            host = signs.hosts.get(name) or event.get("source", {}).get("host") or name
            signs.events.append(Event(Code.WorkerEvicted, f"{name}: {event.get('message')}", _process(name, host)))
    for condition in (snapshot.owner or {}).get("status", {}).get("conditions") or ():
        if (condition.get("type"), condition.get("status")) == ("Failed", "True"):
            code = Code.JobStopped if condition.get("reason") == "DeadlineExceeded" else Code.UnknownFailure
            signs.events.append(Event(code, f"{condition.get('reason')}: {condition.get('message')}"))
    if (status := (snapshot.owner or {}).get("status", {})).get("jobDeploymentStatus") == "Failed":
        signs.events.append(Event(Code.UnknownFailure, f"{status.get('reason')}: {status.get('message')}"))


def _process(file: str, host: str | None) -> Process:
    return Process(Stream(file, host=pod_of_log(file)), host=host)


def _read_pod(pod: Json, snapshot: Snapshot, signs: Signs) -> None:
    name = pod["metadata"]["name"]
    node = pod["spec"].get("nodeName")
    status = pod.get("status", {})
    if node:
        signs.hosts |= dict.fromkeys(filter(None, (name, pod["spec"].get("hostname"), status.get("podIP"))), node)
    own = _process(name, node)
    for condition in status.get("conditions", ()):
        said = f"{name}: {condition.get('message') or condition.get('reason')}"
        if (condition["type"], condition["status"]) == ("DisruptionTarget", "True"):
            signs.events.append(Event(Code.WorkerEvicted, said, own))
        elif condition.get("reason") == Code.Unschedulable:
            signs.events.append(Event(Code.Unschedulable, said))
    if status.get("reason") == "Evicted":
        signs.events.append(Event(Code.WorkerEvicted, f"{name}: {status.get('message')}", own))
    elif status.get("phase") == "Failed" and not containers_of(pod):
        signs.events.append(Event(Code.NodeRefusedPod, f"{name}: {status.get('message')}", own))
    if node in snapshot.unready_nodes and status.get("phase") not in ("Succeeded", "Failed"):
        signs.events.append(Event(Code.WorkerLost, f"{name} runs on {node}, which is not ready", own))
    for container in containers_of(pod):
        _read_container(name, node, container, signs)


def _read_container(pod: str, node: str | None, container: Json, signs: Signs) -> None:
    for is_previous, states in ((True, container.get("lastState", {})), (False, container.get("state", {}))):
        own = _process(log_name(pod, container["name"], is_previous), node)
        state = states.get("terminated") or states.get("waiting") or {}
        said = f"Container {container['name']} of {pod}: {state.get('reason')}"
        if state.get("reason") in _NOT_STARTED:
            signs.events.append(Event(_NOT_STARTED[state["reason"]], f"{said}: {state.get('message')}", own))
        elif state.get("reason") == "OOMKilled":
            signs.events.append(Event(Code.ProcessKilled, said, own))
        elif state.get("exitCode"):
            signs.exits.append(Exit(own, state["exitCode"], f"{said}, exit status {state['exitCode']}"))
