from dataclasses import replace

import pytest

from ncclbench.api.names import ACCEPT_ANNOTATION, TRIGGER_ANNOTATION
from testbed.shell import TestbedError, until

RARELY = "0 0 29 2 *"


@pytest.fixture
def schedules(user):
    return replace(user, kind="NcclSchedule")


def holds(status):
    return {each["type"] for each in status.get("conditions", ()) if each["status"] == "True"}


def test_a_drop_is_explained_outlives_a_restart_and_can_be_accepted(schedules, user, nodes, cluster, operator):
    schedules.apply("watch", schedule=RARELY, benchmarkTemplate={}, historyLimit=1)
    for _ in range(3):
        assert holds(schedules.trigger("watch")) == {"Ready"}
    nodes.speeds["n1"] = 430
    cluster.kubectl("label", "node", "n1", "nvidia.com/cuda.driver-version.full=580.1")
    cluster.api.request("PATCH", "/api/v1/nodes/n1/status", {"status": {"nodeInfo": {"kernelVersion": "7.0"}}})
    schedules.change("watch", benchmarkTemplate={"spec": {"image": "new:1"}})
    status = schedules.trigger("watch")
    assert (holds(status), status["lastPhase"], len(status["history"])) == ({"Ready", "Regressed"}, "Passed", 4)
    assert ("11.3% below" in status["regression"], "kernelVersion from" in status["regression"]) == (True, True)
    until(lambda: "Regressed" in {event["reason"] for event in user.objects("events")}, "the Event")
    until(lambda: len(cluster.api.items(user.path())) == 1, "old runs to go")
    assert "<svg" in user.cli("report", "schedule/watch", "-n", user.namespace, "-o", "html").stdout

    operator.kill()
    operator.start()
    series = f'ncclbench_regressed{{kind="NcclSchedule",name="watch",namespace="{user.namespace}"}}'
    until(lambda: f"{series} 1.0" in operator.metrics(), "the metric")
    assert 'ncclbench_outcome{kind="NcclBenchmark"' not in operator.metrics()
    schedules.annotate("watch", ACCEPT_ANNOTATION, "new kernel")
    assert holds(schedules.trigger("watch")) == {"Ready"}
    cluster.api.request("DELETE", schedules.path("watch"))
    until(lambda: series not in operator.metrics(), "the series to go")


def test_missed_times_bring_one_run_and_runs_never_overlap(schedules, nodes, cluster, operator):
    nodes.usual_play = nodes.endless
    schedules.apply("late", schedule="@yearly", suspend=True, scanTemplate={})
    until(lambda: schedules.status("late").get("reason") == "Suspended", "the status")
    cluster.api.request(
        "PATCH", f"{schedules.path('late')}/status", {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}}
    )
    schedules.change("late", suspend=False)
    until(lambda: nodes.jobs, "the run")
    operator.kill()
    schedules.annotate("late", TRIGGER_ANNOTATION, "now")
    operator.start()
    scans, first = replace(schedules, kind="NcclScan"), schedules.status("late")["active"]["name"]
    schedules.change("late", historyLimit=2)
    until(lambda: schedules.status("late")["observedGeneration"] == 3, "the operator")
    assert [each["metadata"]["name"] for each in cluster.api.items(scans.path())] == [first]
    nodes.usual_play = nodes.healthy
    scans.change(first, cancel=True)
    until(lambda: len(schedules.status("late").get("history", ())) == 2, "both runs")
    status = schedules.status("late")
    assert ([each["reason"] for each in status["history"]], "active" in status) == (["Cancelled", "Completed"], False)


def test_each_end_of_a_run_is_recorded_and_announced(schedules, user, nodes, cluster):
    schedules.apply("ends", schedule=RARELY, benchmarkTemplate={})
    regressed = {each["type"]: each["reason"] for each in schedules.trigger("ends")["conditions"]}["Regressed"]
    nodes.speeds["n1"] = 100
    schedules.trigger("ends")
    nodes.usual_play = nodes.endless
    schedules.annotate("ends", TRIGGER_ANNOTATION, "endless")
    until(lambda: len(nodes.jobs) == 3, "the run")
    cluster.api.request("DELETE", user.path(schedules.status("ends")["active"]["name"]))
    until(lambda: "active" not in schedules.status("ends"), "the run to be missed")
    schedules.change("ends", benchmarkTemplate={"metadata": {"labels": {"not valid": "x"}}})
    reasons = [each["reason"] for each in schedules.trigger("ends")["history"]]
    assert (regressed, reasons) == ("NoRegression", ["Completed", "LowBandwidth", "Deleted", "RunRefused"])
    assert {"RunPassed", "RunFailed", "RunError"} <= {event["reason"] for event in user.objects("events")}


def test_a_bad_schedule_is_named(schedules):
    with pytest.raises(TestbedError, match="exactly one"):
        schedules.apply("none", schedule="@daily")
    schedules.apply("never", schedule="0 0 31 2 *", benchmarkTemplate={})
    assert holds(schedules.wait("never", "InvalidSchedule")) == {"Stalled"}
    schedules.change("never", schedule="0 3 * * *", timeZone="Asia/Kolkata")
    assert schedules.wait("never", "Scheduled")["nextScheduleTime"].endswith("T21:30:00Z")


def test_a_template_is_checked_before_its_first_run(schedules):
    schedules.apply("typo", schedule=RARELY, benchmarkTemplate={"spec": {"machine": "p5.48xl"}})
    status = schedules.wait("typo", "UnknownMachine")
    assert (holds(status), "did you mean p5.48xlarge" in status["message"]) == ({"Stalled"}, True)
    schedules.change("typo", benchmarkTemplate=None, scanTemplate={"spec": {"targets": {"nodeNames": ["n7"]}}})
    schedules.wait("typo", "TargetNotFound", seconds=30)
    schedules.change("typo", scanTemplate={"spec": {"targets": None}})
    assert holds(schedules.wait("typo", "Scheduled", seconds=30)) == {"Ready"}
