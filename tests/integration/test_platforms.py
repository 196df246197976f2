import json
from contextlib import contextmanager

import pytest

from ncclbench.cluster.kube import collection_path
from ncclbench.platforms.nodes import Node
from testbed.benchmarks import resource
from testbed.shell import until
from tests.clouds import CATALOGUE, DRA, add_pair, needs_dra
from tests.specs import rendered


def serve_domain(cluster, domain):
    """As NVIDIA's driver does."""
    requests = [{"name": "channel", "exactly": {"deviceClassName": "channel"}}]
    template = {
        "metadata": domain["spec"]["channel"]["resourceClaimTemplate"],
        "spec": {"spec": {"devices": {"requests": requests}}},
    }
    cluster.api.request("POST", f"{DRA}/namespaces/{domain['metadata']['namespace']}/resourceclaimtemplates", template)


def test_a_platform_with_privileges_waits_for_the_admin(user, cluster, nodes, operator):
    add_pair(cluster, nodes, "BM.GPU.H100.8")
    status = user.run("refused", machine="BM.GPU.H100.8")
    assert (status["reason"], user.objects("jobs")) == ("PlatformNotAllowed", [])
    machines = {"BM.GPU.H100.8": {"networkGbits": 800}}
    operator.reinstall({"allowPrivilegedPlatforms": ["oci-oke"], "machines": machines})
    assert user.run("allowed", machine="BM.GPU.H100.8")["expectedBusbwGBps"] == 170


def test_slow_nodes_fail_and_the_listing_shows_the_share(user, cluster, nodes):
    nodes.speeds["n1"] = 300
    status = user.run("slow")
    assert (status["phase"], status["reason"], status["percentOfExpected"]) == ("Failed", "LowBandwidth", 62)
    assert "62" in cluster.kubectl("get", "nb", "-n", user.namespace).split()
    assert {each["type"]: each["status"] for each in status["conditions"]}["BandwidthJudged"] == "True"


def test_a_machine_outside_the_catalogue_is_judged_by_its_gpus(user, nodes):
    for name in ("own0", "own1"):
        nodes.add(name, {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3", "own": "yes"}, speed=300)
    status = user.run("own", placement={"nodeSelector": {"own": "yes"}}, hardware={"networkGbits": 3200})
    assert (status["reason"], status["expectedBusbwGBps"]) == ("LowBandwidth", 481.5)


def test_doctor_names_what_is_missing(user, cluster, nodes):
    nodes.add("bare", devices={"nvidia.com/gpu": "8"})
    nodes.add("cordoned", unschedulable=True)
    add_pair(cluster, nodes, "a3-megagpu-8g")
    ran = user.cli("doctor", "-o", "json")
    checkup = json.loads(ran.stdout)
    assert (ran.returncode, checkup["backend"]) == (3, "job")
    pools = {pool["platform"]: (pool["nodes"], pool["free"]) for pool in checkup["pools"]}
    assert pools == {"aws-efa": (4, 2), "gke-tcpxo": (2, 2)}
    found = {finding["code"]: finding.get("nodes") for finding in checkup["findings"]}
    assert found.items() >= {"MissingFabric": ["bare"], "PlatformNotAllowed": None}.items()
    assert "gke-tcpxo" in user.cli("doctor").stdout


def test_doctor_points_a_training_image_to_the_other_runner(user, tmp_path):
    spec = {"nodes": 2, "image": "pytorch/pytorch"}
    (tmp_path / "b.json").write_text(json.dumps(resource("b", spec)))
    findings = json.loads(user.cli("doctor", "-f", str(tmp_path / "b.json"), "-o", "json").stdout)["findings"]
    assert ["torch" in each["remedy"] for each in findings if each["code"] == "ImageNotChecked"] == [True]


@needs_dra
def test_every_machine_is_accepted_and_placed(user, cluster, nodes, drivers):
    nodes.remove_all()
    # The nodes of that one have the labels of another.
    machines = [name for name in (*CATALOGUE.machines, "ml.p5.48xlarge") if name != "gpu-b200-sxm-a"]
    pairs = {machine: add_pair(cluster, nodes, machine) for machine in machines}
    seen = [Node.of(body) for body in cluster.api.items("/api/v1/nodes")]
    for index, machine in enumerate(machines):
        nodes.plays[f"m{index}"] = None
        own = [node for node in seen if node.name in pairs[machine]]
        for backend, options in (("mpijob", {"dryRun": "All"}), ("job", {})):
            for body in rendered(backend, f"m{index}", nodes_seen=own, nodes=2, image="own.example/tests"):
                body["metadata"]["namespace"] = user.namespace
                cluster.api.request("POST", collection_path(body), body, fieldValidation="Strict", **options)
                if body["kind"] == "ComputeDomain" and not options:
                    serve_domain(cluster, body)

    def placed():
        return {(pod["metadata"]["labels"]["job-name"], pod["spec"].get("nodeName")) for pod in user.objects("pods")}

    wanted = {(f"m{index}", name) for index, machine in enumerate(machines) for name in pairs[machine]}
    until(lambda: placed() == wanted, "every worker to be placed", 90, 1)
    cluster.api.request("DELETE", f"/apis/batch/v1/namespaces/{user.namespace}/jobs", propagationPolicy="Background")
    cluster.api.request("DELETE", f"/api/v1/namespaces/{user.namespace}/pods", gracePeriodSeconds="0")
    cluster.api.request("DELETE", f"{DRA}/resourceslices")


@needs_dra
def test_a_compute_domain_comes_and_goes_with_the_job(user, cluster, nodes, operator, drivers):
    operator.reinstall({"backend": "job"})
    for name in add_pair(cluster, nodes, "gb200-4x"):
        nodes.speeds[name] = 850
    user.apply("rack", machine="gb200-4x")
    path = f"/apis/resource.nvidia.com/v1beta1/namespaces/{user.namespace}/computedomains"
    serve_domain(cluster, until(lambda: cluster.api.items(path), "the domain")[0])
    status = user.wait("rack")
    assert (status["phase"], status["expectedBusbwGBps"]) == ("Passed", 900)
    until(lambda: not cluster.api.items(path), "the domain to go")


@contextmanager
def in_kube_system(cluster, api, body):
    path = f"{api}/namespaces/kube-system/{body['kind'].lower()}s"
    cluster.api.request("POST", path, body)
    yield
    cluster.api.request("DELETE", f"{path}/{body['metadata']['name']}", gracePeriodSeconds="0")


def test_a3_mega_gets_the_image_of_the_plugin_that_its_nodes_have(user, cluster, nodes, operator):
    operator.reinstall({"allowPrivilegedPlatforms": ["gke-tcpxo"]})
    name = "nccl-tcpxo-installer"
    pod = {
        "nodeName": add_pair(cluster, nodes, "a3-megagpu-8g")[0],
        "initContainers": [{"name": name, "image": "mirror.example/nccl-plugin-gpudirecttcpx-dev:v1.0.15-1"}],
        "containers": [{"name": "pause", "image": "pause:v3.8.0"}],
    }
    installer = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"name": name}}, "spec": pod}
    with in_kube_system(cluster, "/api/v1", installer):
        status = user.run("mega", machine="a3-megagpu-8g")
    assert status["resolved"]["spec"]["image"].endswith(":v1.0.15")


@pytest.mark.parametrize(("key", "codes"), [("nvidia.com/gpu", ["TaintNotTolerated"]), ("ncclbench.dev/bad", [])])
def test_doctor_names_a_device_plugin_that_our_taint_would_keep_out(user, cluster, operator, key, codes):
    operator.reinstall({"nodeActions": {"allow": "Taint"}})
    name = "nvidia-device-plugin-daemonset"
    pod = {
        "containers": [{"name": "plugin", "image": "plugin"}],
        "tolerations": [{"key": key, "operator": "Exists", "effect": "NoSchedule"}],
        "schedulerName": "nobody",
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    body = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name}, "spec": spec}
    with in_kube_system(cluster, "/apis/apps/v1", body):
        findings = json.loads(user.cli("doctor", "-o", "json").stdout)["findings"]
    found = [each for each in findings if name in each["message"]]
    assert [each["code"] for each in found] == codes
    assert all("daemonsets.tolerations" in each["remedy"] for each in found)
