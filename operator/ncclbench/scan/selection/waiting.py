"""Whether a scan should wait before it begins. Every wait is bounded, and names what it is for."""

from collections.abc import Sequence
from datetime import datetime

from ncclbench.api.base import listed, seconds
from ncclbench.api.codes import Code
from ncclbench.api.scan import NcclScan
from ncclbench.platforms.cluster_state import Holder, Holders
from ncclbench.scan.evidence.ledger import Ledger, Member
from ncclbench.scan.selection.pair_spec import scope

# For the pods of a scan that has ended to go, and for those of one that has begun to find their nodes.
_SETTLE_SECONDS = 30


def reason(
    scan: NcclScan, members: list[Member], others: Sequence[NcclScan], holders: Holders, now: datetime
) -> tuple[Code, str] | None:
    """Returns why the scan waits, if it does. `others` are the running scans of all namespaces."""
    waited = (now - (scan.metadata.creation_timestamp or now)).total_seconds()
    if waited >= seconds(scan.spec.timeout) / 2:
        return None
    wanted = {member.name for member in members if member.left_out in ("", Code.Busy, Code.NoPartner)}
    for other in others:
        if _is_getting_on(other, holders, now) and (shared := sorted(wanted & _nodes_of(other))):
            name = f"{other.metadata.namespace}/{other.metadata.name}"
            return Code.WaitingForScan, f"Scan {name} is testing {listed(shared)}; this one starts when that has ended."
    for node in sorted(wanted):
        for holder in holders.get(node, ()):
            if holder.scan_uid and _may_be_leaving(holder, waited, now):
                return Code.WaitingForScan, f"Pod {holder.pod} of an earlier scan is leaving {node}."
    if scan.spec.targets and (young := [each.name for each in members if each.left_out == Code.StillStarting]):
        return Code.StillStarting, f"Waiting for the device plugins of {listed(young)}."
    return None


def nodes_that_matter(scan: NcclScan, others: list[NcclScan]) -> set[str]:
    """Returns the nodes whose pods decide how the scan begins. Empty stands for all of them."""
    names = set(scope(scan.spec).node_names or ())
    targets = scan.spec.targets
    if targets and (targets.marked or targets.node_selector is not None):
        return set()
    if names and targets:
        names.update(targets.node_names or ())
    return set() if any(names & _nodes_of(other) for other in others) else names


def _nodes_of(scan: NcclScan) -> set[str]:
    members = Ledger.unpack(scan.status.ledger).members if scan.status.ledger else []
    return {member.name for member in members if not member.left_out}


def _is_getting_on(scan: NcclScan, holders: Holders, now: datetime) -> bool:
    """Says whether another scan is making progress. One whose tests cannot start holds up no other."""
    status = scan.status
    if not status.started_at:
        return False
    if (now - status.started_at).total_seconds() < _SETTLE_SECONDS or (status.counts and status.counts.good):
        return True
    return any(holder.scan_uid == scan.metadata.uid for pods in holders.values() for holder in pods)


def _may_be_leaving(holder: Holder, waited: float, now: datetime) -> bool:
    """Says whether a pod of an earlier scan may still be about to go.

    A dead node never confirms that a pod has gone.
    """
    return ((now - holder.due_at).total_seconds() if holder.due_at else waited) < _SETTLE_SECONDS
