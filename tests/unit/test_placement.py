"""Where the workers may go, and what is said where they do not fit."""

import json

import pytest

from ncclbench.api.resource import ObjectMeta
from ncclbench.backends import BACKENDS
from ncclbench.launch import keys
from ncclbench.platforms.cluster_state import ClusterState, Holder
from ncclbench.render import quota
from ncclbench.render.identity import Identity
from tests.specs import node, plan, refusal, rendered, worker

ZONE, RACK = "topology.kubernetes.io/zone", "nvidia.com/gpu.clique"
LIVE = ClusterState(is_live=True)
TRAINING = [Holder("team/train", 8)]


def zones(**sizes):
    return [node(f"{zone}{index}", labels={ZONE: zone}) for zone, size in sizes.items() for index in range(size)]


def terms(pod):
    affinity = pod["affinity"].get("nodeAffinity", {})
    return affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {}).get("nodeSelectorTerms")


@pytest.mark.parametrize(
    ("nodes", "busy", "chosen"),
    [
        (zones(a=2, b=4), [], ["b"]),
        (zones(a=3, b=4, c=1), [], ["a", "b"]),
        (zones(a=3, b=4), ["b0", "b1"], ["a"]),
        (zones(a=3, b=4), [], None),
        (zones(a=2, b=3), ["b0"], ["b"]),
        ([*zones(a=2, b=3), node("down", ready=False)], [], ["b"]),
    ],
)
def test_workers_are_kept_to_the_zones_with_room(nodes, busy, chosen):
    pod = worker(nodes_seen=nodes, nodes=3, state=ClusterState(True, dict.fromkeys(busy, TRAINING)))
    assert terms(pod) == (chosen and [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": chosen}]}])


def test_a_rack_with_a_node_out_is_avoided():
    devices = {"nvidia.com/gpu": 4, "rdma/ib": 64}
    labels = {"node.coreweave.cloud/type": "gb200-4x", "kubernetes.io/arch": "arm64"}
    nodes = [
        node(f"{rack}{index}", None, labels | {RACK: rack}, devices, cordoned=(rack, index) == ("x", 0))
        for rack in "xy"
        for index in range(18)
    ]
    assert plan(nodes, nodes=18).domains == ["y"]


@pytest.mark.parametrize(
    ("others", "placement", "words"),
    [
        ([], {}, "the cluster has only 2 nodes"),
        ([node("c", cordoned=True)], {}, "c is cordoned"),
        ([node("c", ready=False)], {}, "c is not Ready"),
        ([node("c", taints=({"key": "team", "effect": "NoSchedule"},))], {}, "c is tainted team"),
        ([node("c", devices={"nvidia.com/gpu": 7, "vpc.amazonaws.com/efa": 32})], {}, "c is short of nvidia.com/gpu"),
        ([node("c", labels={ZONE: "b"})], {}, f"No {ZONE} has 3 nodes that can take a worker (a has 2, b has 1)"),
        ([node("c", labels={ZONE: "b"})], {"nodeSelector": {ZONE: "a"}}, f"c lacks the label {ZONE}=a"),
        ([node("busy")], {}, "pod team/train holds busy"),
    ],
)
def test_a_wait_names_its_cause(others, placement, words):
    made = plan([*zones(a=2), *others], nodes=3, placement=placement)
    assert words in made.room({"busy": TRAINING}).shortfall().sentence


def test_a_node_with_enough_gpus_left_is_free():
    assert plan(zones(a=2), gpusPerNode=4).room({"a0": [Holder("team/small", 4)]}).shortfall() is None


def test_a_mistyped_name_or_label_is_called_that():
    nodes = [node(f"gpu-node-{index}", labels={"pool": "training"}) for index in (11, 12, 35)]
    named = refusal(nodes_seen=nodes, placement={"nodeNames": ["gpu-node-11", "gpu-nod-35"]})
    assert "there is no node named gpu-nod-35 (did you mean gpu-node-35?)" in str(named)
    labelled = refusal(nodes_seen=nodes, placement={"nodeSelector": {"pool": "traning"}})
    assert "no node has the label pool=traning (did you mean pool=training?)" in str(labelled)
    spare = plan(nodes, nodes=2, placement={"nodeNames": ["gpu-node-11", "gpu-node-12", "gone"]})
    assert [each.code for each in spare.warnings] == ["UnknownNode"]


def test_a_quota_is_named_with_its_room():
    limit = {"metadata": {"name": "gpus"}, "spec": {"hard": {"requests.nvidia.com/gpu": "24"}}}
    made, used = plan(zones(a=3), nodes=3), {"status": {"used": {"requests.nvidia.com/gpu": "8"}}}
    assert "ResourceQuota gpus has room for 2 of 3 workers" in quota.shortfall(made, [limit | used]).sentence
    assert quota.shortfall(made, [limit | used], placed=1) is None


@pytest.mark.parametrize(("spare", "state", "most_bytes"), [(4, LIVE, 20_000), (5000, LIVE, 70_000)])
def test_thousands_of_names_keep_a_pod_small(spare, state, most_bytes):
    nodes = zones(a=4096 + spare)
    placement = {"nodeNames": [each.name for each in nodes[:4096]]}
    pod = worker(nodes_seen=nodes, state=state, placement=placement)
    assert len(json.dumps(pod)) < most_bytes
    ((expression,),) = (term["matchExpressions"] for term in terms(pod))
    listed = nodes[:4096] if expression["operator"] == "In" else nodes[4096:]
    assert set(expression["values"]) == {each.name for each in listed}


def test_names_are_not_trusted_to_be_hostnames():
    nodes = [node(f"n{index}", labels={"kubernetes.io/hostname": "localhost"}) for index in range(101)]
    pod = worker(nodes_seen=nodes, placement={"nodeNames": [each.name for each in nodes[:100]]})
    assert [term["matchFields"][0]["values"] for term in terms(pod)] == [[f"n{index}"] for index in range(100)]


def test_a_pool_at_zero_asks_for_nothing_that_an_autoscaler_cannot_foresee():
    (job,) = rendered(machine="p5.48xlarge", state=LIVE)
    assert ("hugepages" in json.dumps(job), job["spec"]["launcherCreationPolicy"]) == (False, "WaitForWorkersReady")
    assert "hugepages-2Mi" in json.dumps(rendered(machine="p5.48xlarge"))
    assert plan(machine="p6e-gb200.36xlarge", state=LIVE).placement.topology_key == ZONE


def test_the_built_in_job_is_a_gang_under_volcano_and_warns_elsewhere():
    policy = {"schedulingPolicy": {"queue": "q"}}
    job = rendered("job", platform="cpu", nodes=3, placement=policy | {"schedulerName": "volcano"})[-1]
    assert job["metadata"]["annotations"]["scheduling.volcano.sh/group-min-member"] == "3"
    made = plan(platform="cpu", placement=policy)
    warnings = BACKENDS["job"].render(made, Identity(ObjectMeta(name="a")), keys.generate).warnings
    assert [each.code for each in warnings] == ["NoGangScheduling"]
