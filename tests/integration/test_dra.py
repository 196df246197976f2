"""GPUs and adapters that only DRA offers, allocated by the real scheduler."""

import json
from dataclasses import replace

import pytest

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
    given = [claim["status"]["allocation"]["devices"]["results"] for claim in claims]
    assert [{(each["driver"], each["device"]) for each in results} for results in given] == [wanted, wanted]
    assert json.loads(user.cli("doctor", "-o", "json").stdout)["pools"][0]["free"] == 2
    user.clear()
    until(lambda: not user.cluster.api.items(f"{DRA}/namespaces/{user.namespace}/resourceclaims"), "the claims to go")

    scan = replace(user, kind="NcclScan").run("all")
    assert ([node["name"] for node in scan["badNodes"]], scan["counts"]["good"]) == (["d3"], 3)
