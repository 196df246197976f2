import json
import re

import pytest
import yaml

from ncclbench.api.errors import InputError, PlanError
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS
from ncclbench.render import policy
from testbed.benchmarks import resource
from testbed.shell import REPOSITORY
from tests.clouds import CATALOGUE
from tests.specs import node, plan, rendered, script, templates

NVIDIA, AMD = {"nvidia.com/gpu": 8}, {"amd.com/gpu": 8}


def pair(machine, labels=None, devices=NVIDIA):
    return [node(name, machine, labels, devices) for name in "ab"]


@pytest.mark.parametrize(
    ("nodes", "platform", "adapters"),
    [
        (pair("p9.new", devices=NVIDIA | {"vpc.amazonaws.com/efa": 6}), "aws-efa", {"vpc.amazonaws.com/efa": 6}),
        (pair(None, devices=NVIDIA | {"rdma/hca": 63}), "infiniband", {"rdma/hca": 1}),
        (pair(None, devices=NVIDIA | {"nvidia.com/hostdev": 8}), "infiniband", {"nvidia.com/hostdev": 8}),
        (pair(None, devices=AMD | {"rdma/hca": 63}), "amd-rdma", {"rdma/hca": 1}),
        (pair(None, devices=AMD | {"amd.com/nic": 8}), "amd-pollara", {"amd.com/nic": 8}),
        (pair(None, devices=AMD), "amd-tcp", {}),
        (pair(None), "tcp", {}),
        (pair("Standard_ND96isr_H100_v5", devices=NVIDIA | {"rdma/shared_ib": 63}), "azure-aks", {"rdma/shared_ib": 1}),
        (pair("BM.GPU.H100.8", devices=NVIDIA | {"nvidia.com/rdma-vf": 16}), "oci-oke-vf", {"nvidia.com/rdma-vf": 16}),
        (pair(None, {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb"}), "gke-tcpx", {}),
        (pair(None, {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb"}, {"nvidia.com/gpu": 1}), "tcp", {}),
        (pair("gpu-h100-sxm", {"nebius.com/resource-preset": "1gpu-16vcpu-200gb"}, {"nvidia.com/gpu": 1}), "tcp", {}),
    ],
)
def test_the_platform_follows_from_the_nodes(nodes, platform, adapters):
    made = plan(nodes, nodes=2)
    assert made.spec.platform == platform
    assert {name: count for name, count in made.devices.items() if not name.endswith("/gpu")} == adapters
    assert platform in made.pool.why
    assert [warning.code for warning in made.warnings] == ["NoFastFabric"] * platform.endswith("tcp")


@pytest.mark.parametrize(
    "nodes", [pair("p5.48xlarge"), pair(None, {"feature.node.kubernetes.io/pci-15b3.present": "true"})]
)
def test_nodes_that_lack_their_fabric_are_named(nodes):
    with pytest.raises(PlanError) as refused:
        plan(nodes)
    assert (refused.value.reason, refused.value.nodes) == ("MissingFabric", ["a", "b"])
    assert plan(nodes, platform="tcp").warnings == plan(nodes, nodes=1).warnings == []


def test_one_such_node_is_left_out_and_too_few_adapters_warn():
    assert plan([node("a"), node("b"), node("c", devices=NVIDIA)]).warnings[0].nodes == ["c"]
    assert plan(pair("p5.48xlarge", devices=NVIDIA | {"vpc.amazonaws.com/efa": 8})).warnings[0].code == "FewerAdapters"


def test_a_mixed_cluster_lists_its_choices():
    with pytest.raises(PlanError, match=r"2 nvidia 8-GPU nodes, 2 amd 8-GPU nodes"):
        plan(pair(None) + pair(None, devices=AMD))


def test_a_variant_of_a_platform_keeps_the_machines_overrides_under_its_own():
    env = plan(pair("BM.GPU.H100.8", devices=NVIDIA | {"nvidia.com/rdma-vf": 16})).platform.env
    assert (env["NCCL_IB_HCA"], env["NCCL_CUMEM_ENABLE"]) == ("mlx5", 0)
    assert "NCCL_IB_TC" not in plan(machine="BM.GPU.GB200.4").platform.env


def test_an_nvlink_rack_gets_a_domain_and_stays_in_it():
    domain, job = rendered(machine="gb200-4x")
    launcher, worker = (template["spec"] for template in templates(job))
    assert worker["resourceClaims"][0]["resourceClaimTemplateName"] == domain["metadata"]["name"]
    assert "resourceClaims" not in launcher
    assert launcher["nodeSelector"]["kubernetes.io/arch"] == "arm64"
    keys = [plan(machine="gb200-4x", nodes=nodes).placement.topology_key for nodes in (18, 19)]
    assert keys == ["nvidia.com/gpu.clique", "topology.kubernetes.io/zone"]


def test_gke_gets_its_networks_sidecar_and_script():
    worker = templates(rendered(machine="a3-megagpu-8g")[-1])[1]
    assert len(json.loads(worker["metadata"]["annotations"]["networking.gke.io/interfaces"])) == 9
    assert worker["spec"]["initContainers"][0]["restartPolicy"] == "Always"
    text = script(machine="a3-megagpu-8g", env={"NCCL_PROTO": "Simple"})
    assert "nccl-env-profile.sh NCCL_PROTO=Simple" in text
    assert "CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7" in text


def test_an_admin_adds_and_changes_entries():
    settings = Settings.of(
        {
            "platforms": {
                "ours": {"extends": "roce", "multusNetwork": "fabric", "nics": {"resources": ["ours.io/vf"]}},
                "aws-efa": {"env": {"FI_PROVIDER": None}},
            },
            "machines": {"box": {"platform": "ours", "gpu": "H100", "gpus": 4, "nics": 2}},
        }
    )
    assert plan(settings=settings, machine="box").devices == {"ours.io/vf": 2, "nvidia.com/gpu": 4}
    assert "FI_PROVIDER" not in plan(settings=settings, machine="p5.48xlarge").platform.env
    with pytest.raises(InputError, match=r"machines\.box\.platform"):
        Settings.of({"machines": {"box": {"platform": "absent", "gpus": 4}}})


def test_privileges_need_the_admins_leave(cli, file):
    made = plan(machine="BM.GPU.H100.8")
    assert "allowPrivilegedPlatforms: [oci-oke]" in str(policy.refusals(made, Settings())[0])
    assert not policy.refusals(made, Settings.of({"allowPrivilegedPlatforms": ["oci-oke"]}))
    ran = cli("render", "-f", file(resource("a", {"machine": "BM.GPU.H100.8"})))
    assert (ran.code, "hostNetwork" in ran.err, yaml.safe_load(ran.out)["kind"]) == (0, True, "MPIJob")


def test_one_value_moves_every_image(cli, file):
    values = file({"imageRegistry": "mirror.example:5000/gpu", "imagePullSecrets": [{"name": "key"}]}, "values")
    mirrored = {entry["mirror"] for entry in cli("images", "--values", values, "-o", "json").json}
    assert all(image.startswith("mirror.example:5000/gpu/") for image in mirrored)
    for machine in ("a3-highgpu-8g", "a4x-highgpu-4g", "p5.48xlarge"):
        out = cli("render", "-f", file(resource("a", {"machine": machine})), "--values", values).out
        assert set() < set(re.findall(r"image: (\S+)", out)) <= mirrored
        assert out.count("- name: key") == 2


def test_machines_lists_the_catalogue(cli):
    assert [entry["machine"] for entry in cli("machines", "-o", "json").json] == list(CATALOGUE.machines)
    assert re.search(r"p5\.48xlarge +aws-efa +H100 +8 +32 +3200 +450", cli("machines").out)


def test_a_vendors_names_stand_only_in_its_module():
    """The program for PyTorch's images cannot import that."""
    names = [name for each in VENDORS.values() for name in (each.resource, each.visible_devices, each.library)]
    sources = [path for path in (REPOSITORY / "operator").rglob("*.py") if not {"vendors", "pytorch"} & set(path.parts)]
    assert [(path.name, name) for path in sources for name in names if name in path.read_text()] == []
