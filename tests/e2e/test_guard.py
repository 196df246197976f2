"""A guard on real kubelets. Each node advertises one `example.com/card`, which a test and work both want."""

import time
from dataclasses import replace

from testbed import guarded, images
from testbed.guarded import GATE, GATE_KEY, MARK
from testbed.rails import SCAN
from testbed.shell import until

NODES, MEGABITS = 4, 40
VALUES = {"nodeActions": {"allow": "Taint"}}
CARD = {"example.com/card": "1"}
TEST = {
    "platform": "cpu",
    "hardware": {"networkGbits": 0.04},
    "sizes": {"min": "512K", "max": "512K"},
    "iterations": 3,
    "resources": {"limits": CARD},
}


def test_nodes_join_fail_are_repaired_and_give_way_to_work(user, cluster):
    guards = replace(user, kind="NcclGuard")

    def state(name):
        node = guarded.node(cluster, name)
        return guarded.health(node).get("status"), guarded.taints(node)

    def join(name):
        cluster.nodes[name].register_anew([GATE])
        until(lambda: guarded.node(cluster, name), name)
        cluster.advertise(name, {}, CARD)

    for name in cluster.nodes:
        cluster.advertise(name, {}, CARD)
    guards.apply("g", startupTaint={"key": GATE_KEY}, scanTemplate={"spec": {"template": {"spec": TEST}} | SCAN})
    until(lambda: guards.status("g").get("coveragePercent") == 100, "the first proofs", 200)

    cluster.nodes["node4"].leave(cluster.api)
    join("node4")
    until(lambda: state("node4") == ("True", set()), "the release", 200)

    with cluster.throttled("node4", 20):
        cluster.nodes["node4"].leave(cluster.api)
        join("node4")
        until(lambda: state("node4") == ("False", {MARK}), "the mark", 600)
    print(user.cli("nodes").stdout)

    cluster.nodes["node4"].reboot()
    until(lambda: state("node4") == ("True", set()), "the repair", 300)

    guards.change("g", retestAfter="1s", scanTemplate={"spec": {"template": {"spec": {"iterations": 1000}}}})
    until(
        lambda: [each for each in cluster.api.items(user.path()) if each["status"].get("phase") == "Running"], "a test"
    )
    until(lambda: "node3" in user.held_nodes(), "a test of node3")
    pods, start = f"/api/v1/namespaces/{user.namespace}/pods", time.monotonic()
    cluster.api.request("POST", pods, guarded.work("train", "node3", CARD, images.sandbox().name))
    until(lambda: cluster.api.get(f"{pods}/train")["status"]["phase"] == "Running", "the work")
    print(f"The work ran after {time.monotonic() - start:.1f} s.")
    until(
        lambda: "WorkerEvicted" in [each["status"].get("reason") for each in cluster.api.items(user.path())], "the end"
    )
    # With so short a retestAfter, a pass may have expired.
    reasons = {guarded.health(guarded.node(cluster, name))["reason"] for name in cluster.nodes}
    assert ([state(name)[1] for name in cluster.nodes], reasons - {"Completed", "PassExpired"}) == ([set()] * 4, set())
    cluster.api.request("DELETE", f"{pods}/train")
