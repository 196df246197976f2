"""Which scans to start now: the targets of each, and their partners."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime, timedelta

from ncclbench.api.guard import GuardSpec
from ncclbench.api.scan import ScanSpec, Targets
from ncclbench.guard.roster import Entry
from ncclbench.scan.selection.targets import partners_for

# A scan records its results at its end, so a bad node holds up the others of its batch.
_MOST_TARGETS = 8
_LEAST_SLOTS = 8
_NODES_FOR_A_SLOT = 50
# Each pod starts Karpenter's clock for an empty node anew.
_KARPENTER_LABEL = "karpenter.sh/nodepool"
_REST_OF_A_PARTNER = timedelta(hours=6)


@dataclass(frozen=True)
class Batch:
    targets: list[str]
    partners: list[str]
    slots: int
    """The pairs that it may test at once."""

    def scan(self, base: ScanSpec) -> ScanSpec:
        assert base.template and base.template.spec.placement
        placement = base.template.spec.placement.model_copy(update={"node_names": [*self.targets, *self.partners]})
        pair = base.template.spec.model_copy(update={"placement": placement, "nodes": None})
        template = base.template.model_copy(update={"spec": pair})
        own = {"template": template, "targets": Targets(node_names=self.targets), "max_parallel": self.slots}
        return base.model_copy(update=own)


@dataclass(frozen=True)
class Load:
    busy: Set[str]
    """The nodes that somebody's work holds."""
    engaged: Set[str]
    """Those in any scan that has not finished."""
    resting: Set[str]
    """Those whose last test came to nothing a short while ago."""
    slots: int
    """Those that this guard's running scans take."""


def due(entries: list[Entry], but: Set[str], now: datetime) -> list[Entry]:
    """Returns the nodes that are due and fit for a test."""
    return [entry for entry in entries if entry.health.due_at <= now and entry.name not in but and entry.can_be_tested]


def plan(spec: GuardSpec, entries: list[Entry], load: Load, now: datetime) -> list[Batch]:
    """Returns the scans to start. `entries` are in the order of their urgency."""
    taken = load.busy | load.engaged
    waiting = [entry for entry in due(entries, load.resting, now) if entry.name not in taken]
    spare: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.health.tested_at):
        if entry.name not in taken and _may_serve(entry, now):
            spare[entry.member.group].append(entry)
    in_use = {entry.member.group for entry in entries if entry.name in load.engaged}
    slots = (spec.max_parallel or max(_LEAST_SLOTS, len(entries) // _NODES_FOR_A_SLOT)) - load.slots

    doubtful = [entry for entry in due(entries, taken, now) if entry.health.has_failed and not entry.lacks_devices]

    batches = []
    while waiting and (slots > 0 or (waiting[0].arrival and not spec.max_parallel)):
        first = waiting[0]
        free = spare[first.member.group]
        targets = _companions(first, waiting, len(free), slots)
        partners = _partners(targets, free)
        targets += _others_in_doubt(targets, partners, doubtful)
        names = {entry.name for entry in (*targets, *partners)}
        waiting = [entry for entry in waiting if entry.name not in names]
        doubtful = [entry for entry in doubtful if entry.name not in names]
        # A test alone proves less, so it waits for partners that a scan will soon let go.
        can_wait = not (first.arrival and now >= first.arrival.half_time)
        if len(names) == 1 and first.member.group in in_use and can_wait:
            continue
        own = (
            max(len(names) // 2, 1) if first.arrival and not spec.max_parallel else min(max(len(names) // 2, 1), slots)
        )
        batches.append(Batch([entry.name for entry in targets], [entry.name for entry in partners], own))
        free[:] = [entry for entry in free if entry.name not in names]
        in_use.add(first.member.group)
        slots -= own
    return batches


def _may_serve(entry: Entry, now: datetime) -> bool:
    is_sound = entry.health.may_be_partner and entry.can_be_tested
    has_rested = now.timestamp() - entry.health.tested_at >= _REST_OF_A_PARTNER.total_seconds()
    return is_sound and not entry.arrival and (has_rested or _KARPENTER_LABEL not in entry.node.labels)


def _companions(first: Entry, waiting: list[Entry], spare: int, slots: int) -> list[Entry]:
    """Returns the targets of one scan. A node at the gate goes by itself while there are partners for all."""
    alike = [each for each in waiting if each.member.group == first.member.group and each.urgency == first.urgency]
    if first.arrival and spare >= partners_for(1) * len(alike):
        return [first]
    if first.health.has_failed and spare >= partners_for(1) * len(alike):  # each needs the partners that are near it
        return [first]
    near = [each for each in alike if each.member.domain == first.member.domain]
    if first.arrival:
        return (near if spare else alike)[:_MOST_TARGETS]
    return near[: min(_MOST_TARGETS, max(2 * slots - partners_for(1), 1))]


def _others_in_doubt(targets: list[Entry], partners: list[Entry], doubtful: list[Entry]) -> list[Entry]:
    """Returns further targets for a scan that lacks partners, as after a fleet event. Their pause is cut short."""
    names = {entry.name for entry in targets}
    lacking = 1 + partners_for(1) - len(targets) - len(partners)
    others = [each for each in doubtful if each.member.group == targets[0].member.group and each.name not in names]
    others.sort(key=lambda entry: (entry.health.is_bad, entry.member.domain != targets[0].member.domain))
    return others[: max(lacking, 0)]


def _near_first(target: Entry, others: list[Entry]) -> list[Entry]:
    """Sorts partners for a node in doubt: one that it has passed with, and then the nearest by name."""
    past = (target.health.record and target.health.record.partners) or []
    known = next((entry.name for entry in others if entry.name in past), None)
    places = {name: at for at, name in enumerate(sorted([target.name, *(entry.name for entry in others)]))}
    return sorted(others, key=lambda entry: (entry.name != known, abs(places[entry.name] - places[target.name])))


def _partners(targets: list[Entry], free: list[Entry]) -> list[Entry]:
    """Returns partners from the targets' domain, and first those with the oldest pass, which the test renews."""
    names = {entry.name for entry in targets}
    others = [entry for entry in free if entry.name not in names]
    if targets[0].health.has_failed:
        others = _near_first(targets[0], others)
    if targets[0].arrival:  # a partner that turns out slow would keep it waiting
        others.sort(key=lambda entry: not entry.health.is_proven)
    return sorted(others, key=lambda entry: entry.member.domain != targets[0].member.domain)[
        : partners_for(len(targets))
    ]
