"""Many nodes that fail at once. The cause is then what they share, so it is announced and blames no node."""

from collections import Counter, defaultdict
from statistics import median

from ncclbench.api.codes import Code
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard.roster import Entry
from ncclbench.node_health import together


def of(entries: list[Entry]) -> OutcomeFinding | None:
    """Returns the event of the group that has the most nodes in doubt, if one has an event."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.member.group].append(entry)
    events = [(suspects, name) for name, own in groups.items() if (suspects := _failing_together(own))]
    if not events:
        return None
    suspects, name = max(events, key=lambda event: len(event[0]))
    cause = Counter(entry.health.reason for entry in suspects).most_common(1)[0][0]
    message = f"{len(suspects)} of {len(groups[name])} nodes of {name} fail at once ({cause}), so none is accused"
    figures = [result.busbw_gbps for entry in suspects if (result := entry.health.result) and result.busbw_gbps]
    passes = (result for entry in suspects for result in entry.health.history if result.outcome == "good")
    before = [result.busbw_gbps for result in passes if result.busbw_gbps]
    is_slow = table.entry(cause).of_speed
    if is_slow and figures:
        message += f". They reach {median(figures):g} GB/s" + (f", and reached {median(before):g}" if before else "")
    return finding(
        Code.FleetSlow if is_slow else Code.FleetFailing, message, nodes=sorted(each.name for each in suspects)
    )


def _failing_together(group: list[Entry]) -> list[Entry]:
    names = {health.node.name for health in together.failing(entry.health for entry in group)}
    return [entry for entry in group if entry.name in names]


def short_together(entries: list[Entry]) -> set[str]:
    """Returns the nodes that lack devices along with most of their group, as when a device plugin is broken."""
    sizes = Counter(entry.member.group for entry in entries)
    short = [entry for entry in entries if entry.lacks_devices]
    counts = Counter(entry.member.group for entry in short)
    many = {group for group, count in counts.items() if count > max(1, sizes[group] / 2)}
    return {entry.name for entry in short if entry.member.group in many}
