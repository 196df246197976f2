"""What each cloud's job needs, and what is refused before a GPU is taken."""

import json
from xml.etree import ElementTree

import pytest

from ncclbench.api.base import size_bytes
from ncclbench.launch import topology_file
from ncclbench.platforms.cluster_state import ClusterState
from ncclbench.platforms.settings import Settings
from tests.specs import node, plan, refusal, rendered, script, templates, worker

EFA = {"vpc.amazonaws.com/efa": 32}
P5 = {"machine": "p5.48xlarge"}
OLD_TCPX = Settings.of({"platforms": {"gke-tcpx": {"hostPlugin": {"version": "v3.1.9"}}}})


def pair(machine="p5.48xlarge", labels=None, devices=None):
    return [node(name, machine, labels, devices) for name in "ab"]


@pytest.mark.parametrize(
    ("labels", "devices", "word"),
    [
        ({"nvidia.com/gpu.replicas": "4"}, {"nvidia.com/gpu": 32}, "time slices"),
        ({"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3-SHARED"}, {"nvidia.com/gpu": 32}, "time slices"),
        ({}, {"nvidia.com/gpu": 32}, "time slices"),
        ({}, {"nvidia.com/gpu.shared": 32}, "time slices"),
        ({"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb"}, {"nvidia.com/gpu": 56}, "MIG"),
        ({}, {"nvidia.com/mig-1g.10gb": 56}, "MIG"),
    ],
)
def test_divided_gpus_are_refused_and_named(labels, devices, word):
    divided = pair(labels=labels, devices=devices | EFA)
    refused = refusal(nodes_seen=divided)
    assert (refused.reason, refused.nodes, word in str(refused)) == ("SharedGpus", ["a", "b"], True)
    pod = worker(nodes_seen=[*divided, node("c"), node("d")])
    assert pod["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == 8
    assert '"operator": "NotIn", "values": ["a", "b"]' in json.dumps(pod["affinity"])


def test_one_rank_on_a_time_slice_only_warns():
    nodes = pair(labels={"nvidia.com/gpu.replicas": "4"}, devices={"nvidia.com/gpu": 32} | EFA)
    assert [(each.code, each.severity) for each in plan(nodes, gpusPerNode=1).warnings] == [("SharedGpus", "warning")]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"machine": "g7e.48xlarge"}, "no code for"),
        ({"machine": "g4dn.12xlarge", "platform": "tcp", "gpusPerNode": 4}, "no code for the T4"),
        ({"nodes_seen": pair(None, {"nvidia.com/gpu.product": "Tesla-T4"}, {"nvidia.com/gpu": 1})}, "7.5"),
        ({"nodes_seen": pair("g4dn.12xlarge", devices={"nvidia.com/gpu": 4})}, "7.5"),
        ({"nodes_seen": pair(labels={"nvidia.com/cuda.driver-version.full": "550.54.15"})}, "needs 580"),
        (P5 | {"collectives": ["alltoallv"]}, "alltoallv needs 2.19"),
        ({"machine": "a3-highgpu-8g", "cycles": 2, "settings": OLD_TCPX}, "cycles above 1"),
    ],
)
def test_an_image_that_cannot_serve_is_refused_unless_it_is_the_users_own(spec, words):
    refused = refusal(**spec)
    assert (refused.reason, words in str(refused)) == ("ImageMismatch", True)
    assert plan(**spec, image="own.example/tests").spec.image == "own.example/tests"


def test_a_mirror_and_an_admin_tell_what_an_image_holds():
    assert refusal(machine="g7e.48xlarge", settings=Settings(image_registry="m.example")).reason == "ImageMismatch"
    settings = Settings.of({"imageContents": {"own:1": {"gpus": ["8.0"]}}})
    assert refusal(**P5, image="own:1", settings=settings).reason == "ImageMismatch"


def test_every_rail_is_asked_for():
    rails = {f"rdma/rdma_shared_device_{rail}": 63 for rail in "abcd"}
    made = plan(pair(None, devices={"nvidia.com/gpu": 8} | rails))
    assert made.devices == dict.fromkeys(rails, 1) | {"nvidia.com/gpu": 8}


@pytest.mark.parametrize(("machine", "gpus"), [("Standard_ND96isr_H100_v5", 8), ("Standard_ND96asr_v4", 8)])
def test_azure_pairs_each_gpu_with_an_adapter(machine, gpus):
    system = ElementTree.fromstring(topology_file.text(plan(machine=machine).platform.pci_topology))
    below = [[device.get("class") for device in switch] for switch in system.findall("cpu/pci")]
    assert all(kinds.count("0x030200") == kinds.count("0x020700") for kinds in below)
    assert len({device.get("busid") for device in system.findall("cpu/pci/pci")}) == 2 * gpus
    assert "NCCL_TOPO_FILE=/ncclbench/topology.xml" in script(machine=machine)
    assert "cat >$state/topology.xml" in worker(machine=machine)["containers"][0]["command"][-1]
    assert "sku" in [each["key"] for each in worker(machine=machine)["tolerations"]]


def test_gke_waits_for_its_sidecar_and_sweeps_nothing_that_its_plugin_enforces():
    assert "rx_rule_manager" in json.dumps(worker(machine="a3-highgpu-8g")["initContainers"][0]["startupProbe"])
    made = plan(
        machine="a3-megagpu-8g",
        sweep={
            "variants": [{"name": "proto", "env": {"NCCL_PROTO": "LL"}}, {"name": "algo", "env": {"NCCL_ALGO": "Tree"}}]
        },
    )
    assert {run.variant.name for run in made.runs if run.variant} == {"algo"}


def test_amd_gets_its_networks_its_image_and_its_type_names():
    nodes = pair(None, devices={"amd.com/gpu": 8, "amd.com/nic": 8})
    networks = templates(rendered(nodes_seen=nodes)[-1])[1]["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"]
    assert networks.split(",") == ["amd-host-device-nad"] * 8
    assert plan(machine="BM.GPU.MI355X.8").spec.image != plan(machine="BM.GPU.MI300X.8").spec.image
    assert "-d fp8_e4m3" in script(machine="BM.GPU.MI300X.8", datatype="f8e4m3")


def test_coreweaves_racks_need_no_dra_driver():
    kinds = [
        [each["kind"] for each in rendered(machine="gb200-4x", state=ClusterState(lacks_compute_domains=lacks))]
        for lacks in (False, True)
    ]
    assert kinds == [["ComputeDomain", "MPIJob"], ["MPIJob"]]


def test_ranks_get_cores_past_a_default_limit():
    def cores(**limit):
        state = ClusterState(limit_ranges=[{"spec": {"limits": [{"type": "Container", **limit}]}}])
        made = plan(**P5, state=state)
        resources = made.spec.resources
        return resources.requests["cpu"], resources.limits.get("cpu"), [each.code for each in made.warnings]

    assert cores() == (8, None, [])
    assert cores(default={"cpu": "500m"}) == (8, 128, [])
    assert cores(default={"cpu": "16"}) == (8, 16, [])
    assert cores(default={"cpu": "1"}, maxLimitRequestRatio={"cpu": "4"}) == (8, 32, [])
    assert cores(default={"cpu": "500m"}, max={"cpu": "2"}) == (2, 2, ["CpuLimitTooLow"])


def test_a_users_own_image_has_its_folder_flags_and_runtime():
    own = P5 | {
        "testsPath": "/my$tests",
        "extraArgs": ["-G", 10, "$(x);y"],
        "placement": {"runtimeClassName": "nvidia"},
    }
    line = next(line for line in script(**own).splitlines() if "all_reduce_perf" in line)
    assert "'/my$tests/all_reduce_perf' -b" in line
    assert line.endswith("-G 10 '$$(x);y'")
    assert worker(**own)["runtimeClassName"] == "nvidia"


# Each with a bus bandwidth, in GB/s, that a healthy pair of them reaches.
@pytest.mark.parametrize(
    ("spec", "busbw"),
    [
        ({"platform": "tcp", "gpusPerNode": 8, "hardware": {"networkGbits": 25}}, 2.8),
        ({"platform": "tcp", "gpusPerNode": 1}, 1.1),
        ({"machine": "g6e.48xlarge", "nodes": 4}, 12),
        ({"machine": "p4d.24xlarge"}, 42),
        ({"machine": "p4d.24xlarge", "nodes": 16, "collectives": ["all_reduce", "all_gather"]}, 42),
    ],
)
def test_defaults_measure_for_about_two_minutes_and_reach_the_plateau(spec, busbw):
    made = plan(**spec).spec
    largest = size_bytes(made.sizes.max)
    ranks = made.nodes * made.gpus_per_node
    # All sizes come to twice the largest, and each runs in place and out of place.
    seconds = 2 * largest * 2 * (made.iterations + 5) * (2 * (ranks - 1) / ranks) / (busbw * 1e9)
    assert seconds < 150
    assert largest / (busbw * 1e9) > 0.01


def test_p5_and_what_the_user_states_keep_their_sizes():
    spec = plan(**P5).spec
    assert (size_bytes(spec.sizes.max), spec.iterations) == (16 << 30, 100)
    slow = plan(platform="tcp", gpusPerNode=8, sizes={"max": "16G"}, iterations=50).spec
    assert (slow.sizes.max, slow.iterations) == ("16G", 50)


def test_large_a100_runs_keep_the_size_that_their_verdict_needs():
    assert size_bytes(plan(machine="Standard_ND96amsr_A100_v4", nodes=200).spec.sizes.max) == 16 << 30


def test_whole_gpus_beside_mig_serve_a_run_that_asks_for_no_more():
    nodes = pair(devices={"nvidia.com/gpu": 7, "nvidia.com/mig-1g.10gb": 7} | EFA)
    assert (plan(nodes, gpusPerNode=4).spec.gpus_per_node, refusal(nodes_seen=nodes).reason) == (4, "SharedGpus")


@pytest.mark.parametrize(
    ("values", "platform"),
    [
        ({}, "amd-pollara-vf"),
        ({"allowPrivilegedPlatforms": ["amd-pollara"]}, "amd-pollara"),
        ({"platforms": {"amd-pollara": {"multusNetwork": "mine"}}}, "amd-pollara"),
    ],
)
def test_a_new_variant_leaves_an_admins_choice_alone(values, platform):
    nodes = pair(None, devices={"amd.com/gpu": 8, "amd.com/vnic": 8})
    assert plan(nodes, Settings.of(values)).spec.platform == platform
