"""The benchmark's state machine, as a table. Times are seconds after the benchmark was created."""

from copy import deepcopy
from dataclasses import replace

import pytest

from ncclbench.findings.finding import make_finding
from ncclbench.workload import start_blockers
from ncclbench.workload.autoscalers import PodEvent
from ncclbench.workload.job_state import (
    JobEnd,
    WaitingContainer,
    WarningEvent,
    YieldCause,
)
from ncclbench.workload.state_machine import decide
from tests.specs import node, plan
from tests.states import NODES, after, at, exited, job, launched, new, running, seen, told

NO_GPUS = "0/2 nodes are available: 1 Insufficient nvidia.com/gpu."


def stuck(reason, message=None):
    return PENDING | {"waiting": [WaitingContainer("main", "image:1", reason, message)]}


def autoscaler(reason):
    return PodEvent("", reason, "its words", "cluster-autoscaler", at(0))


def yielded(cause):
    """At 60."""
    return replace(YIELDED, yield_cause=YieldCause(cause), yielded_at=at(60))


def unplaced(complaint):
    return PENDING | {"node": None, "unscheduled": complaint}


def refused(message):
    return seen(10, job(pods=[]), events=[WarningEvent("FailedCreate", message)])


PENDING = {"phase": "Pending", "is_running": False}
INVALID = make_finding("Error", "InvalidSpec", "Not valid")
UNATTENDED = job(pods=[], unattended=make_finding("Error", "MpiOperatorNotRunning", "Nobody acts"))
HALF_PLACED = job(unplaced(NO_GPUS))
QUEUED = job(pods=[], told_to_suspend=True, has_queue=True)
YIELDED = job(pods=[], told_to_suspend=True, told_to_yield=True)
NO_IMAGE, NO_CONTAINER = job(stuck("ErrImagePull", "image:1: not found")), job(stuck("CreateContainerError"))
BUSY_REGISTRY = job(stuck("ImagePullBackOff", "429 Too Many Requests"))
NO_ROOM = make_finding("Error", "NotEnoughNodes", "n1 is cordoned")
DONE = job(launcher=exited(0))
FINISHED = running()
FINISHED.status.phase, FINISHED.status.reason = "Passed", "Completed"

# The benchmark and what is seen; then the action, and with FINISH the ending, else the phase and the reason.
CASES = {
    "new": (new(), seen(0), "LAUNCH"),
    "new, invalid": (new(), seen(0, invalid_spec=INVALID), "FINISH InvalidSpec"),
    "new, invalid, with a job": (new(), seen(0, job(), invalid_spec=INVALID), "LAUNCH"),
    "new, cancelled": (new(cancel=True), seen(0), "FINISH Cancelled"),
    "launch refused for now": (
        new(),
        seen(0, launch_failure=start_blockers.refusal("exceeded quota: gpus")),
        "WAIT Pending QuotaExceeded",
    ),
    "launch refused for good": (
        new(),
        seen(0, launch_failure=start_blockers.refusal("is invalid")),
        "FINISH JobRefused",
    ),
    "just launched": (launched(), seen(0, just_launched=True), "WAIT Pending Starting"),
    "no pods yet": (launched(), seen(1, job(pods=[])), "WAIT Pending Starting"),
    "pods run, ranks do not": (launched(), seen(599, job()), "WAIT Pending Starting"),
    "ranks never start": (launched(), seen(600, job()), "FINISH StartTimeout"),
    "ranks start": (launched(), seen(30, job(), ranks_started=True), "WAIT Running Running"),
    "ranks cannot start with a pod pending": (
        launched(),
        seen(30, job(PENDING), ranks_started=True),
        "WAIT Pending Starting",
    ),
    "or with the launcher's pod missing": (
        launched(),
        seen(30, job(launcher_job="l"), ranks_started=True),
        "WAIT Pending Starting",
    ),
    "no controller, just now": (launched(), seen(29, UNATTENDED), "WAIT Pending Starting"),
    "no controller": (launched(), seen(30, UNATTENDED), "WAIT Pending MpiOperatorNotRunning"),
    "too few nodes": (launched(), seen(9, HALF_PLACED, nodes=NODES[:1]), "WAIT Pending NotEnoughNodes"),
    "a node is down": (
        launched(),
        seen(9, HALF_PLACED, nodes=[NODES[0], node("n1", ready=False)]),
        "WAIT Pending NotEnoughNodes",
    ),
    "nodes may not be listed": (launched(), seen(9, HALF_PLACED, nodes=[]), "WAIT Pending NotEnoughGpus"),
    "too little memory": (launched(), seen(9, job(unplaced("Insufficient memory"))), "WAIT Pending Unschedulable"),
    "half placed, first in line": (launched(), seen(9, HALF_PLACED), "WAIT Pending NotEnoughGpus"),
    "half placed, behind": (launched(), seen(9, HALF_PLACED, is_behind_another=True), "SUSPEND Pending NotEnoughGpus"),
    "half placed, just now": (launched(), seen(1, HALF_PLACED, is_behind_another=True), "WAIT Pending NotEnoughGpus"),
    "half placed by a queue": (
        launched(),
        seen(9, replace(HALF_PLACED, has_queue=True), is_behind_another=True),
        "WAIT Pending NotEnoughGpus",
    ),
    "half placed for too long": (launched(), seen(600, HALF_PLACED, is_behind_another=True), "FINISH NotEnoughGpus"),
    "no room, and an autoscaler may yet speak": (
        launched(),
        seen(59, HALF_PLACED, shortfall=NO_ROOM),
        "WAIT Pending NotEnoughNodes",
    ),
    "no room for a minute": (launched(), seen(60, HALF_PLACED, shortfall=NO_ROOM), "SUSPEND Pending NotEnoughNodes"),
    "half placed for a minute, with no cause in sight": (
        launched(),
        seen(60, HALF_PLACED),
        "SUSPEND Pending NotEnoughGpus",
    ),
    "and by a queue": (launched(), seen(60, replace(HALF_PLACED, has_queue=True)), "SUSPEND Pending NotEnoughGpus"),
    "a quota admits one worker": (
        launched(),
        seen(60, job(pods=job().pods[:1]), events=[WarningEvent("FailedCreate", "exceeded quota: gpus")]),
        "SUSPEND Pending QuotaExceeded",
    ),
    "nothing is placed, so nothing is held": (
        launched(),
        seen(500, job(unplaced(NO_GPUS), unplaced(NO_GPUS))),
        "WAIT Pending NotEnoughGpus",
    ),
    "an autoscaler brings nodes": (
        launched(),
        seen(500, HALF_PLACED, shortfall=NO_ROOM, autoscaler=autoscaler("TriggeredScaleUp")),
        "WAIT Pending NotEnoughNodes",
    ),
    "an autoscaler brings none": (
        launched(),
        seen(5, HALF_PLACED, shortfall=NO_ROOM, autoscaler=autoscaler("NotTriggerScaleUp")),
        "SUSPEND Pending NotEnoughNodes",
    ),
    "gave back, still no room": (
        launched(),
        seen(599, yielded("Room"), shortfall=NO_ROOM),
        "WAIT Pending NotEnoughNodes",
    ),
    "gave back, never room": (launched(), seen(600, yielded("Room"), shortfall=NO_ROOM), "FINISH NotEnoughNodes"),
    "gave back, room now": (launched(), seen(61, yielded("Room")), "RESUME Pending Starting"),
    "gave back, an autoscaler is asked again later": (
        launched(),
        seen(359, yielded("Retry"), shortfall=NO_ROOM),
        "WAIT Pending NotEnoughNodes",
    ),
    "and that is now": (launched(), seen(360, yielded("Retry"), shortfall=NO_ROOM), "RESUME Pending Starting"),
    "gave back for no known cause": (
        after(launched(), seen(60, HALF_PLACED)),
        seen(179, yielded("Unknown")),
        "WAIT Pending NotEnoughGpus",
    ),
    "and tries again": (launched(), seen(180, yielded("Unknown")), "RESUME Pending Starting"),
    "queued within its own limit": (
        after(launched(placement={"queueTimeout": "1h"}), seen(10, QUEUED)),
        seen(3609, QUEUED),
        "WAIT Pending Queued",
    ),
    "queued past it": (
        after(launched(placement={"queueTimeout": "1h"}), seen(10, QUEUED)),
        seen(3610, QUEUED),
        "FINISH QueueTimeout",
    ),
    "a worker on a node that was not named": (
        launched(placement={"nodeNames": ["n0", "n2"]}),
        seen(9, job()),
        "FINISH UnnamedNode",
    ),
    "one failed pull": (
        after(launched(), seen(10, BUSY_REGISTRY)),
        seen(599, BUSY_REGISTRY),
        "WAIT Pending ImagePullFailed",
    ),
    "three failed pulls": (
        after(launched(), seen(10, BUSY_REGISTRY)),
        seen(70, BUSY_REGISTRY, events=[WarningEvent("Failed", "Failed to pull image: i/o timeout", count=3)]),
        "FINISH ImagePullFailed",
    ),
    "room only in another zone": (
        launched(),
        seen(5, job(unplaced(NO_GPUS), unplaced(NO_GPUS)), has_room_elsewhere=True),
        "SUSPEND Pending NotEnoughGpus",
    ),
    "and no good one": (launched(), seen(600, BUSY_REGISTRY), "FINISH ImagePullFailed"),
    "a webhook stays down": (
        after(new(), seen(0, launch_failure=start_blockers.outage("failed calling webhook"))),
        seen(600, launch_failure=start_blockers.outage("failed calling webhook")),
        "FINISH JobRefused",
    ),
    "mpi-operator races with itself": (launched(), refused('pods "b-0" already exists'), "WAIT Pending Starting"),
    "yielded, behind": (launched(), seen(20, YIELDED, is_behind_another=True), "WAIT Pending NotEnoughGpus"),
    "yielded, pods still going": (
        launched(),
        seen(20, replace(YIELDED, pods=job().pods)),
        "WAIT Pending NotEnoughGpus",
    ),
    "yielded, its turn": (launched(), seen(20, YIELDED), "RESUME Pending Starting"),
    "yielded for too long": (launched(), seen(600, YIELDED, is_behind_another=True), "FINISH NotEnoughGpus"),
    "yielded, cancelled": (launched(cancel=True), seen(20, YIELDED), "FINISH Cancelled"),
    "yielded as it ended": (running(), seen(200, replace(YIELDED, pods=DONE.pods)), "FINISH"),
    "queued past every timeout": (launched(), seen(9000, QUEUED), "WAIT Pending Queued"),
    "preempted by a queue": (running(), seen(200, QUEUED), "WAIT Pending Queued"),
    "queued, cancelled": (launched(cancel=True), seen(20, QUEUED), "FINISH Cancelled"),
    "quota": (launched(), refused("exceeded quota: gpus"), "WAIT Pending QuotaExceeded"),
    "quota that needs limits": (launched(), refused("failed quota: q: must specify cpu"), "FINISH QuotaExceeded"),
    "Pod Security": (launched(), refused("violates PodSecurity"), "FINISH PodSecurityRefused"),
    "a webhook is down": (launched(), refused("failed calling webhook"), "WAIT Pending JobRefused"),
    "the API server was down": (
        after(launched(), refused('Post "https://api/pods": unexpected EOF')),
        replace(refused('Post "https://api/pods": unexpected EOF'), now=seen(200).now),
        "WAIT Pending JobRefused",
    ),
    "an old refusal": (launched(), replace(refused("violates PodSecurity"), job=job()), "WAIT Pending Starting"),
    "a volume": (
        launched(),
        seen(10, job(PENDING), events=[WarningEvent("FailedMount", "no volume")]),
        "WAIT Pending PodNotStarted",
    ),
    "a hopeless image": (launched(), seen(10, job(stuck("InvalidImageName"))), "FINISH ImagePullFailed"),
    "an image, retried": (after(launched(), seen(10, NO_IMAGE)), seen(69, NO_IMAGE), "WAIT Pending ImagePullFailed"),
    "an image, given up": (after(launched(), seen(10, NO_IMAGE)), seen(70, NO_IMAGE), "FINISH ImagePullFailed"),
    "each obstacle has its own minute": (
        after(launched(), seen(10, NO_IMAGE)),
        seen(70, NO_CONTAINER),
        "WAIT Pending ContainerNotStarted",
    ),
    "an obstacle clears": (after(launched(), seen(10, NO_IMAGE)), seen(70, job()), "WAIT Pending Starting"),
    "the launcher gives up on an unplaced worker": (
        launched(),
        seen(500, job(unplaced(NO_GPUS), exited(1))),
        "FINISH NotEnoughGpus",
    ),
    "or on one that had no image": (
        after(launched(), seen(10, NO_IMAGE)),
        seen(20, job(launcher=exited(1))),
        "FINISH ImagePullFailed",
    ),
    "running": (running(), seen(1359, job()), "WAIT Running Running"),
    "running, no longer valid": (running(), seen(200, job(), invalid_spec=INVALID), "WAIT Running Running"),
    "a minute past the launcher's timeout": (running(), seen(1360, job()), "FINISH Timeout"),
    "the job's deadline": (running(), seen(200, job(end=JobEnd(missed_deadline=True))), "FINISH Timeout"),
    "running, cancelled": (running(cancel=True), seen(200, job()), "FINISH Cancelled"),
    "the job is gone": (running(), seen(200), "FINISH JobDeleted"),
    "the job is gone, cancelled": (running(cancel=True), seen(200), "FINISH Cancelled"),
    "the job lost a pod": (running(), seen(200, job(end=JobEnd())), "FINISH WorkerDeleted"),
    "a worker is deleted": (running(), seen(200, job({"deleted_at": at(199)})), "FINISH WorkerDeleted"),
    "an eviction explains a crash": (
        running(),
        seen(200, job({"is_evicted": True}, exited(137, "OOMKilled"))),
        "FINISH WorkerEvicted",
    ),
    "out of memory": (running(), seen(200, job(exited(137, "OOMKilled"))), "FINISH ProcessKilled"),
    "a kubelet's refusal": (
        launched(),
        seen(9, job({"phase": "Failed", "reason": "OutOfcpu"})),
        "FINISH NodeRefusedPod",
    ),
    "no shell": (launched(), seen(9, job(exited(128, "StartError"))), "FINISH ContainerNotStarted"),
    "a worker exits": (running(), seen(200, job(exited(1))), "FINISH WorkerFailed"),
    "a worker exits well": (running(), seen(200, job(exited(0))), "WAIT Running Running"),
    "a worker that exited well is deleted": (
        running(),
        seen(200, job(exited(0) | {"deleted_at": at(199)})),
        "WAIT Running Running",
    ),
    "a reason alone is no refusal": (running(), seen(200, job({"reason": "Resizing"})), "WAIT Running Running"),
    "a warning is no obstacle": (
        after(launched(), seen(10, job(), ignored_fields=make_finding("Passed", "UnknownField", "Ignored"))),
        seen(20, DONE),
        "FINISH",
    ),
    "the launcher ends": (running(), seen(200, DONE), "FINISH"),
    "and its workers with it": (running(), seen(200, job(exited(1), exited(1))), "FINISH"),
    "and its workers are removed": (
        running(),
        seen(200, job({"deleted_at": at(199)}, exited(0), removes_workers=True)),
        "FINISH",
    ),
    "no log yet": (running(), seen(200, DONE, log_failure="500"), "WAIT Running LogUnavailable"),
    "no log, past the timeout": (
        after(running(), seen(2000, DONE, log_failure="500")),
        seen(2299, DONE, log_failure="500"),
        "WAIT Running LogUnavailable",
    ),
    "no log for five minutes": (
        after(running(), seen(200, DONE, log_failure="500")),
        seen(500, DONE, log_failure="500"),
        "FINISH LogUnavailable",
    ),
    "no log while GPUs are held": (
        after(running(cancel=True), seen(200, job(), log_failure="500")),
        seen(210, job(), log_failure="500"),
        "FINISH Cancelled",
    ),
    "the log comes after all": (after(launched(), seen(20, DONE, log_failure="500")), seen(30, DONE), "FINISH"),
    "finished": (FINISHED, seen(9000), "CLEAN_UP Passed Completed"),
}


@pytest.mark.parametrize("name", CASES)
def test_each_state_has_its_decision_and_is_left_alone(name):
    benchmark, observation, expected = CASES[name]
    before = deepcopy((benchmark, observation))
    assert told(decide(benchmark, observation)) == expected
    assert (benchmark, observation) == before


@pytest.mark.parametrize(
    ("benchmark", "last_second"),
    [
        pytest.param(launched(), 599, id="from its creation"),
        pytest.param(after(launched(), seen(5, QUEUED), seen(5000, job())), 5599, id="from a queue's admission"),
        pytest.param(
            after(launched(), seen(5, QUEUED), seen(1000, job()), seen(1400, QUEUED), seen(5000, job())),
            5199,
            id="over all admissions in which the ranks did not start",
        ),
        pytest.param(
            after(running(), seen(900, job(has_queue=True, started_at=at(800)))),
            1399,
            id="from an admission that the operator missed",
        ),
    ],
)
def test_start_timeout_counts(benchmark, last_second):
    decisions = [told(decide(benchmark, seen(last_second + late, job()))) for late in (0, 1)]
    assert decisions == ["WAIT Pending Starting", "FINISH StartTimeout"]


@pytest.mark.parametrize("first_look", [6, 3000])
def test_time_before_the_operator_first_looks_is_not_counted(first_look):
    quota = start_blockers.refusal("exceeded quota: gpus")
    late = after(new(), seen(first_look, launch_failure=quota))
    decisions = [
        told(decide(late, seen(second, launch_failure=quota))) for second in (first_look + 599, first_look + 600)
    ]
    assert decisions == ["WAIT Pending QuotaExceeded", "FINISH QuotaExceeded"]


def test_pods_that_a_queue_took_away_are_no_deleted_workers():
    admitted = after(running(), seen(200, QUEUED), seen(300, job(pods=[])))
    assert told(decide(admitted, seen(301, job({"deleted_at": at(200)})))) == "WAIT Pending Starting"
    assert told(decide(admitted, seen(302, job({"deleted_at": at(301)})))) == "FINISH WorkerDeleted"


@pytest.mark.parametrize(
    ("name", "is_in_line"),
    [
        ("half placed, first in line", True),
        ("yielded, behind", True),
        ("yielded, its turn", True),
        ("yielded, pods still going", False),
        ("half placed for too long", False),
        ("too little memory", True),
        ("running", False),
    ],
)
def test_only_a_benchmark_that_can_use_its_turn_holds_up_others(name, is_in_line):
    assert decide(*CASES[name][:2]).is_in_line == is_in_line


@pytest.mark.parametrize(
    ("benchmark", "observation", "seconds"),
    [
        (launched(), seen(10, job()), 1),
        (launched(), seen(40, job(PENDING)), 20),
        (launched(), seen(400, job(PENDING)), 60),
        (launched(), seen(590, job(PENDING)), 10),
        (launched(), seen(599, job(PENDING)), 2),
        (launched(), seen(9000, QUEUED), 2),
        (after(launched(), seen(10, QUEUED)), seen(9000, QUEUED), 60),
        (running(), seen(101, job()), 60),
        (running(), seen(200, DONE, log_failure="500"), 2),
        (running(), seen(200, DONE), None),
    ],
)
def test_the_next_look_is_rarer_with_time_and_never_after_a_timeout(benchmark, observation, seconds):
    assert decide(benchmark, observation).requeue_after == seconds


def test_the_nodes_and_the_image_are_recorded_and_a_queue_voids_the_nodes():
    started = after(launched(), seen(30, job(launcher={"image_id": "image@sha256:1"}), ranks_started=True))
    status = started.status
    assert ([each.name for each in status.nodes], status.resolved.image_digest) == (["n0", "n1"], "sha256:1")
    assert after(started, seen(40, QUEUED)).status.nodes is None


def test_an_unknown_field_warns_once_and_ends_nothing():
    ignored = seen(200, job(), ignored_fields=make_finding("Passed", "UnknownField", "Ignored"))
    status = after(running(), ignored, ignored).status
    assert (status.phase, [each.code for each in status.findings]) == ("Running", ["UnknownField"])


def test_progress_follows_the_runs_that_the_log_announces():
    benchmark = running(collectives=["all_reduce", "all_gather"])
    planned = plan(**benchmark.spec.dump()).runs
    statuses = [
        decide(benchmark, seen(200, job(), planned_runs=planned, log_tail=b"#ncclbench run index=%d" % index)).status
        for index in (1, 2)
    ]
    assert (statuses[0].message, statuses[1].progress) == ("Running all_gather, 2 of 2.", None)


def test_a_queue_says_why_it_waits():
    status = decide(launched(), seen(9, QUEUED, queue_message="insufficient quota for cpu.")).status
    assert status.message.endswith("are not running: insufficient quota for cpu.")
