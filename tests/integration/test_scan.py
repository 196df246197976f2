import json
from collections import Counter
from dataclasses import replace

import pytest

from ncclbench.api.names import BAD_NODE
from testbed import simulated_logs
from testbed.shell import until
from testbed.simulated_nodes import Play


@pytest.fixture
def scans(user, nodes):
    """Of six nodes."""
    for index in range(2, 6):
        nodes.add(f"n{index}")
    return replace(user, kind="NcclScan")


def outcomes(status):
    return {node["name"]: node.get("reason") for node in status["nodes"] if node["outcome"] != "good"}


def crash(job):
    text = "#ncclbench run index=0\nlibc: error while loading shared libraries: x\n#ncclbench exit status=127\n"
    return Play(simulated_logs.opening(job) + text + "#ncclbench end reason=Completed\n", 1)


def hold_gpus(cluster, namespace, node):
    container = {"name": "c", "image": "x", "resources": {"limits": {"nvidia.com/gpu": 1}}}
    pod = {
        "metadata": {"name": f"on-{node}", "labels": {"a": "b"}},
        "spec": {"nodeName": node, "containers": [container], "terminationGracePeriodSeconds": 0},
    }
    cluster.api.request("POST", f"/api/v1/namespaces/{namespace}/pods", pod)


def test_the_command_names_the_bad_nodes_and_keeps_their_evidence(scans, user, nodes, cluster):
    nodes.speeds["n3"] = 380
    nodes.add("n6", devices={"nvidia.com/gpu": "7", "vpc.amazonaws.com/efa": "32"})
    ran = user.cli("scan", "-n", user.namespace, "--name", "all", "--final-run", "--on-bad-node", "taint")
    status = scans.status("all")
    assert (ran.returncode, outcomes(status)) == (1, {"n3": "BelowPeers", "n6": "MissingDevices"})
    assert ("Round 1" in ran.stderr, "BelowPeers" in ran.stdout, "ActionNotAllowed" in ran.stdout) == (True,) * 3
    on_many = [job.nodes for job in nodes.jobs if job.nodes[2:]]
    assert ("n3" in on_many[0], on_many[1:]) == (True, [["n0", "n1", "n2", "n4", "n5"]])  # its retests, the final run
    assert {test["benchmark"] for test in status["badNodes"][0]["tests"]} < set(status["kept"])
    until(
        lambda: {each["metadata"]["name"] for each in cluster.api.items(user.path())} == set(status["kept"]), "clean-up"
    )
    assert "BadNode" in cluster.kubectl("describe", "node", "n3")
    assert BAD_NODE not in json.dumps(cluster.api.get("/api/v1/nodes/n3"))


def test_a_restart_repeats_no_test(scans, nodes, operator):
    nodes.speeds["n0"] = 100
    scans.apply("again", maxParallel=1)
    for count in (1, 3, 5):
        until(lambda count=count: len(nodes.jobs) >= count, "a test", interval=0.01)
        operator.kill()
        operator.start()
    status = scans.wait("again")
    assert outcomes(status) == {"n0": "LowBandwidth"}
    rail_checks = 2
    assert list(Counter(job.name for job in nodes.jobs).values()) == [1] * (status["progress"]["tests"] + rail_checks)


def test_an_error_stops_the_scan_only_where_all_share_it(scans, nodes):
    nodes.usual_play = crash
    status = scans.run("broken")
    assert (status["phase"], status["reason"], status["counts"]["inconclusive"], len(nodes.jobs)) == (
        "Error",
        "LibraryMissing",
        6,
        3,
    )
    nodes.usual_play = lambda job: (crash if "n4" in job.nodes else nodes.healthy)(job)
    assert outcomes(scans.run("one")) == {"n4": "LibraryMissing"}


def test_nodes_that_are_taken_away_are_untested_and_their_partners_are_not(scans, nodes, cluster):
    def meanwhile(job):
        nodes.usual_play = nodes.healthy
        cluster.api.request("DELETE", "/api/v1/nodes/n2")
        hold_gpus(cluster, scans.namespace, "n5")
        return nodes.healthy(job)

    nodes.add("n6", unschedulable=True)
    nodes.usual_play = meanwhile
    status = scans.run("shared", maxParallel=1, maxUntested=3)
    assert (status["phase"], outcomes(status)) == ("Passed", {"n2": "Gone", "n5": "Busy", "n6": "Cordoned"})
    status = scans.run("repair", includeCordoned=True, maxUntested=0)
    assert (status["reason"], outcomes(status)) == ("TooManyUntested", {"n5": "Busy"})
    cluster.kubectl("delete", "pod", "on-n5", "-n", scans.namespace)


def test_a_second_scan_waits_and_a_deadline_ends_one(scans, nodes):
    nodes.usual_play = nodes.endless
    scans.apply("first", timeout="4s")
    until(lambda: len(nodes.jobs) == 3, "the tests")
    nodes.usual_play = nodes.healthy
    scans.apply("second")
    assert scans.wait("second", "WaitingForScan")["phase"] == "Pending"
    assert (scans.wait("first")["reason"], scans.wait("second")["counts"]["good"]) == ("Timeout", 6)
    assert "matches 1 GPU node," in scans.run("few", nodeSelector={"kubernetes.io/hostname": "n0"})["message"]


def test_marks_are_capped_and_only_ours_are_removed(scans, nodes, operator, cluster):
    def marks():
        found = {each["metadata"]["name"]: each for each in cluster.api.items("/api/v1/nodes")}
        return [
            (
                found[name]["metadata"]["labels"].get(BAD_NODE),
                [taint["key"] for taint in found[name]["spec"].get("taints", ())],
            )
            for name in ("n0", "n1")
        ]

    operator.reinstall({"nodeActions": {"allow": "Taint", "maxTainted": 1}})
    cluster.kubectl("taint", "node", "n0", "theirs:PreferNoSchedule")
    nodes.speeds.update(n0=100, n1=100)
    assert scans.run("mark", onBadNode="Taint")["findings"][-1]["code"] == "TaintCapReached"
    assert marks() == [("LowBandwidth", ["theirs", BAD_NODE]), ("LowBandwidth", [])]
    nodes.speeds.update(n0=485, n1=485)
    status = scans.run("on-cpus", onBadNode="Taint", template={"spec": {"platform": "cpu"}})
    assert (status["phase"], status["findings"][-1]["code"], marks()[1][0]) == ("Passed", "MarkKept", "LowBandwidth")
    cluster.kubectl("cordon", "n0")
    assert scans.cli("scan", "-n", scans.namespace, "--node", "n0").returncode == 0
    cluster.kubectl("uncordon", "n0")
    assert marks() == [(None, ["theirs"]), ("LowBandwidth", [])]
    assert json.loads(scans.cli("scan", "-n", scans.namespace, "--marked", "-o", "json").stdout)["counts"]["total"] == 1
    assert marks() == [(None, ["theirs"]), (None, [])]
    assert "NodeCleared" in cluster.kubectl("describe", "node", "n0")


def test_a_scan_whose_benchmarks_are_refused_says_so(scans):
    status = scans.run("refused", template={"metadata": {"labels": {"not valid": "x"}}})
    assert (status["phase"], status["reason"]) == ("Error", "BenchmarkRefused")


def test_a_benchmarks_nodes_are_scanned_with_partners_from_the_rest(scans, user, nodes):
    nodes.speeds["n1"] = 100
    user.run("slow", placement={"nodeNames": ["n0", "n1"]}, env={"NCCL_BUFFSIZE": 1, "HF_TOKEN": "not-for-reports"})
    shown = user.cli("scan", "-n", user.namespace, "--from", "slow", "-o", "json").stdout
    report = user.cli("report", "-n", user.namespace, "slow", "-o", "json").stdout
    assert ("HF_TOKEN" in report, "not-for-reports" in shown + report) == (True, False)
    assert "HF_TOKEN=not-for-reports" in nodes.jobs[-1].script
    status = json.loads(shown)
    assert (outcomes(status), status["counts"]["total"]) == ({"n1": "LowBandwidth"}, 2)
    assert "NCCL_BUFFSIZE=1" in nodes.jobs[-1].script
    assert [each["code"] for each in scans.run("typo", targets={"nodeNames": ["n9"]})["findings"]] == ["TargetNotFound"]


def test_a_node_that_dies_fails_its_scan_and_blocks_no_later_one(scans, user, nodes, cluster):
    nodes.usual_play = lambda job: (nodes.endless if "n0" in job.nodes else nodes.healthy)(job)
    scans.apply("dying")
    until(lambda: any("n0" in job.nodes for job in nodes.jobs), "its test")
    (pod,) = [each["metadata"]["name"] for each in user.objects("pods") if each["spec"].get("nodeName") == "n0"]
    path = f"/api/v1/namespaces/{user.namespace}/pods/{pod}"
    nodes.dead.add("n0")
    cluster.api.request(
        "PATCH", "/api/v1/nodes/n0/status", {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}
    )
    cluster.api.request("DELETE", path)
    status = scans.wait("dying")
    assert (status["phase"], outcomes(status), len(status["kept"])) == ("Failed", {"n0": "NodeLost"}, 1)
    assert outcomes(scans.run("next", 30)) == {"n0": "NotReady"}
    cluster.api.request("DELETE", path, gracePeriodSeconds="0")
    nodes.dead.clear()


def test_a_spec_cannot_set_our_labels_and_the_cap_holds_a_scan(scans, user, nodes, operator):
    forged = user.run("forged", podMetadata={"labels": {"ncclbench.dev/scan-uid": "x"}})
    assert (forged["reason"], user.objects("jobs")) == ("MetadataNotAllowed", [])
    operator.reinstall({"maxNodesPerBenchmark": 2})
    nodes.usual_play = nodes.endless
    scans.run("capped", timeout="6s")
    assert len(nodes.jobs) == 1
