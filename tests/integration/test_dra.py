"""GPUs and adapters that only DRA offers, allocated by the real scheduler."""

import json
from dataclasses import replace

import pytest

from testbed import guarded
from testbed.shell import until
from tests.clouds import DRA, needs_dra

pytestmark = needs_dra
GPU = {"type": {"string": "gpu"}, "productName": {"string": "NVIDIA H100 80GB HBM3"}}
ADAPTER, ETHERNET = {"dra.net/rdma": {"bool": True}}, {"dra.net/rdma": {"bool": False}}


@pytest.fixture
def dra_nodes(cluster, nodes):
    """Four, of which d3 is slow."""
    nodes.remove_all()
    for name, driver in (("gpu.nvidia.com", "gpu.nvidia.com"), ("network", "dra.net")):
        spec = {"selectors": [{"cel": {"expression": f'device.driver == "{driver}"'}}]}
        cluster.api.request("POST", f"{DRA}/deviceclasses", {"metadata": {"name": name}, "spec": spec})
    for name in ("d0", "d1", "d2", "d3"):
        nodes.add(name, {}, {}, speed=100 if name == "d3" else 485)
        for driver, devices in (("gpu.nvidia.com", [GPU] * 8), ("dra.net", [ETHERNET, *[ADAPTER] * 8])):
            spec = {
                "driver": driver,
                "nodeName": name,
                "pool": {"name": name, "generation": 1, "resourceSliceCount": 1},
                "devices": [{"name": f"device-{index}", "attributes": each} for index, each in enumerate(devices)],
            }
            cluster.api.request("POST", f"{DRA}/resourceslices", {"metadata": {"generateName": "s"}, "spec": spec})
    yield
    for plural in ("resourceslices", "deviceclasses"):
        cluster.api.request("DELETE", f"{DRA}/{plural}")


def test_doctor_run_and_scan_work_with_dra_alone(user, nodes, operator, dra_nodes):
    checkup = json.loads(user.cli("doctor", "-o", "json", "-n", user.namespace).stdout)
    assert [(pool["platform"], pool["nodes"], pool["free"]) for pool in checkup["pools"]] == [("infiniband", 4, 4)]
    operator.reinstall(checkup["values"])

    nodes.plays["held"] = nodes.endless
    user.apply("held")
    resolved = user.wait("held", "Running")["resolved"]
    assert (resolved["spec"]["gpusPerNode"], resolved["gpu"]) == (8, "NVIDIA H100 80GB HBM3")
    claims = user.cluster.api.items(f"{DRA}/namespaces/{user.namespace}/resourceclaims")
    wanted = {("gpu.nvidia.com", f"device-{index}") for index in range(8)}
    wanted |= {("dra.net", f"device-{index}") for index in range(1, 9)}
    given = [each for claim in claims for each in claim["status"]["allocation"]["devices"]["results"]]
    by_node = [
        {(each["driver"], each["device"]) for each in given if each["pool"] == pool} for pool in nodes.jobs[-1].nodes
    ]
    assert by_node == [wanted, wanted]
    assert json.loads(user.cli("doctor", "-o", "json").stdout)["pools"][0]["free"] == 2
    user.clear()
    until(lambda: not user.cluster.api.items(f"{DRA}/namespaces/{user.namespace}/resourceclaims"), "the claims to go")

    scan = replace(user, kind="NcclScan").run("all")
    assert ([node["name"] for node in scan["badNodes"]], scan["counts"]["good"]) == (["d3"], 3)


def test_a_guards_test_gives_its_claims_up_for_work(user, cluster, nodes, operator, dra_nodes):
    """The scheduler preempts no pod for a device that DRA gave out."""
    operator.reinstall({"nodeActions": {"allow": "Taint"}, "allowPrivilegedPlatforms": ["infiniband"]})
    nodes.usual_play = nodes.endless
    replace(user, kind="NcclGuard").apply("g")
    until(lambda: "d1" in user.held_nodes(), "a test of d1")

    request = {"name": "gpus", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 8}}
    claim = {"metadata": {"name": "gpus"}, "spec": {"devices": {"requests": [request]}}}
    cluster.api.request("POST", f"{DRA}/namespaces/{user.namespace}/resourceclaims", claim)
    work = guarded.work("train", "d1", {})
    work["spec"]["resourceClaims"] = [{"name": "gpus", "resourceClaimName": "gpus"}]
    pods = f"/api/v1/namespaces/{user.namespace}/pods"
    cluster.api.request("POST", pods, work)
    try:
        until(lambda: cluster.api.get(f"{pods}/train")["spec"].get("nodeName") == "d1", "the work to be placed", 60)
        assert guarded.health(guarded.node(cluster, "d1")).get("status") != "False"
    finally:
        cluster.api.request("DELETE", f"{pods}/train", gracePeriodSeconds="0")
