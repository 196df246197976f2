"""Where a benchmark's pods may run. The small models mirror Kubernetes' own."""

from typing import Annotated, Literal

from pydantic import Field

from ncclbench.api.base import Duration, Model, Name, StringMap, Text

MAX_NODES = 4096


class Requirement(Model):
    key: Name
    """The label or field."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    """How the label or field relates to the values."""
    values: list[Annotated[str, Field(max_length=253)]] | None = Field(None, max_length=256)
    """The values to compare with."""


class NodeSelectorTerm(Model):
    match_expressions: list[Requirement] | None = Field(None, max_length=16)
    """Requirements on a node's labels."""
    match_fields: list[Requirement] | None = Field(None, max_length=16)
    """Requirements on a node's fields."""


class NodeSelector(Model):
    node_selector_terms: list[NodeSelectorTerm] = Field(min_length=1, max_length=16)
    """The terms, of which a node must match one."""


class PreferredTerm(Model):
    weight: int = Field(ge=1, le=100)
    """How much the preference counts."""
    preference: NodeSelectorTerm
    """The nodes that are preferred."""


class NodeAffinity(Model):
    required_during_scheduling_ignored_during_execution: NodeSelector | None = None
    """Nodes that the pods must run on."""
    preferred_during_scheduling_ignored_during_execution: list[PreferredTerm] | None = Field(None, max_length=16)
    """Nodes that the pods should run on."""


class Toleration(Model):
    key: Text | None = None
    """The taint's key; empty means every taint."""
    operator: Literal["Exists", "Equal"] | None = None
    """Equal, the default, also compares the value."""
    value: Text | None = None
    """The taint's value."""
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    """The taint's effect; empty means every effect."""
    toleration_seconds: int | None = None
    """How long a NoExecute taint is tolerated."""


class SchedulingPolicy(Model):
    min_available: int | None = Field(None, ge=1, le=MAX_NODES + 1)
    """The pods that must fit together. Default: the workers and the launcher."""
    queue: Name | None = None
    """Volcano's queue."""
    priority_class: Name | None = None
    """Volcano's priority class. Default: priorityClassName."""
    schedule_timeout_seconds: int | None = Field(None, ge=0, le=2**31 - 1)
    """How long scheduler-plugins waits for the gang."""


class Placement(Model):
    node_selector: StringMap | None = None
    """Labels that every worker's node must have."""
    node_names: list[Name] | None = Field(
        None, min_length=1, max_length=MAX_NODES, json_schema_extra={"x-kubernetes-list-type": "set"}
    )
    """Run on these nodes only. They become node affinity, so the scheduler still checks that they are free."""
    node_affinity: NodeAffinity | None = None
    """The workers' node affinity, as in a pod."""
    tolerations: list[Toleration] | None = Field(None, max_length=32)
    """Added to the platform's, which cover the usual GPU taints."""
    topology_key: Text | None = None
    """All workers share one value of this node label. Default: the platform's, usually the zone. Empty turns it off."""
    queue: str | None = Field(None, pattern=r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$", max_length=63)
    """The Kueue LocalQueue to wait in."""
    queue_timeout: Duration | None = None
    """How long one wait in a queue may last. Default: no limit."""
    runtime_class_name: Name | None = None
    """The workers' RuntimeClass, such as nvidia where that runtime is not the default. Default: the platform's."""
    priority_class_name: Name | None = None
    """The pods' priority class."""
    scheduler_name: Name | None = None
    """The pods' scheduler."""
    scheduling_policy: SchedulingPolicy | None = None
    """Gang scheduling: by an mpi-operator that runs with --gang-scheduling, or with schedulerName volcano."""
