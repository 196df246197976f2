"""What the state machine is told."""

from dataclasses import dataclass, field
from datetime import datetime

from ncclbench.findings.finding import OutcomeFinding
from ncclbench.planning.runs import PlannedRun
from ncclbench.platforms.nodes import Node
from ncclbench.workload.autoscalers import PodEvent
from ncclbench.workload.job_state import JobState, WarningEvent
from ncclbench.workload.start_blockers import Obstacle


@dataclass(frozen=True)
class Observation:
    """What one pass has seen of the cluster. Parts that cannot matter in the benchmark's state may be left empty."""

    now: datetime
    job: JobState | None = None
    nodes: list[Node] = field(default_factory=list)
    events: list[WarningEvent] = field(default_factory=list)
    shortfall: OutcomeFinding | None = None
    """Why the nodes or the quota have no room for all workers."""
    may_fit_anyway: bool = False
    """Whether the scheduler may know better than `shortfall`."""
    idle: list[str] = field(default_factory=list)
    """Nodes with free GPUs that the scheduler passes over, for want of something else."""
    has_room_elsewhere: bool = False
    """Whether the job would fit, but not in the zones or racks that it is kept to."""
    autoscaler: PodEvent | None = None
    queue_message: str | None = None
    ranks_started: bool = False
    log_tail: bytes = b""
    planned_runs: list[PlannedRun] = field(default_factory=list)
    is_behind_another: bool = False
    """Whether an older benchmark is waiting for the same nodes."""
    invalid_spec: OutcomeFinding | None = None
    ignored_fields: OutcomeFinding | None = None
    # What came of this pass's own action:
    just_launched: bool = False
    launch_failure: Obstacle | None = None
    log_failure: str | None = None
