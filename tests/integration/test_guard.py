"""Guards, through a real API server and scheduler, on simulated nodes."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby

import pytest

from ncclbench.api.node_record import NodeResult
from ncclbench.node_health import condition, node_taints
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from testbed import guarded
from testbed.guarded import GATE, GATE_KEY, MARK
from testbed.shell import TestbedError, until
from testbed.simulated_nodes import P5_LABELS, Play

TAINT = {"nodeActions": {"allow": "Taint"}}


@pytest.fixture
def hook(tmp_path):
    """Refuses its first message."""
    posts = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503 if len(posts) == 1 else 200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "url").write_text(f"http://127.0.0.1:{server.server_port}/secret-token\n")
        yield posts
        server.shutdown()


@pytest.fixture
def guards(user, nodes, operator, hook, tmp_path):
    operator.reinstall(TAINT | {"clusterName": "<!channel>"}, f"--webhook-file={tmp_path}/url")
    for name in ("n2", "n3"):
        nodes.add(name)
    return replace(user, kind="NcclGuard")


def counts(guards, name="g"):
    return guards.status(name).get("counts", {})


def events(cluster, reason):
    found = cluster.api.items("/api/v1/events", fieldSelector=f"reason={reason},involvedObject.kind=Node")
    return {each["involvedObject"]["name"]: each["message"] for each in found}


def test_without_the_rights_a_guard_says_so(user, cluster):
    guards = replace(user, kind="NcclGuard")
    guards.apply("g")
    assert "nodeActions.allow" in guards.wait("g", "GuardNotAllowed")["message"]
    assert "ncclbench-idle" not in cluster.kubectl("get", "priorityclasses")


def test_a_fleet_is_proven_and_a_node_that_goes_bad_is_marked_and_cleared(user, guards, nodes, cluster, operator, hook):
    guards.apply("g", scanTemplate={"spec": {"confirmAfter": "1s"}})
    until(lambda: counts(guards).get("proven") == 4, "the proofs")
    assert (guards.status("g")["reason"], guards.status("g")["coveragePercent"]) == ("Guarding", 100)

    nodes.speeds["n1"] = 200
    nodes.reboot("n1")
    until(lambda: guarded.health(guarded.node(cluster, "n1")).get("status") == "False", "the condition", 240)
    assert MARK in guarded.taints(guarded.node(cluster, "n1"))
    until(lambda: 'ncclbench_bad_node_info{cause="LowBandwidth"' in operator.metrics(), "the metric")
    listed = {each["name"]: each for each in json.loads(user.cli("nodes", "-o", "json").stdout)}
    assert [(each["result"], each.get("reason")) for each in listed.values()][:2] == [
        ("good", None),
        ("bad", "LowBandwidth"),
    ]

    nodes.speeds["n1"] = 485
    nodes.reboot("n1")
    until(lambda: counts(guards) == {"total": 4, "proven": 4, "bad": 0, "due": 0, "gated": 0}, "the repair", 240)
    assert guarded.taints(guarded.node(cluster, "n1")) == set()
    assert "good inconclusive bad good" in user.cli("nodes").stdout
    until(lambda: hook[-1]["status"] == "True", "the last message")
    told = [re.match(r"&lt;!channel&gt;: Node n1 is (\w+)", post["text"])[1] for post in hook]
    assert [word for word, _ in groupby(told)] == ["unproven", "suspect", "faulty", "unproven", "healthy"]


def test_a_marks_evidence_and_its_message_outlive_the_guard_and_the_operator(guards, nodes, cluster, operator, hook):
    def told():
        return [post["key"] for post in hook[1:] if post.get("status") == "False"]

    nodes.speeds["n1"] = 200
    guards.apply("g")
    until(lambda: guarded.health(guarded.node(cluster, "n1")).get("status") == "False", "the condition", 240)
    scans = replace(guards, kind="NcclScan")
    name = re.search(r"NcclScan \S+/([\w-]+)", guarded.health(guarded.node(cluster, "n1"))["message"])[1]
    until(lambda: not cluster.api.get(scans.path(name))["metadata"].get("ownerReferences"), "the scan to be kept")
    cluster.api.request("DELETE", guards.path("g"))
    (key,) = set(until(told, "the message"))
    sent = len(told())
    operator.restart()
    until(lambda: len(told()) > sent, "the message again")
    assert (set(told()), scans.status(name)["badNodes"][0]["name"]) == ({key}, "n1")


def test_the_gate(guards, nodes, cluster):
    guards.apply("g", startupTaint={"key": GATE_KEY, "deadline": "20s", "onDeadline": "Hold"})
    other = {"key": "example.com/other", "effect": "PreferNoSchedule"}
    for name in ("late", "never"):
        nodes.add(name, devices={}, taints=[GATE, other])
    until(lambda: guarded.health(guarded.node(cluster, "late")).get("reason") == "NeverTested", "the condition")
    nodes.advertise("late")
    until(lambda: events(cluster, "NodeReleased").get("late"), "the release")
    assert guarded.taints(guarded.node(cluster, "late")) == {other["key"]}
    assert "is held. It was not tested, as it has just come up" in until(
        lambda: events(cluster, "GateDeadline").get("never"), "the deadline"
    )
    assert guarded.taints(guarded.node(cluster, "never")) == {GATE_KEY, other["key"]}
    guards.change("g", startupTaint={"onDeadline": "Release"})
    until(lambda: guarded.taints(guarded.node(cluster, "never")) == {other["key"]}, "the late release")


def test_opening_the_gate_cannot_undo_a_taint_that_came_meanwhile(nodes, cluster):
    nodes.add("new", taints=[GATE])
    stale = node_taints.without_taint(guarded.node(cluster, "new"), GATE_KEY)
    cluster.kubectl("taint", "node", "new", "example.com/other:NoSchedule")
    with pytest.raises(TestbedError, match="has been modified"):
        cluster.api.request("PATCH", "/api/v1/nodes/new", stale)


def test_a_bad_image_accuses_nobody_and_is_noticed(guards, nodes, cluster, hook):
    nodes.usual_play = lambda job: Play("mpirun: not found\n", 127)
    guards.apply("g", maxParallel=1, nodeSelector=P5_LABELS)
    guards.wait("g", "TestsKeepFailing")
    assert {guarded.health(guarded.node(cluster, name))["status"] for name in nodes.speeds} == {"Unknown"}
    until(lambda: [post for post in hook if post["event"] == "stalled"], "the message")


def test_work_preempts_a_test_and_two_guards_keep_apart(user, guards, nodes, cluster):
    nodes.usual_play = nodes.endless
    for name in ("g", "h"):
        guards.apply(name)
    until(lambda: len(nodes.jobs) == 2, "the tests")
    scans = cluster.api.items(replace(user, kind="NcclScan").path())
    assert len([name for each in scans for name in each["spec"]["template"]["spec"]["placement"]["nodeNames"]]) == 4
    (partner,) = next(set(job.nodes) - {"n0"} for job in nodes.jobs if "n0" in job.nodes)
    pods = f"/api/v1/namespaces/{user.namespace}/pods"
    cluster.api.request("POST", pods, guarded.work("train", "n0", {"nvidia.com/gpu": 8}))
    until(lambda: cluster.api.get(f"{pods}/train")["spec"].get("nodeName"), "the work")
    tests = (each for each in cluster.api.items(user.path()) if partner in each["spec"]["placement"]["nodeNames"])
    assert user.wait(next(tests)["metadata"]["name"])["reason"] == "WorkerEvicted"
    until(lambda: not any(pod["spec"].get("nodeName") == partner for pod in cluster.api.items(pods)), "the partner")
    assert not any(MARK in guarded.taints(guarded.node(cluster, name)) for name in nodes.speeds)
    cluster.api.request("DELETE", f"{pods}/train")


def test_a_refused_scan_is_told_apart_from_missing_rights(user, guards, cluster):
    cluster.kubectl("create", "quota", "q", "--hard=count/ncclscans.ncclbench.dev=0", "-n", user.namespace)
    guards.apply("gpu-nodes")
    assert "quota" in guards.wait("gpu-nodes", "RunRefused")["message"]


def test_a_record_cannot_land_on_another_node_of_the_same_name(nodes, cluster):
    def record_after_writing_on(node):
        result = NodeResult(time=datetime.now(UTC), outcome="bad", scan="a/b")
        with suppress(TestbedError):
            patch = condition.with_result(NodeHealth.of(node, result.time), result)
            cluster.api.request("PATCH", "/api/v1/nodes/n0/status", {"metadata": patch["metadata"]})
        return Node.of(guarded.node(cluster, "n0")).record

    present = Node.of(guarded.node(cluster, "n0"))
    assert record_after_writing_on(replace(present, uid="an-earlier-node")) is None
    assert '"a/b"' in record_after_writing_on(present)
