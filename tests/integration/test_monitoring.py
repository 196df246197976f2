import json
import re
from dataclasses import replace

import yaml

from ncclbench.controllers.process.metrics import MAX_RESOURCES, Results
from ncclbench.controllers.process.queue import Key
from testbed.cluster import CHART
from testbed.guarded import GATE, GATE_KEY
from testbed.shell import until


def test_the_metrics_hold_all_that_is_queried(user, operator, nodes):
    operator.reinstall({"nodeActions": {"allow": "Taint"}})
    schedules = replace(user, kind="NcclSchedule")
    user.run("one")
    nodes.add("lacking", devices={"nvidia.com/gpu": "7", "vpc.amazonaws.com/efa": "32"})
    schedules.apply("scans", schedule="0 0 29 2 *", scanTemplate={})
    schedules.trigger("scans")
    until(lambda: "ncclbench_bad_nodes{" in operator.metrics(), "the metrics")
    nodes.add("new", taints=[GATE])
    replace(user, kind="NcclGuard").apply("g", startupTaint={"key": GATE_KEY}, suspend=True)
    until(lambda: "ncclbench_gated_since_timestamp_seconds{" in operator.metrics(), "the guard's metrics")
    queried = {
        name for path in (CHART / "monitoring").iterdir() for name in re.findall(r"ncclbench_\w+", path.read_text())
    }
    assert set() < queried <= set(re.findall(r"(?m)^ncclbench_\w+", operator.metrics()))


def test_the_series_are_bounded():
    results = Results()
    for index in range(1000):
        body = {"kind": "NcclBenchmark", "metadata": {"creationTimestamp": f"{index:04}"}, "status": {"phase": "Error"}}
        results.update(Key("NcclBenchmark", "a", str(index)), body)
    names = {int(sample.labels["name"]) for family in results.collect() for sample in family.samples}
    assert names == set(range(1000 - MAX_RESOURCES, 1000))


def test_the_chart_offers_a_monitor_rules_and_a_dashboard(cluster):
    values = {"metrics": {"serviceMonitor": True, "alertRules": True, "dashboard": True, "labels": {"release": "p"}}}
    made = {
        each["kind"]: each
        for each in yaml.safe_load_all(
            cluster.helm("template", CHART, "-f", "-", "-s", "templates/metrics.yaml", stdin=json.dumps(values))
        )
    }
    assert (
        made["ServiceMonitor"]["spec"]["selector"]["matchLabels"].items()
        <= made["Service"]["metadata"]["labels"].items()
    )
    assert (made["PrometheusRule"]["metadata"]["labels"]["release"], len(made["PrometheusRule"]["spec"]["groups"])) == (
        "p",
        1,
    )
    assert json.loads(made["ConfigMap"]["data"]["ncclbench.json"])["panels"]
