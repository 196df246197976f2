"""What planning takes from the cluster itself: GKE's plugin and networks, and Topograph's labels."""

import json

import pytest

from ncclbench.api.scan import ScanSpec
from ncclbench.platforms.cluster_state import ClusterState
from ncclbench.platforms.nodes import DeviceSource
from ncclbench.platforms.settings import Settings
from ncclbench.scan.selection import node_selection, pair_spec
from tests.specs import NOW, SETTINGS, node, plan, refusal, rendered, script, worker

GPUS = {"nvidia.com/gpu": 8}
MEGA = [node(name, "a3-megagpu-8g", devices=GPUS) for name in "ab"]


def tags(**given):
    pod = worker(nodes_seen=MEGA, **given)
    return tuple(pod[kind][0]["image"].rpartition(":")[2] for kind in ("containers", "initContainers"))


@pytest.mark.parametrize(
    ("installed", "expected"),
    [
        (None, ("v1.0.17", "v1.0.23")),
        ("v1.0.15", ("v1.0.15", "v1.0.21")),
        ("v1.0.9", ("v1.0.9", "v1.0.15")),
        ("v1.0.13", ("v1.0.12", "v1.0.18")),
        ("v1.2.0", ("v1.0.17", "v1.0.23")),
    ],
)
def test_the_image_and_the_sidecar_follow_the_installed_plugin(installed, expected):
    versions = {"a": installed, "b": installed} if installed else {}
    assert tags(state=ClusterState(plugin_versions=versions | {"elsewhere": "v1.0.6"})) == expected


def test_an_admins_release_and_image_beat_the_installers():
    state = ClusterState(plugin_versions={"a": "v1.0.17"})
    pinned = {"hostPlugin": {"version": "v1.0.16"}}
    assert tags(state=state, settings=Settings.of({"platforms": {"gke-tcpxo": pinned}})) == ("v1.0.16", "v1.0.22")
    own = Settings.of({"platforms": {"gke-tcpxo": pinned | {"image": "own.example/tests:7"}}})
    assert tags(state=state, settings=own) == ("7", "v1.0.22")


def test_on_a3_mega_no_check_or_scan_sets_the_algorithm():
    text = script(nodes_seen=MEGA, checks=["network", "rails", "nvlink"])
    checks = [line for line in text.splitlines() if line.lstrip().startswith(("check '", "check_each '"))]
    assert (len(checks), "NCCL_ALGO=" in text) == (10, False)
    assert all("/all_gather_perf " in line for line in checks)
    pair = pair_spec.benchmark_for(ScanSpec(), MEGA, SETTINGS, final=False)
    assert (pair.env, pair.collectives) == (None, ["all_gather", "all_reduce"])


def test_a_sweep_of_what_the_plugin_insists_on_is_refused():
    assert refusal(nodes_seen=MEGA, sweep={"env": {"NCCL_BUFFSIZE": [1 << 22]}}).reason == "NothingToSweep"


@pytest.mark.parametrize(
    ("machine", "advertised", "attached"),
    [
        ("a3-highgpu-8g", [], ["vpc1", "vpc2", "vpc3", "vpc4"]),
        ("a3-highgpu-8g", ["default", "n-10", "n-7", "n-8", "n-9"], ["n-7", "n-8", "n-9", "n-10"]),
        ("a3-highgpu-8g", ["red", "blue", "green", "pink"], ["blue", "green", "pink", "red"]),
        ("a3-highgpu-8g", ["n-1", "n-2"], ["vpc1", "vpc2", "vpc3", "vpc4"]),
        ("a3-ultragpu-8g", ["gvnic-1", *(f"my-rdma-{n}" for n in range(8))], [f"my-rdma-{n}" for n in range(8)]),
    ],
)
def test_gkes_networks_are_named_as_the_nodes_name_them(machine, advertised, attached):
    networks = {f"networking.gke.io.networks/{name}{end}": 1 for name in advertised for end in ("", ".IP")}
    job = rendered("job", nodes_seen=[node(name, machine, devices=GPUS | networks) for name in "ab"])[-1]
    interfaces = json.loads(job["spec"]["template"]["metadata"]["annotations"]["networking.gke.io/interfaces"])
    assert [each["network"] for each in interfaces] == ["default", *attached]


@pytest.mark.parametrize(
    ("leaf", "spine"),
    [
        ("fabric.topograph.run/tier-0", "fabric.topograph.run/tier-1"),
        ("network.topology.nvidia.com/leaf", "network.topology.nvidia.com/spine"),
    ],
)
def test_topographs_labels_give_a_scan_its_domains(leaf, spine):
    devices = GPUS | {"rdma/ib": 63}
    nodes = [node(f"n{index}", None, {leaf: f"leaf{index // 4}", spine: "one"}, devices) for index in range(8)]
    assert plan(nodes).preferred_levels[-2:] == [spine, leaf]
    members = node_selection.members(ScanSpec(), nodes, set(), Settings(allow_privileged_platforms=["*"]), NOW)
    assert [member.domain for member in members] == ["leaf0"] * 4 + ["leaf1"] * 4


def test_topographs_accelerator_domain_keeps_a_run_in_one_rack():
    label = "accelerator.topograph.run/domain"
    devices = {"nvidia.com/gpu": 4, "vpc.amazonaws.com/efa": 4}
    nodes = [node(name, "p6e-gb200.36xlarge", {label: "rack"}, devices) for name in "ab"]
    assert plan(nodes).placement.topology_key == label


def test_no_claim_asks_for_more_than_the_32_devices_that_it_can_hold():
    claimed = {"nvidia.com/gpu": DeviceSource("gpu.nvidia.com"), "vpc.amazonaws.com/efa": DeviceSource("net")}
    objects = rendered("job", nodes_seen=[node(name, claimed=claimed) for name in "ab"])
    counts = {
        each["metadata"]["name"]: sum(one["exactly"]["count"] for one in each["spec"]["spec"]["devices"]["requests"])
        for each in objects
        if each["kind"] == "ResourceClaimTemplate"
    }
    used = [each["resourceClaimTemplateName"] for each in objects[-1]["spec"]["template"]["spec"]["resourceClaims"]]
    assert (sorted(counts.values()), used) == ([8, 32], list(counts))


def test_a_tainted_node_without_its_gpus_is_told_what_to_tolerate():
    taint = {"key": "ncclbench.dev/bad", "value": "SlowRail", "effect": "NoSchedule"}
    nodes = [node("a"), node("b"), node("repaired", devices={}, taints=(taint,)), node("other", devices={})]
    details = {each.name: each.detail for each in node_selection.members(ScanSpec(), nodes, set(), SETTINGS, NOW)}
    assert ("daemonsets.tolerations" in details["repaired"], "toleration" in details["other"]) == (True, False)
