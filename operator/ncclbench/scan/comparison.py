"""Two scans of one fleet, as before and after a new driver."""

from collections import Counter

from ncclbench.api import inventory
from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Finding
from ncclbench.api.scan import Group, ScanStatus
from ncclbench.findings import table
from ncclbench.verdict.comparison import SINGLE_FACTOR, Comparison, Difference, FigureChange

_ALIKE = ("collectives", "sizes", "gpusPerNode", "datatype", "op")
# As a scan itself may leave a quarter untested.
_LEAST_SHARE = 0.75


def compare(before: ScanStatus, after: ScanStatus, max_drop_percent: float) -> Comparison:
    found = _compare_outcomes(before, after, max_drop_percent)
    found.parts = _changed_parts(before, after) or None
    if swapped := [each.name for each in found.parts or () if "firmware" not in each.name]:
        found.message += f" Hardware was swapped: {listed(swapped)}."
    unread = [node.name for each in (before, after) for node in each.nodes or () if not node.installed]
    if unread and before.criteria and after.criteria:
        found.message += f" The parts of {listed(dict.fromkeys(unread))} were not read, and so not compared."
    return found


def _changed_parts(before: ScanStatus, after: ScanStatus) -> list[Difference]:
    """Compares the machines of two acceptance records. One may have another name by now."""
    by_name = {node.name: node for node in before.nodes or ()}
    by_provider = {node.provider_id: node for node in before.nodes or () if node.provider_id}
    by_serial = {part.serial: node for node in before.nodes or () for part in node.installed or () if part.serial}
    found = []
    for node in after.nodes or ():
        holders = Counter(by_serial[part.serial].name for part in node.installed or () if part.serial in by_serial)
        name = node.name if node.name in by_name else next((name for name, _ in holders.most_common(1)), "")
        if not (old := by_provider.get(node.provider_id or "") or by_name.get(name)):
            continue
        if old.provider_id and node.provider_id and old.provider_id != node.provider_id:
            found.append(Difference(name=f"{node.name}: the machine", before=old.provider_id, after=node.provider_id))
            continue
        changes = inventory.changes(inventory.as_text(old.installed or ()), inventory.as_text(node.installed or ()))
        if old.installed and node.installed:
            then, now = (
                {part.name: part.serial or "present" for part in each} for each in (old.installed, node.installed)
            )
            changes += [(part, then.get(part, "absent"), now.get(part, "absent")) for part in sorted(then.keys() ^ now)]
        found += [
            Difference(name=f"{node.name}: {what}", before=first, after=second) for what, first, second in changes
        ]
    return found


def _compare_outcomes(before: ScanStatus, after: ScanStatus, max_drop_percent: float) -> Comparison:
    old = _measured(before)
    new = _measured(after)
    if why := _why_not(before, after, old, new):
        if after.phase == "Failed" and before.phase == "Passed":
            return Comparison(
                phase="Failed", reason=str(after.reason), message=f"Only the second failed: {after.message}"
            )
        return Comparison(phase="Error", reason=Code.NotComparable, message=f"These cannot be compared: {why}.")
    figures = [each for name in old if name in new for each in _figures(old[name], new[name], max_drop_percent)]
    were_bad = {node.name for node in before.bad_nodes or ()}
    new_bad = [node.name for node in after.bad_nodes or () if node.name not in were_bad]
    found = Comparison(phase="Failed", reason=Code.BadNodes, message="", figures=figures, new_bad_nodes=new_bad or None)
    troubles = [f"{each.sentence}." for each in figures if each.dropped]
    if troubles:
        found.reason = Code.BandwidthDropped
    if new_bad:
        troubles.append(f"Bad only in the second: {listed(new_bad, 8)}.")
    if not troubles and after.phase == "Failed" and after.reason not in (Code.BadNodes, before.reason):
        found.reason = str(after.reason)
        troubles = [f"Only the second failed: {after.message}"]
    if not troubles and (fault := _new_fault_of_the_fleet(before, after)):
        found.reason = fault.code
        troubles = [f"Only in the second: {fault.message}"]
    were_good = {node.name for node in before.nodes or () if node.outcome == "good"}
    in_doubt = [node.name for node in after.nodes or () if node.name in were_good and node.outcome == "inconclusive"]
    if not troubles and in_doubt:
        found.reason = Code.Inconclusive
        troubles = [f"{listed(in_doubt)} passed in the first, and failed in the second."]
    found.message = " ".join(troubles)
    if not troubles:
        found.phase = "Passed"
        found.reason = Code.NoDrop
        found.message = f"No group of nodes is more than {max_drop_percent:g}% slower, and no node has gone bad."
    if unjudged := [
        node.name for node in after.nodes or () if node.name in were_good and node.outcome not in ("good", "bad")
    ]:
        found.message += f" The second could not judge {listed(unjudged)}."
    return found


def _new_fault_of_the_fleet(before: ScanStatus, after: ScanStatus) -> Finding | None:
    """Returns a fault of the fleet that only the later scan has.

    A scan's reason is only its first fault, which may be a bad node that both have.
    """
    known = {each.code for each in before.findings or () if each.severity == "error"}
    known |= {Code.BadNodes, Code.FaultyParts}
    were_bad = {node.name for node in before.bad_nodes or ()}
    for each in after.findings or ():
        is_of_known_nodes = each.nodes and were_bad.issuperset(each.nodes)
        is_failure = each.severity == "error" and table.entry(each.code).outcome == "Failed"
        if is_failure and each.code not in known and not is_of_known_nodes:
            return each
    return None


def _judged(status: ScanStatus) -> int:
    return status.counts.good + status.counts.bad if status.counts else 0


def _measured(status: ScanStatus) -> dict[str, Group]:
    return {group.name: group for group in status.groups or () if group.median_busbw_gbps}


def _why_not(before: ScanStatus, after: ScanStatus, old: dict[str, Group], new: dict[str, Group]) -> str | None:
    for label, status, groups in (("first", before, old), ("second", after, new)):
        if status.phase not in ("Passed", "Failed") or not groups:
            return f"the {label} is no sound measurement ({status.reason})"
    if lost := [name for name in old if name not in new]:
        return f"the second did not measure {listed(lost)}"
    if _judged(after) < _LEAST_SHARE * _judged(before):
        return f"the first judged {_judged(before)} nodes, and the second only {_judged(after)}"
    if not (before.pair and after.pair):
        return None
    first = before.pair.spec.dump()
    second = after.pair.spec.dump()
    unlike = [name for name in _ALIKE if first.get(name) != second.get(name)]
    return f"their tests differ in {listed(unlike)}" if unlike else None


def _figures(before: Group, after: Group, allowed: float) -> list[FigureChange]:
    candidates = (
        ("The median", "GB/s", before.median_busbw_gbps, after.median_busbw_gbps, allowed),
        ("NVLink", "GB/s", before.nvlink_busbw_gbps, after.nvlink_busbw_gbps, allowed),
        ("The final run", "GB/s", before.final_busbw_gbps, after.final_busbw_gbps, allowed),
        ("The latency", "us", before.latency_us, after.latency_us, SINGLE_FACTOR * allowed),
    )
    return [
        FigureChange.of(f"{name} of {before.name}", unit, old, new, limit)
        for name, unit, old, new, limit in candidates
        if old and new
    ]
