"""Clusters with several zones and too little room, under the real scheduler."""

import pytest

from testbed.shell import until
from testbed.simulated_nodes import P5_LABELS

ZONE = "topology.kubernetes.io/zone"


def add_zone(nodes, zone, count):
    for index in range(count):
        nodes.add(f"{zone}{index}", P5_LABELS | {ZONE: zone})


def hold(user, name, node, limits=None):
    container = {"name": "c", "image": "x", "resources": {"limits": limits or {"nvidia.com/gpu": 8}}}
    pod = {"metadata": {"name": name, "labels": {"a": "b"}}, "spec": {"nodeName": node, "containers": [container]}}
    user.cluster.api.request("POST", f"/api/v1/namespaces/{user.namespace}/pods", pod)


def release(user, name):
    user.cluster.api.request("DELETE", f"/api/v1/namespaces/{user.namespace}/pods/{name}", gracePeriodSeconds="0")


def tell_as_autoscaler(user, reason):
    def unplaced():
        return [
            pod["metadata"] for pod in user.objects("pods") if pod["status"].get("conditions", [{}])[0].get("reason")
        ]

    for pod in until(unplaced, "a pod with no node"):
        event = {
            "metadata": {"generateName": "autoscaler-"},
            "involvedObject": {"kind": "Pod", "namespace": user.namespace, "name": pod["name"], "uid": pod["uid"]},
            "source": {"component": "cluster-autoscaler"},
            "reason": reason,
            "message": "its own words",
        }
        user.cluster.api.request("POST", f"/api/v1/namespaces/{user.namespace}/events", event)


def test_the_small_zone_is_never_taken(user, nodes):
    add_zone(nodes, "b", 4)
    for index in range(6):
        assert user.run(f"run-{index}", 30, nodes=3)["phase"] == "Passed"
        until(lambda: not user.objects("pods"), "the pods to go")
    assert {node[0] for job in nodes.jobs for node in job.nodes} == {"b"}


def test_gpus_are_given_back_and_the_run_starts_in_the_zone_that_gets_room(user, nodes):
    add_zone(nodes, "b", 2)
    hold(user, "train", "b0")
    nodes.plays["patient"] = None
    user.cluster.kubectl("cordon", "n1")
    user.apply("patient", nodes=2)
    tell_as_autoscaler(user, "NotTriggerScaleUp")
    until(lambda: "It holds no GPU" in user.status("patient")["message"] and not user.held_nodes(), "the GPUs", 40)
    status = user.status("patient")
    assert (status["phase"], f"pod {user.namespace}/train holds b0" in status["message"]) == ("Pending", True)
    del nodes.plays["patient"]
    user.cluster.kubectl("uncordon", "n1")
    assert (user.wait("patient", seconds=40)["phase"], nodes.jobs[-1].nodes) == ("Passed", ["n0", "n1"])
    release(user, "train")


def test_an_autoscalers_promise_is_shown(user, nodes):
    user.apply("growing", nodes=3)
    tell_as_autoscaler(user, "TriggeredScaleUp")
    until(lambda: "is bringing nodes: its own words" in user.status("growing")["message"], "the promise", 30)
    assert user.held_nodes() == {"n0", "n1"}


# Each case has a name of its own, as the operator's list of nodes may be that of the test before.
@pytest.mark.parametrize(("name", "words"), [("absent", "no node named absent"), ("closed", "closed is cordoned")])
def test_named_nodes_that_cannot_all_serve_are_not_taken(user, nodes, name, words):
    if name == "closed":
        nodes.add(name, unschedulable=True)
    user.apply("named", placement={"nodeNames": ["n0", name]})
    user.wait("named", "NotEnoughNodes")
    until(lambda: words in user.status("named")["message"], words, 30)
    assert (user.status("named")["phase"], user.objects("jobs")) == ("Pending", [])
    if name == "closed":
        user.cluster.kubectl("uncordon", name)
    else:
        nodes.add(name)
    assert user.wait("named", seconds=30)["phase"] == "Passed"


def test_a_long_list_of_names_is_kept_to(user, nodes):
    add_zone(nodes, "a", 70)
    names = [f"a{index}" for index in range(66)]
    assert user.run("many", placement={"nodeNames": names}, sizes={"max": 8})["phase"] == "Passed"
    assert nodes.jobs[-1].nodes == sorted(names)


@pytest.mark.parametrize("zone_is_gone", [False, True])
def test_a_run_that_has_no_node_yet_moves_to_the_zone_that_gets_room(user, nodes, zone_is_gone):
    add_zone(nodes, "b", 2)
    for node in ("b0", "b1"):
        hold(user, f"on-{node}", node)
    user.cluster.kubectl("cordon", "n1")
    user.apply("pinned")
    user.wait("pinned", "NotEnoughGpus")
    if zone_is_gone:
        user.cluster.kubectl("delete", "node", "b0", "b1")
    user.cluster.kubectl("uncordon", "n1")
    assert (user.wait("pinned", seconds=60)["phase"], nodes.jobs[-1].nodes) == ("Passed", ["n0", "n1"])
    for node in ("b0", "b1"):
        release(user, f"on-{node}")


def test_a_node_with_free_gpus_and_no_cores_is_named(user, nodes):
    hold(user, "hog", "n1", {"cpu": 190})
    user.apply("starved")
    message = user.wait("starved", "Unschedulable", seconds=30)["message"]
    assert ("n1 has free GPUs" in message, "Insufficient cpu" in message) == (True, True)
    release(user, "hog")
