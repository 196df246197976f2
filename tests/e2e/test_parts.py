"""Rails, readings and hangs on real kubelets with four shaped links each. The GPUs and RDMA devices are stand-ins."""

import json
import re
from contextlib import nullcontext
from dataclasses import replace

import pytest

from testbed import rails
from testbed.benchmarks import resource
from testbed.shell import until
from testbed.simulated_hardware import Hardware

NODES, MEGABITS, RAILS = 4, rails.MEGABITS, 4
PLATFORM = rails.platform(RAILS) | {
    "volumes": [{"name": "devices", "hostPath": {"path": "/var/lib/devices"}}],
    "volumeMounts": [{"name": "devices", "mountPath": "/devices", "readOnly": True}],
}
VALUES = {"platforms": {"rails": PLATFORM}, "allowPrivilegedPlatforms": ["rails"]}
TEST = rails.test(RAILS)
PAIR = TEST | {"placement": {"nodeNames": ["node1", "node2"]}}


@pytest.fixture(scope="module", params=["job", pytest.param("mpijob", marks=pytest.mark.long)])
def backend(request, cluster):
    if request.param == "mpijob":
        request.getfixturevalue("mpi_operator_built")
    with cluster.mpi_operator() if request.param == "mpijob" else nullcontext():
        yield request.param


@pytest.fixture(autouse=True)
def devices(cluster):
    for node in cluster.nodes.values():
        Hardware(gpus=4).write(node.devices)
        (node.devices / "smi/hang").unlink(missing_ok=True)
    return {name: node.devices for name, node in cluster.nodes.items()}


def test_with_no_link_throttled_no_part_is_named_whatever_nvidia_smi_does(user, backend, image, devices):
    (devices["node1"] / "smi/hang").touch()
    (devices["node2"] / "bin/nvidia-smi").unlink()
    status = user.run("healthy", image=image, checks=["network", "rails"], **PAIR)
    print(status["percentOfExpected"], status["checks"])
    assert (status["phase"], status["bandwidthJudged"], status["resolved"]["backend"]) == ("Passed", True, backend)
    assert [each["phase"] for each in status["checks"]] == ["Passed"] * 5
    assert not any("parts" in each for each in status["findings"])
    assert [each["nodes"] for each in status["findings"] if each["code"] == "ReadingsIncomplete"] == [["node1"]]


@pytest.mark.long
def test_each_node_is_checked_alone(user, backend):
    """Its speed there is that of the cores which all nodes share, so the outcome is left open."""
    checks = user.run("alone", checks=["nvlink"], **PAIR)["checks"]
    assert sorted((each["nodes"], each["busbwGBps"] > 0) for each in checks) == [(["node1"], True), (["node2"], True)]


def test_a_benchmark_names_the_throttled_rail_and_with_a_reading_the_part(user, cluster, backend, image, devices):
    Hardware(gpus=4, fault="adapter at x8", place=2).write(devices["node2"])
    with cluster.throttled("node2", MEGABITS // 2, "rail2"):
        status = user.run("slow", image=image, **PAIR)
    print(status["message"])
    assert (status["phase"], [each["rail"] for each in status["checks"] if each["phase"] != "Passed"]) == (
        "Failed",
        [2],
    )
    (part,) = next(each["parts"] for each in status["findings"] if each["code"] == "SlowRail")
    assert (part["node"], part["name"], part["reading"]) == ("node2", "mlx5_2", "PCIe x8 of x16")


def test_a_scan_names_the_node_and_the_link(user, cluster, backend):
    with cluster.throttled("node3", MEGABITS // 2, "rail1"):
        status = replace(user, kind="NcclScan").run("fleet", 600, template={"spec": TEST}, **rails.SCAN)
    print(user.cli("report", "scan/fleet", "-n", user.namespace).stdout)
    (bad,) = status["badNodes"]
    assert (bad["name"], bad["providerID"], [part["name"] for part in bad["parts"]]) == (
        "node3",
        "testbed://node3",
        ["eth2"],
    )


def test_pairs_run_on_workers_that_are_held_and_each_gets_its_own_verdict(user, cluster):
    names = [["node1", "node2"], ["node3", "node4"], ["node1", "node3"], ["node2", "node4"]]
    spec = TEST | {"placement": {"nodeNames": list(cluster.nodes)}, "pairs": [{"nodes": each} for each in names]}
    with cluster.throttled("node3", MEGABITS // 2, "rail1"):
        status = user.run("pairs", **spec | {"checks": []})
    outcomes = [(each["nodes"], each["phase"]) for each in status["pairs"]]
    assert (status["phase"], outcomes) == (
        "Failed",
        list(zip(names, ["Passed", "Failed", "Failed", "Passed"], strict=True)),
    )


def test_a_stopped_rank_ends_the_run_at_the_stall_timeout(user, backend, image):
    spec = PAIR | {"gpusPerNode": 1, "sizes": {"min": 8, "max": "1G"}, "env": {"MODE": "stopped"}}
    status = user.run("hung", image=image, stallTimeout="8s", **spec)
    print(status["message"], status["timings"])
    of_rank_1 = re.findall(r"worker host=\S+-1 node=(\w+)", user.cli("logs", "hung", "-n", user.namespace).stdout)
    assert (status["phase"], status["reason"], status["findings"][0]["nodes"]) == ("Error", "CollectiveHung", of_rank_1)
    assert "no progress for 8 s after size" in status["message"]
    until(lambda: not user.objects("pods"), "the pods to go", 60)


@pytest.mark.long
def test_a_row_that_takes_longer_than_the_stall_timeout_is_not_cut(user):
    status = user.run("patient", stallTimeout="6s", **PAIR | {"gpusPerNode": 1, "iterations": 20, "hardware": None})
    assert (status["phase"], status["runs"][0]["rows"][0]["inPlace"]["timeUs"] * 40 > 12e6) == ("Passed", True)


@pytest.mark.long
def test_manifests_run_the_same_checks_with_no_operator(user, cluster):
    manifests = user.cli(
        "render",
        "-f",
        "-",
        "--backend",
        "job",
        "--values",
        values_file(cluster),
        stdin=json.dumps(resource("hand", PAIR)),
    ).stdout
    with cluster.throttled("node1", MEGABITS // 2, "rail3"):
        cluster.kubectl("create", "-n", user.namespace, "-f", "-", stdin=manifests)
        until(lambda: {pod["status"]["phase"] for pod in user.objects("pods")} == {"Succeeded"}, "the pods to end")
    log = cluster.kubectl("logs", "-n", user.namespace, "-l", "ncclbench.dev/benchmark=hand", "--tail=-1")
    cluster.kubectl("delete", "-n", user.namespace, "-f", "-", stdin=manifests)
    ran = user.cli("analyze", "-", stdin=log)
    assert (ran.returncode, "Rail 3 between" in ran.stdout) == (1, True)


def values_file(cluster):
    (cluster.state / "rails.json").write_text(json.dumps(VALUES))
    return cluster.state / "rails.json"
