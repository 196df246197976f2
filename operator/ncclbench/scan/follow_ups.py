"""The checks that follow a scan's rounds: of each bad node with two good partners, and of each node that had none.

They are no part of the ledger. Each has a fixed name, so its benchmark is all the record that there need be.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Self

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import Check, Link, Part
from ncclbench.api.scan import NodeOutcome, ScanSpec
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.render.identity import child_name
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.pair_result import PairResult

# A lone node has no peer to be compared with, so it must fail as often as any bad node has.
_FAILURES_ALONE = 3
_PARTNERS = 2
# A rail explains a node's shortfall if its own share of speed, times this, is no more than the node's.
_EXPLAINED_SHARE = 0.8


@dataclass(frozen=True)
class FollowUps:
    scan: ObjectMeta
    children: Mapping[str, PairResult]
    """Each test of the scan that exists, by name."""

    @classmethod
    def with_those_of_jobs(cls, scan: ObjectMeta, results: Mapping[str, PairResult], ledger: Ledger) -> Self:
        """Also takes the follow-ups that ran at the end of a job of retests, under the names that they would have."""
        sizes = ledger.job_sizes
        numbers = {member.name: index for index, member in enumerate(ledger.members)} if sizes else {}
        extra: dict[int, list[PairResult]] = defaultdict(list)
        for job, size in sizes.items():
            pairs = results.get(child_name(scan, f"j{job}"), PairResult([])).pairs
            for result in (each for at, each in pairs.items() if at >= size):
                extra[numbers[result.nodes[0]]].append(result)
        own = cls(scan, results)
        named = {own.name(member, at): each for member in extra for at, each in enumerate(extra[member][:_PARTNERS])}
        return cls(scan, named | dict(results)) if named else own

    def name(self, member: int, attempt: int) -> str:
        return child_name(self.scan, f"c{member}-{attempt}")

    def of(self, member: int) -> dict[str, PairResult]:
        names = map(partial(self.name, member), range(_FAILURES_ALONE))
        return {name: self.children[name] for name in names if name in self.children}

    def _free_name(self, member: int) -> str:
        """Returns the first name that is not taken. Somebody may have deleted an earlier follow-up."""
        names = map(partial(self.name, member), range(_FAILURES_ALONE))
        return next(name for name in names if name not in self.children)

    def due(
        self, evidence: Evidence, spec: ScanSpec, is_free: Callable[[int], bool]
    ) -> Iterator[tuple[str, list[int]]]:
        """Returns the names and members of those that could start now. No two share a node."""
        numbers = {member.name: index for index, member in enumerate(evidence.members)}
        engaged = {numbers[node] for each in self.running() for node in each.nodes if node in numbers}
        is_a_scan = len(evidence.members) > 1 or spec.targets
        for index, member in enumerate(evidence.members):
            if (
                index in engaged
                or member.is_partner
                or not (index in evidence.bad or member.left_out == Code.NoPartner)
            ):
                continue
            done = list(self.of(index).values())
            if member.left_out == Code.NoPartner and is_a_scan and _needs_another_try(done) and is_free(index):
                yield self._free_name(index), [index]
            elif index in evidence.bad and len(done) < _PARTNERS and is_free(index):
                met = {numbers.get(node) for each in done for node in each.nodes}
                partners = (each for each in _nearest_good(index, evidence) if each not in engaged and each not in met)
                if (partner := next(filter(is_free, partners), None)) is not None:
                    engaged.add(partner)
                    yield self._free_name(index), [index, partner]
            elif index in evidence.bad and self._needs_a_control(index, evidence):
                team = [numbers[node] for each in done for node in each.nodes if numbers.get(node, index) != index]
                if len(team) == _PARTNERS and engaged.isdisjoint(team) and all(map(is_free, team)):
                    engaged.update(team)
                    yield self._control_name(index), team

    def _control_name(self, member: int) -> str:
        return child_name(self.scan, f"c{member}-control")

    def _needs_a_control(self, member: int, evidence: Evidence) -> bool:
        """Says whether its two partners should try the rails without it. A rail's switch may be slow for all."""
        done = list(self.of(member).values())
        if self._control_name(member) in self.children or not all(each.finished for each in done):
            return False
        return bool(_doubtful_rails(evidence.members[member].name, done, _share_of_peers(member, evidence)))

    def _slow_for_others(self, member: int) -> set[int | None] | None:
        """Returns the rails that were slow in the control too, or None if there was none."""
        control = self.children.get(self._control_name(member))
        return set(_slow_rails(control)) if control and control.checks else None

    def of_switches(self, evidence: Evidence) -> list[OutcomeFinding]:
        rails = sorted({str(rail) for member in evidence.bad for rail in self._slow_for_others(member) or ()})
        message = f"Rail {listed(rails)} is slow between good nodes too, so its switch may be at fault"
        return (
            [finding(Code.SlowRail, message, remedy="Check the switch of that rail.", outcome="Passed")]
            if rails
            else []
        )

    def running(self) -> list[PairResult]:
        return [each for each in self.children.values() if not each.finished]

    def add_to(self, node: NodeOutcome, member: int, evidence: Evidence) -> None:
        """Changes `node` by what its checks showed."""
        done = [each for each in self.of(member).values() if each.finished]
        node.checks = [check for each in done for check in _checks(each) if node.name in (check.nodes or ())] or None
        own = (each for result in done for each in result.readings if each.node == node.name)
        node.readings = list({(each.kind, each.name): each for each in (*(node.readings or ()), *own)}.values()) or None
        if done and node.reason == Code.NoPartner:
            _judge_alone(node, done)
        if node.outcome == "bad":
            tests = [self.children[test.benchmark] for test in node.tests or () if test.benchmark in self.children]
            not_its_own = self._slow_for_others(member)
            if not_its_own is None:
                not_its_own = _doubtful_rails(node.name, done, _share_of_peers(member, evidence))
            node.parts = _parts(node, done, tests, not_its_own) or None


def _nearest_good(member: int, evidence: Evidence) -> list[int]:
    own = evidence.members[member]
    good = (each for each in evidence.good if evidence.members[each].group == own.group)
    return sorted(good, key=lambda each: (evidence.members[each].domain != own.domain, abs(each - member)))


def _has_failed(result: PairResult) -> bool:
    return result.phase == "Failed" and result.speaks_against_its_nodes


def _needs_another_try(done: list[PairResult]) -> bool:
    return len(done) < _FAILURES_ALONE and all(map(_has_failed, done))


def _checks(result: PairResult) -> list[Check]:
    """Returns a test's checks, unless they are only those that follow each pair and all passed."""
    outcomes = {(each.name, each.phase) for each in result.checks}
    is_routine = len(result.nodes) == 2 and outcomes <= {("nvlink", "Passed"), ("compute", "Passed")}
    return [] if is_routine else list(result.checks)


def _judge_alone(node: NodeOutcome, done: list[PairResult]) -> None:
    last = done[-1]
    failures = list(filter(_has_failed, done))
    is_whole = last.phase == "Passed" and last.bandwidth_judged
    if len(failures) == _FAILURES_ALONE:
        node.outcome = "bad"
        node.reason = last.reason
        node.message = f"It had no free partner, and failed {len(failures)} tests alone. {last.message}"
    elif failures:
        node.outcome = "inconclusive"
        node.reason = Code.Intermittent if is_whole else failures[-1].reason
        node.message = f"It had no free partner, and failed {len(failures)} of {len(done)} tests alone."
    elif is_whole and all(check.phase == "Passed" for check in _checks(last)):
        node.outcome = "good"
        node.reason = Code.SwitchPathUnproven
        node.message = "It had no free partner and passed alone, so its path through the switches is unproven."
    else:
        node.reason = last.reason if last.phase == "Error" else node.reason
        node.message = f"No other node of its kind is free, and a test of it alone proved nothing: {last.message}"


def _parts(
    node: NodeOutcome, done: list[PairResult], tests: list[PairResult], not_its_own: set[int | None]
) -> list[Part]:
    """Returns a bad node's faulty parts: by its rails with two partners, its tests' findings, or its readings."""
    # Those with rails know which parts work, so they overrule the earlier ones.
    latest = [each for each in done if _checks(each)] or [*tests, *done]
    traced = [part for each in latest for part in each.parts if part.node == node.name]
    found = _of_slow_rails(node.name, done, not_its_own)
    found += [part for part in traced if (part.kind, part.name) not in {(each.kind, each.name) for each in found}]
    link: Link = "nvlink" if node.reason == Code.SlowNvlink else "network"
    if not found and node.reason in (Code.LowBandwidth, Code.BelowPeers, Code.SlowNvlink):
        odd = (reading for each in latest[-1:] for reading in each.readings)
        found = [
            Part(**each.model_dump(exclude={"slows", "rising"}))
            for each in odd
            if each.node == node.name and link in (each.slows or ())
        ]
    return list({(part.kind, part.name): part for part in found}.values())


def _of_slow_rails(name: str, done: list[PairResult], not_its_own: set[int | None]) -> list[Part]:
    """Returns the node's end of each rail that is slow with both partners."""
    parts = []
    for rail, (first, second) in _slow_with_both(done).items():
        how = f"rail {rail} {_how_slow(first, second)} with two partners"
        ends = [end for end in second.ends or () if end.node == name]
        for end in ends or [Part(node=name, kind="adapter", name=f"rail {rail}")]:
            if end.reading or rail not in not_its_own:
                parts.append(end.model_copy(update={"reading": "; ".join(filter(None, (how, end.reading)))}))
    return parts


def _slow_rails(result: PairResult) -> dict[int | None, Check]:
    rails = (check for check in result.checks if check.name == "rails")
    return {check.rail: check for check in rails if check.reason == Code.SlowRail or check.ends is not None}


def _slow_with_both(done: list[PairResult]) -> dict[int | None, tuple[Check, Check]]:
    if len(done) < _PARTNERS:
        return {}
    first, second = map(_slow_rails, done[:_PARTNERS])
    return {rail: (first[rail], second[rail]) for rail in sorted(first.keys() & second.keys(), key=str)}


def _doubtful_rails(name: str, done: list[PairResult], share_of_peers: float) -> set[int | None]:
    """Returns the slow rails that may be slow for every node.

    The node is slower than its peers, so its slowest rail is its own fault if that is slow enough to explain it.
    """
    rails = {rail: checks[1] for rail, checks in _slow_with_both(done).items()}
    shares = {rail: (check.busbw_gbps or 0) / (check.expected_busbw_gbps or inf) for rail, check in rails.items()}
    slowest = min(shares, key=shares.__getitem__, default=None)
    is_explained = {rail for rail in rails if rail == slowest and shares[rail] * _EXPLAINED_SHARE <= share_of_peers < 1}
    has_a_reading = {
        rail for rail, check in rails.items() for end in check.ends or () if end.node == name and end.reading
    }
    return rails.keys() - is_explained - has_a_reading


def _share_of_peers(member: int, evidence: Evidence) -> float:
    """Returns the node's best bandwidth in its failed tests over its group's usual one: 0 if they measured none."""
    norm = evidence.norms.get(evidence.members[member].group, {}).get(("", ""))
    best = max((trial.busbw or 0 for trial in evidence.strikes(member)), default=0)
    return best / norm.speed if norm and norm.speed else 0


def _how_slow(*checks: Check) -> str:
    shares = [
        each.busbw_gbps / each.expected_busbw_gbps for each in checks if each.busbw_gbps and each.expected_busbw_gbps
    ]
    return (
        f"runs at {max(shares):.0%}"
        if shares
        else f"fails ({listed(dict.fromkeys(str(each.reason) for each in checks))})"
    )
