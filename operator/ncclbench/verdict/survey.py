"""What a log shows of the nodes' devices: the workers' readings, and the adapters that NCCL lists."""

from dataclasses import dataclass

from ncclbench.devices import fabric, hosts, oddities
from ncclbench.devices.fabric import Fabric
from ncclbench.devices.hosts import Host
from ncclbench.devices.oddities import Oddity
from ncclbench.logs import facts
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Segment
from ncclbench.verdict.context import Context


@dataclass(frozen=True)
class DeviceSurvey:
    hosts: dict[str, Host]
    fabric: Fabric
    oddities: list[Oddity]
    gpus: int
    """In each node, of those that the run used."""
    far_gpus: set[int]
    """Those that by design have no adapter beside them."""


def of(first_run: Segment, launch: Launch, context: Context) -> DeviceSurvey:
    logged = facts.gather([line for line in first_run.all_lines if " : Using" in line.text])
    begin, table = launch.events.get("begin"), first_run.table
    gpus = (begin.number("slots") if begin else None) or (table.ranks() or 1) // (table.nodes() or table.ranks() or 1)
    has_only_sockets = bool(logged.lines("sockets") and not logged.lines("adapters"))
    on_sockets = context.platform.fabric == "tcp" if context.platform else has_only_sockets
    # Sockets are set up beside a fast fabric too, and then say nothing of it.
    listed = {} if has_only_sockets and not on_sockets else fabric.listings(logged, launch)
    read = hosts.read(launch)
    adapters = Fabric(read, listed, max(gpus, 1), on_sockets)
    has_one_for_each = context.machine and (context.machine.nics or 0) >= context.machine.gpus
    far_gpus = set() if has_one_for_each else adapters.gpus_without_an_adapter()
    return DeviceSurvey(read, adapters, oddities.find(read, adapters), max(gpus, 1), far_gpus)
