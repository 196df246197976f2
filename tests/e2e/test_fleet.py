"""Verdicts, scans and schedules on six real nodes. The links are slow, so that two cores can keep three pairs full."""

import json
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from testbed import network, tools
from testbed.benchmarks import resource
from testbed.cluster import CHART, OPERATOR_NAMESPACE
from testbed.rails import SCAN
from testbed.shell import background, run, until

NODES, MEGABITS = 6, 40
VALUES = {"nodeActions": {"allow": "Taint"}}
TEST = {"platform": "cpu", "hardware": {"networkGbits": 0.04}, "sizes": {"min": "512K", "max": "1M"}, "iterations": 3}
PAIR = TEST | {"placement": {"nodeNames": ["node1", "node2"]}}
PROMETHEUS = "http://127.0.0.1:9090"


def test_a_stated_link_rate_tells_a_throttled_node_from_a_healthy_one(user, cluster):
    healthy = user.run("healthy", **PAIR)
    with cluster.throttled("node2", 20):
        slow = user.run("slow", **PAIR)
    print("Percent of expected:", healthy["percentOfExpected"], slow["percentOfExpected"])
    assert (healthy["phase"], healthy["bandwidthJudged"]) == ("Passed", True)
    assert (slow["phase"], slow["reason"]) == ("Failed", "LowBandwidth")


@pytest.mark.long
def test_a_scan_names_the_throttled_node_and_one_command_clears_it_after_its_repair(user, cluster):
    scans = replace(user, kind="NcclScan")
    with cluster.throttled("node4", 20):
        status = scans.run("throttled", 400, template={"spec": TEST}, onBadNode="Taint", **SCAN)
    print(user.cli("report", "scan/throttled", "-n", user.namespace).stdout)
    assert ([node["name"] for node in status["badNodes"]], status["counts"]["good"]) == (["node4"], 5)
    assert "ncclbench.dev/bad" in cluster.kubectl("get", "node", "node4", "-o", "jsonpath={.spec.taints}")
    again = json.dumps(resource("repaired", {"template": {"spec": TEST}} | SCAN, "NcclScan"))
    assert user.cli("scan", "-n", user.namespace, "--node", "node4", "-f", "-", stdin=again).returncode == 0
    assert "ncclbench.dev/bad" not in cluster.kubectl("get", "node", "node4", "-o", "json")


@pytest.mark.long
def test_a_node_that_is_throttled_on_and_off_is_not_passed(user, cluster):
    scans = replace(user, kind="NcclScan")
    scans.apply("flapping", template={"spec": TEST}, targets={"nodeNames": ["node4"]}, minPasses=2, **SCAN)
    its_tests = set()

    def flap():
        for each in cluster.api.items(user.path()):
            if "node4" in each["spec"]["placement"]["nodeNames"] and each["metadata"]["name"] not in its_tests:
                its_tests.add(each["metadata"]["name"])
                network.shape(cluster.nodes["node4"].network, MEGABITS if len(its_tests) % 2 else 20)
        return len(its_tests) > 6 or "finishedAt" in scans.status("flapping")

    with cluster.throttled("node4", MEGABITS):
        until(flap, "six tests of the node", 400)
    scans.change("flapping", cancel=True)  # a conviction would take some twenty
    status = scans.wait("flapping")
    assert (status["phase"], status["reason"], status["findings"][0]["nodes"][-1]) == (
        "Failed",
        "Intermittent",
        "node4",
    )
    assert len(its_tests) > 6


@contextmanager
def prometheus(cluster):
    """In the hub's network namespace, which reaches the operator's pod."""
    (pod,) = cluster.api.items(f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods")
    scrape = {"job_name": "ncclbench", "static_configs": [{"targets": [f"{pod['status']['podIP']}:8080"]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}
    (cluster.state / "prometheus.json").write_text(json.dumps(config))
    programs = tools.conda("prometheus")
    flags = ["--config.file=prometheus.json", "--web.listen-address=127.0.0.1:9090"]
    with background(
        [*cluster.hub.enter, programs / "prometheus", *flags], cluster.state / "prom.log", cwd=cluster.state
    ):
        promtool = [*cluster.hub.enter, tools.promtool(), "query", "instant", "-o", "json", PROMETHEUS]
        yield lambda query: [float(each["value"][1]) for each in json.loads(run(*promtool, query))]


def test_a_schedule_notices_a_throttled_link_and_prometheus_sees_it(user, cluster):
    schedules, busbw = replace(user, kind="NcclSchedule"), 'ncclbench_busbw_bytes_per_second{name="watch"}'
    with prometheus(cluster) as query:
        schedules.apply("watch", schedule="* * * * *", benchmarkTemplate={"spec": PAIR})
        until(lambda: "history" in schedules.status("watch"), "the first run", 180)
        with cluster.throttled("node2", 20):
            (before,) = until(lambda: query(busbw), "a scrape")
            until(lambda: "regression" in schedules.status("watch"), "the next run", 180)
        schedules.change("watch", suspend=True)
        print(schedules.status("watch")["regression"])
        assert len(schedules.status("watch")["history"]) == 2
        until(lambda: query("ncclbench_regressed") == [1], "a scrape")
        assert query(busbw)[0] < 0.7 * before
        replace(user, kind="NcclScan").run("empty", nodeSelector={"no": "such"})
        replace(user, kind="NcclGuard").apply("idle", suspend=True, scanTemplate={"spec": {"template": {"spec": TEST}}})
        (pod,) = cluster.api.items(f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods")
        path = f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{pod['metadata']['name']}:8080/proxy/metrics"
        run(tools.promtool(), "check", "metrics", input=cluster.kubectl("get", "--raw", path))
        for panel in json.loads((CHART / "monitoring/dashboard.json").read_text())["panels"]:
            expression = panel["targets"][0]["expr"]
            until(lambda expression=expression: query(expression), expression, 20)


def test_each_alert_fires_when_it_should():
    assert "SUCCESS" in run(tools.promtool(), "test", "rules", Path(__file__).with_name("alerts_test.yaml"))
