"""What a scan does next, as a pure function. docs/architecture.md has the diagram."""

from collections.abc import Iterable, Set
from datetime import datetime
from functools import cached_property
from math import inf

from ncclbench.api.base import counted
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.scan import MAX_SCAN_NODES, NcclScan
from ncclbench.findings.finding import OutcomeFinding, finding, finding_of, make_finding
from ncclbench.node_health import records
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.render.identity import child_name
from ncclbench.scan import acceptance, held_jobs, outcome, retention, rounds, tracking
from ncclbench.scan.evidence.ledger import FINAL_ROUND, Ledger, Trial
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.follow_ups import FollowUps
from ncclbench.scan.pair_result import PairResult, may_have_lost_a_node
from ncclbench.scan.protocol import Decision, Observation, Start
from ncclbench.scan.selection import history, node_selection, pair_spec, waiting

RESYNC_SECONDS = 15
WAIT_SECONDS = 3
_MOST_FOLLOW_UPS = 200
_CANCELLED = finding(Code.Cancelled, "The scan was cancelled through spec.cancel")
_TIMEOUT = finding(
    Code.Timeout, "The scan had not finished at its timeout", remedy="Raise spec.timeout or maxParallel."
)


def decide(scan: NcclScan, ledger: Ledger | None, seen: Observation, settings: Settings) -> Decision:
    """Returns the next status and the tests to start and delete. It leaves its input alone."""
    return _Step(scan, ledger, seen, settings).decide()


def needs_a_complete_look(scan: NcclScan, ledger: Ledger, now: datetime) -> bool:
    """Says whether the next step may plan a wave or end the scan."""
    if scan.spec.cancel or _seconds_left(scan, now) <= 0 or rounds.shared_setup_error(ledger):
        return True
    return not any(trial.is_open for trial in ledger.trials)


def test_name(scan: NcclScan, ledger: Ledger, index: int) -> str:
    job = ledger.trials[index].job
    return child_name(scan.metadata, str(index) if job is None else f"j{job}")


def _seconds_left(scan: NcclScan, now: datetime) -> float:
    age = now - (scan.metadata.creation_timestamp or now)
    return scan.spec.timeout_seconds - age.total_seconds()


class _Step:
    """Works on its own copies of the status and the ledger."""

    def __init__(self, scan: NcclScan, ledger: Ledger | None, seen: Observation, settings: Settings) -> None:
        self.scan = scan
        self.spec = scan.spec
        self.seen = seen
        self.settings = settings
        self.status = scan.status.model_copy()
        self.has_begun = ledger is not None
        self.ledger = ledger.copy() if ledger else Ledger([])
        self.seconds_left = _seconds_left(scan, seen.now)
        self.starts: list[Start] = []
        self.following = 0
        """How many follow-ups are running."""

    def decide(self) -> Decision:
        pause = None
        if not self.status.finished:
            try:
                pause = self._advance()
            except PlanError as error:
                pause = self._finish(finding_of(error))
        delete = self._not_kept() if self.status.finished else self._show_progress()
        return Decision(self.status, self.ledger if self.has_begun else None, self.starts, delete, pause)

    def _advance(self) -> float | None:
        """Takes one step, and returns the seconds until the next."""
        self._record()
        if ending := self._reason_to_stop():
            return self._finish(ending)
        if not self.has_begun and not self._begin():
            return WAIT_SECONDS
        if shared := rounds.shared_setup_error(self.ledger):
            return self._drain(shared)
        if any(trial.is_open for trial in self.ledger.trials):
            return self._start_due_tests()
        if not self.seen.is_complete:
            return 0
        tracking.leave_out_if_down(self.ledger, self.seen.nodes)
        if planned := rounds.next_trials(self.ledger, self.spec):
            if self.seen.holds_workers:
                most_nodes = self.settings.max_nodes_per_benchmark or inf
                held_jobs.form(self.ledger, planned, min(2 * (self.spec.max_parallel or inf) + 1, most_nodes))
            self.ledger.trials += planned
            return 0
        return self._follow_up()

    def _name(self, index: int) -> str:
        return test_name(self.scan, self.ledger, index)

    @property
    def _until_a_test_ends(self) -> float:
        return min(self.seconds_left, RESYNC_SECONDS)

    @cached_property
    def _follow_ups(self) -> FollowUps:
        return FollowUps.with_those_of_jobs(self.scan.metadata, self.seen.results, self.ledger)

    # Results

    def _record(self) -> None:
        jobs = {trial.job: index for index, trial in enumerate(self.ledger.trials) if trial.is_open}
        for job in (each for each in jobs if each is not None):
            self._record_job([trial for trial in self.ledger.trials if trial.job == job], self._name(jobs[job]))
        for index, trial in enumerate(self.ledger.trials):
            if not trial.is_open or trial.job is not None or (trial.state == "planned" and not self.seen.results):
                continue
            name = self._name(index)
            if error := self.seen.not_started.get(name):
                trial.end("dropped", error.reason)
                continue
            result = self.seen.results.get(name)
            tracking.record(self.ledger, trial, result)
            if result:
                self._note_software(result)
                if may_have_lost_a_node(result.phase, result.reason) or (self.seen.wanted and trial.is_open):
                    self._drop_if_unavailable(trial)

    def _record_job(self, trials: list[Trial], name: str) -> None:
        result = self.seen.results.get(name)
        if not result:
            if trials[0].state == "started":
                held_jobs.give_up(self.ledger, trials)
            return
        for at, trial in enumerate(trials):
            trial.state = "started"
            if result.finished and at in result.pairs:
                tracking.record(self.ledger, trial, result.pairs[at])
            elif may_have_lost_a_node(result.phase, result.reason) or self.seen.wanted:
                self._drop_if_unavailable(trial)
        if result.finished or any(trial.state == "dropped" for trial in trials):
            held_jobs.give_up(self.ledger, trials)

    def _note_software(self, result: PairResult) -> None:
        if not self.status.software and result.resolved and result.phase in ("Passed", "Failed"):
            self.status.software = result.software
            self.status.pair = result.resolved

    def _drop_if_unavailable(self, trial: Trial) -> None:
        names = {self.ledger.members[index].name for index in trial.members}
        busy = names & self.seen.wanted if trial.is_open else set()
        # Whoever took a node after a test had run and failed is no excuse for that.
        if self.spec.idle_only and (trial.is_open or trial.is_void):
            busy |= names & self.seen.busy
        tracking.drop_if_unavailable(self.ledger, trial, self.seen.nodes, busy, self._placement_on(names))

    def _placement_on(self, names: Set[str]) -> Placement:
        nodes = [self.seen.nodes[name] for name in names if name in self.seen.nodes]
        # Only its tolerations matter, and they take a plan to work out.
        if any(node.taints or node.cordoned for node in nodes):
            return pair_spec.placement_on(self.spec, nodes, self.settings)
        return _ANYWHERE

    # Beginning and stopping

    def _reason_to_stop(self) -> OutcomeFinding | None:
        # A scan that has begun had a valid spec then.
        if self.seen.invalid_spec and not self.has_begun:
            return self.seen.invalid_spec
        if self.spec.cancel:
            return _CANCELLED
        # A refused job of several pairs is tried again as single ones.
        dropped = (
            {self._name(at) for at, trial in enumerate(self.ledger.trials) if trial.state == "dropped"}
            if self.seen.not_started
            else set()
        )
        refusals = (
            error
            for name, error in self.seen.not_started.items()
            if name in dropped and error.reason == Code.BenchmarkRefused
        )
        refusal = next(refusals, None)
        if refusal:
            return finding_of(refusal)
        # The verdict on the pairs stands once the rounds are over, so the timeout only cuts the follow-ups short.
        if self.seconds_left <= 0 and self._has_rounds_left():
            return _TIMEOUT
        return None

    def _has_rounds_left(self) -> bool:
        trials = self.ledger.trials
        if not trials or any(trial.is_open for trial in trials):
            return True
        return bool(rounds.next_trials(self.ledger, self.spec))

    def _begin(self) -> bool:
        """Takes the scan's nodes, unless it should wait for them."""
        seen = self.seen
        members = node_selection.members(self.spec, list(seen.nodes.values()), seen.busy, self.settings, seen.now)
        if wait := waiting.reason(self.scan, members, seen.other_scans, seen.holders, seen.now):
            self.status.phase = "Pending"
            self.status.reason, self.status.message = wait
            return False
        if self.settings.may_change_nodes:
            for member in members:
                member.identity = records.identity(seen.nodes[member.name])
        history.add_to(members, self.spec, seen.nodes, self.settings, seen.now)
        self.ledger = Ledger(members)
        self.has_begun = True
        self.status.started_at = seen.now
        return True

    def _drain(self, reason: str) -> float | None:
        """Ends a scan whose pairs all end with one error. Errors come sooner than results, so it waits for the rest."""
        if any(trial.state == "started" for trial in self.ledger.trials):
            return self._until_a_test_ends
        message = "Several pairs ended alike and none passed, so no node is accused"
        return self._finish(make_finding("Error", reason, f"{message}: {self.ledger.messages.get(reason, reason)}"))

    # Starting tests

    def _start_due_tests(self) -> float:
        most_nodes = self.settings.max_nodes_per_benchmark or MAX_SCAN_NODES
        due = rounds.startable(self.ledger, self.spec.max_parallel or MAX_SCAN_NODES, most_nodes)
        for indexes in due:
            if len(self.starts) >= self.seen.most_starts or self.seen.not_started:
                break
            trials = [self.ledger.trials[index] for index in indexes]
            for trial in trials:
                self._drop_if_unavailable(trial)
            if all(trial.is_open for trial in trials):
                self.starts.append(self._start(indexes[0], trials))
            else:
                held_jobs.give_up(self.ledger, trials)
        return 0 if len(self.starts) < len(due) else self._until_a_test_ends

    def _start(self, index: int, trials: list[Trial]) -> Start:
        def nodes_of(members: Iterable[int]) -> list[Node]:
            return [self.seen.nodes[self.ledger.members[member].name] for member in members]

        for trial in trials:
            trial.state = "started"
        nodes = nodes_of(sorted({member for trial in trials for member in trial.members}))
        if trials[0].job is None:
            return Start(self._name(index), nodes, index, trials[0].round == FINAL_ROUND)
        checks = held_jobs.checks_in(trials, Evidence.of(self.ledger, self.spec))
        checks = [pair for pair in checks if not self._follow_ups.of(pair[0])]
        tests = [nodes_of(sorted(trial.members)) for trial in trials]
        return Start(self._name(index), nodes, pairs=tests, pairs_of_checks=list(map(nodes_of, checks)))

    def _follow_up(self) -> float | None:
        """Runs the checks that follow the rounds, and ends the scan after the last."""
        if self.seconds_left <= 0 or self.seen.wanted:
            return self._finish(None)
        self.following = len(self._follow_ups.running())
        # A quota may be used up, which does not touch the verdict.
        if not self.seen.not_started:
            self._start_follow_ups()
        return self._until_a_test_ends if self.following else self._finish(None)

    def _start_follow_ups(self) -> None:
        members = self.ledger.members
        most = min(self.spec.max_parallel or inf, self.settings.max_nodes_per_benchmark // 2 or inf, _MOST_FOLLOW_UPS)

        def is_free(index: int) -> bool:
            name = members[index].name
            placement = self._placement_on({name})
            return not node_selection.why_unavailable(self.seen.nodes.get(name), placement, name in self.seen.busy)[0]

        for name, team in self._follow_ups.due(self._evidence, self.spec, is_free):
            if self.following >= most:
                return
            nodes = [self.seen.nodes[members[index].name] for index in team]
            if checks := pair_spec.checks_of(self.spec, nodes, self.settings):
                self.starts.append(Start(name, nodes, checks=checks))
                self.following += 1

    # The status

    @cached_property
    def _evidence(self) -> Evidence:
        """Read it only once this step has made its changes to the ledger."""
        return Evidence.of(self.ledger, self.spec)

    def _show_progress(self) -> list[str]:
        """Updates the status of a scan that goes on, and returns the tests that it no longer needs."""
        if not (self.has_begun and self.seen.shows_progress):
            return []
        outcome.show_progress(self.status, self._evidence)
        if self.following:
            self.status.message = f"The rounds are over. Checking {counted(self.following, 'node')} part by part."
        # An acceptance test takes each node's serials from its first test, as no ledger could hold them all.
        deletable = retention.deletable(self._evidence)
        spent = self._names_of_all([at for at in deletable if not self.spec.accept or self.ledger.trials[at].round > 2])
        # A job that was given up would hold the nodes that its tests now need.
        prefix = child_name(self.scan.metadata, "j")
        running = {self._name(indexes[0]) for indexes in self.ledger.tests_by_start("started")}
        unfinished = {
            name for name, result in self.seen.results.items() if name.startswith(prefix) and not result.finished
        }
        return sorted((spent & self.seen.results.keys()) | (unfinished - running))

    def _names_of_all(self, indexes: list[int]) -> set[str]:
        """Returns the benchmarks of which every test is among these."""
        chosen = set(indexes)
        others = (at for at, trial in enumerate(self.ledger.trials) if trial.job is not None and at not in chosen)
        return set(map(self._name, indexes)).difference(map(self._name, others))

    def _finish(self, ending: OutcomeFinding | None) -> float | None:
        """Writes the outcome into the status, unless that needs another look first."""
        if not self.seen.is_complete:
            return 0
        status = self.status
        outcome.conclude(status, self._evidence, self.spec, self._name, ending, self._follow_ups)
        status.finished_at = self.seen.now
        status.cluster = self.settings.cluster_name or None
        for node in status.nodes or ():
            if node.outcome in ("bad", "inconclusive") and node.name in self.seen.nodes:
                node.provider_id = self.seen.nodes[node.name].provider_id
        if self.spec.accept:
            acceptance.add_to(status, self._evidence, self.spec, self.seen.nodes, self.seen.results.values())
        status.kept = self._kept() or None
        if self.seen.ignored_fields:
            status.findings = [*(status.findings or ()), self.seen.ignored_fields.finding]
        return None

    def _kept(self) -> list[str]:
        not_good = {node.name for node in self.status.nodes or () if node.outcome != "good"}
        checks = [
            name
            for index, member in enumerate(self.ledger.members)
            if member.name in not_good
            for name, result in self._follow_ups.of(index).items()
            if result.finished
        ]
        needed = self.seen.results.keys() - self._names_of_all(retention.deletable(self._evidence, is_over=True))
        return retention.kept(self.status, self.ledger, self._name, needed, checks) if needed else []

    def _not_kept(self) -> list[str]:
        return sorted(self.seen.results.keys() - (self.status.kept or ()))


_ANYWHERE = Placement()
