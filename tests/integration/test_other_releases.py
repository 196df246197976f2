"""The operator under the CRDs of a later release, and of an earlier one."""

import base64
import gzip
import json
from dataclasses import replace

import pytest

from ncclbench.api import documents
from testbed import simulated_logs
from testbed.benchmarks import User
from testbed.shell import REPOSITORY, until
from testbed.simulated_nodes import Play

RARELY = "0 0 29 2 *"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


@pytest.fixture
def definitions(cluster, user):
    """Replaces a kind's CRD with a changed one, or with no change, with this release's."""
    changed = set()

    def install(kind, change=None):
        (crd,) = documents.load_all((REPOSITORY / f"crds/{kind.lower()}s.ncclbench.dev.yaml").read_bytes())
        fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        if change:
            change(fields["spec"]["properties"], fields["status"]["properties"])
        changed.add(kind)
        cluster.api.request("PATCH", f"{CRDS}/{crd['metadata']['name']}", {"spec": with_marker(crd, fields, change)})
        until(lambda: serves_marker(cluster, kind) == bool(change), "the API server to use the CRD")

    yield install
    for kind in list(changed):
        install(kind)


def with_marker(crd, fields, wanted):
    """A field with a default shows when the API server has taken the new schema up."""
    if wanted:
        fields["marker"] = {"type": "boolean", "default": True}
    return crd["spec"]


def serves_marker(cluster, kind):
    spec = {"schedule": RARELY, "scanTemplate": {}} if kind == "NcclSchedule" else {}
    body = {"apiVersion": "ncclbench.dev/v1alpha1", "kind": kind, "metadata": {"name": "probe"}, "spec": spec}
    return "marker" in cluster.api.request("POST", User(cluster, kind=kind).path(), body, dryRun="All")


def later(spec, status):
    spec["laterField"] = {"type": "string", "default": "x"}
    status["laterFigure"] = {"type": "integer"}


def outdated(status):
    return [each["message"] for each in status.get("conditions", ()) if each["type"] == "CrdOutdated"]


def reasons(user):
    return {event["reason"] for event in user.objects("events")}


def held(job):
    """The whole log, from a launcher that ends only when the test says so."""
    return Play(simulated_logs.whole(job, 485), None)


def let_end(user, nodes):
    for pod in user.objects("pods"):
        nodes.succeed(pod)


def test_a_later_crd_ends_no_running_benchmark_and_its_fields_are_kept(user, nodes, cluster, definitions):
    nodes.usual_play = held
    user.apply("old")
    job = user.wait("old", "Running")["resolved"]["jobUID"]
    definitions("NcclBenchmark", later)
    change = {"laterFigure": 7, "resolved": {"spec": {"laterField": "x"}}}
    cluster.api.request("PATCH", f"{user.path('old')}/status", {"status": change})
    until(lambda: "laterField" in json.dumps(user.status("old").get("findings")), "the warning")
    let_end(user, nodes)
    status = user.wait("old")
    assert (status["phase"], status["resolved"]["jobUID"], len(status["runs"][0]["rows"])) == ("Passed", job, 32)
    assert (status["laterFigure"], status["resolved"]["spec"]["laterField"]) == (7, "x")
    assert "UnknownField" in [each["code"] for each in status["findings"]]
    assert user.cli("report", "old", "-n", user.namespace).returncode == 0


def test_a_later_crd_ends_no_running_scan(user, nodes, definitions):
    nodes.usual_play, scans = held, replace(user, kind="NcclScan")
    scans.apply("old")
    until(lambda: nodes.jobs, "its test")
    for kind in ("NcclScan", "NcclBenchmark"):
        definitions(kind, later)
    let_end(user, nodes)
    status = scans.wait("old")
    assert (status["phase"], status["counts"]["good"], status["findings"][-1]["code"]) == ("Passed", 2, "UnknownField")


def test_a_schedule_hands_a_later_field_on_to_its_runs(user, definitions):
    def in_template(spec, _):
        spec["benchmarkTemplate"]["properties"]["spec"]["properties"]["laterField"] = {"type": "string"}

    definitions("NcclSchedule", in_template)
    definitions("NcclBenchmark", later)
    schedules = replace(user, kind="NcclSchedule")
    schedules.apply("new", schedule=RARELY, benchmarkTemplate={"spec": {"laterField": "mine"}})
    name = schedules.trigger("new")["history"][0]["name"]
    assert user.cluster.api.get(user.path(name))["spec"]["laterField"] == "mine"


def test_a_later_value_is_refused_only_before_the_launch(user, definitions):
    definitions("NcclBenchmark", lambda spec, _: spec["collectives"]["items"]["enum"].append("later"))
    status = user.run("new", collectives=["later"])
    assert (status["phase"], status["reason"], user.objects("jobs")) == ("Error", "InvalidSpec", [])


@pytest.mark.parametrize(("kind", "field", "count"), [("NcclBenchmark", "runs", 1), ("NcclScan", "nodes", 2)])
def test_under_an_outdated_crd_the_operator_waits_and_loses_nothing(user, nodes, definitions, kind, field, count):
    definitions(kind, lambda _, status: status.pop(field))
    own = replace(user, kind=kind)
    own.apply("early")
    (message,) = until(lambda: outdated(own.status("early")), "the condition")
    assert (f"status.{field}" in message, own.status("early")["phase"] in ("Pending", "Running")) == (True, True)
    until(lambda: "CrdOutdated" in reasons(user), "the Event")
    definitions(kind)
    status = own.wait("early")
    assert (status["phase"], len(status[field]), outdated(status), len(nodes.jobs)) == ("Passed", count, [], 1)


def test_a_status_that_0_2_0_spilled_into_a_configmap_comes_back_whole(user, operator, cluster):
    whole = user.run("early")
    operator.kill()
    packed = base64.b64encode(gzip.compress(json.dumps({"runs": whole["runs"]}).encode())).decode()
    body = cluster.api.get(user.path("early"))
    owner = {"apiVersion": body["apiVersion"], "kind": body["kind"], "name": "early", "uid": body["metadata"]["uid"]}
    metadata = {"name": "spilled", "labels": {"ncclbench.dev/benchmark-uid": owner["uid"]}, "ownerReferences": [owner]}
    configmaps = f"/api/v1/namespaces/{user.namespace}/configmaps"
    cluster.api.request("POST", configmaps, {"metadata": metadata, "binaryData": {"part.gz": packed}})
    flag = whole["conditions"][0] | {"type": "CrdOutdated", "status": "True"}
    reference = whole["logRef"] | {"configMaps": ["spilled"]}
    spilled = {"runs": None, "detailsRef": reference, "conditions": [*whole["conditions"], flag]}
    cluster.api.request("PATCH", f"{user.path('early')}/status", {"status": spilled})
    assert json.loads(user.cli("report", "early", "-n", user.namespace, "-o", "json").stdout)["runs"] == whole["runs"]
    operator.start()
    assert until(lambda: not outdated(now := user.status("early")) and now, "the status to be whole") == whole


def test_a_schedule_keeps_its_run_until_the_crd_can_hold_it(user, definitions):
    definitions("NcclSchedule", lambda _, status: status.pop("history"))
    schedules = replace(user, kind="NcclSchedule")
    schedules.apply("early", schedule=RARELY, benchmarkTemplate={}, historyLimit=0)
    schedules.annotate("early", "ncclbench.dev/trigger", "now")
    until(lambda: outdated(schedules.status("early")), "the condition")
    assert user.status(schedules.status("early")["active"]["name"])["phase"] == "Passed"
    definitions("NcclSchedule")
    (entry,) = until(lambda: schedules.status("early").get("history"), "the history")
    assert (entry["phase"], outdated(schedules.status("early"))) == ("Passed", [])
