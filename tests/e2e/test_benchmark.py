"""On real kubelets, with the operator installed by the chart."""

import base64
import json
import re
from contextlib import nullcontext, suppress
from datetime import datetime

import pytest

from testbed import images, tools
from testbed.benchmarks import resource
from testbed.shell import TestbedError, until
from testbed.simulated_nodes import P5_DEVICES, P5_LABELS

QUICK = {"platform": "cpu", "sizes": {"max": "1M"}, "iterations": 2}
VALUES = {"platforms": {"cpu-on-host": {"extends": "cpu", "hostNetwork": True}}, "allowPrivilegedPlatforms": ["*"]}
ODD = """a b 'c' "d" $(X) $(HOME) $HOME $$ ; `id` \\n * é"""


@pytest.fixture(scope="module", params=["job", pytest.param("mpijob", marks=pytest.mark.long)])
def backend(request, cluster):
    if request.param == "mpijob":
        request.getfixturevalue("mpi_operator_built")
    with cluster.mpi_operator() if request.param == "mpijob" else nullcontext():
        yield request.param


def seen(user, name):
    log = user.cli("logs", name, "-n", user.namespace).stdout
    return {int(rank): rest.split("|") for rank, rest in re.findall(r"seen rank=(\d+)\|(.*)", log)}


def assert_freed(user):
    until(lambda: not user.objects("pods"), "the pods to go", 60)


def test_the_p5_rendering_gives_all_16_ranks_their_environment(user, cluster, backend, image):
    for node in cluster.nodes:
        cluster.advertise(node, P5_LABELS, P5_DEVICES)
    asked = {"libraryPath": ["/opt/custom/lib"], "env": {"ODD": ODD, "LD_LIBRARY_PATH": "/x:$LD_LIBRARY_PATH"}}
    status = user.run(
        "p5", 300, image=image, sizes={"min": "1K", "max": "2K"}, iterations=1, warmupIterations=0, **asked
    )
    assert (status["phase"], status["runs"][0]["ranks"]) == ("Passed", 16)
    ranks = seen(user, "p5")
    assert sorted(ranks) == list(range(16))
    for provider, tuner, path, odd in ranks.values():
        assert (provider, tuner, base64.b64decode(odd).decode()) == ("efa", "ofi", ODD)
        assert path.startswith("/opt/custom/lib:/x:/image/lib:")


def test_on_the_hosts_network_with_a_long_name_and_the_users_own_programs(user, backend, image):
    own = {"platform": "cpu-on-host", "image": image, "testsPath": "/opt/own", "extraArgs": ["-r", 1]}
    name = "a-name-with-no-digit-in-it-that-is-longer-than-open-mpi-likes"
    status = user.run(name, **QUICK | own)
    assert (status["phase"], status["runs"][0]["nodes"]) == ("Passed", 2)
    log = user.cli("logs", name, "-n", user.namespace).stdout
    assert sorted(re.findall(r"own program on (\S+) .* -r 1$", log, re.MULTILINE)) == ["node1", "node2"]


def test_open_mpi_5(user, cluster, backend, tmp_path):
    prefix = tools.conda("openmpi=5.0").parent
    settings = f"ENV PATH={prefix}/bin:$PATH LD_LIBRARY_PATH={prefix}/lib"
    (tmp_path / "Dockerfile").write_text(f"ARG BASE\nFROM $BASE\nCOPY . {prefix}\n{settings}\nRUN rm /usr/bin/orted\n")
    built = images.build("localhost/ncclbench-mpi5:1", tmp_path / "Dockerfile", prefix, images.probe().name)
    cluster.load(built)
    status = user.run("five", image=built.name, **QUICK)
    assert (status["phase"], status["runs"][0]["nodes"], len(status["runs"][0]["rows"])) == ("Passed", 2, 18)


def test_manifests_run_without_the_operator_and_free_their_nodes(user, cluster, backend):
    manifests = user.cli("render", "-f", "-", "--backend", backend, stdin=json.dumps(resource("hand", QUICK))).stdout
    cluster.kubectl("create", "-n", user.namespace, "-f", "-", stdin=manifests)
    until(lambda: {pod["status"]["phase"] for pod in user.objects("pods")} == {"Succeeded"}, "the pods to end")
    log = cluster.kubectl("logs", "-n", user.namespace, "-l", "ncclbench.dev/benchmark=hand", "--tail=-1")
    assert user.cli("analyze", "-", stdin=log).returncode == 0
    cluster.kubectl("delete", "-n", user.namespace, "-f", "-", stdin=manifests)


def test_a_hang_ends_at_the_timeout_with_its_rows(user, backend, image):
    status = user.run("hang", image=image, env={"MODE": "hang"}, timeout="10s", **QUICK)
    assert (status["phase"], status["reason"], len(status["runs"][0]["rows"])) == ("Error", "Timeout", 4)
    assert_freed(user)


def test_a_second_launcher_gets_no_worker_and_ends_no_run(user, cluster, backend, image):
    user.apply("taken", image=image, env={"MODE": "held"}, **QUICK)
    user.wait("taken", "Running")
    pods = [pod["metadata"]["name"] for pod in user.objects("pods")]
    second = "ssh -n -F /ncclbench/ssh_config -o ControlPath=none localhost hold"
    with pytest.raises(TestbedError, match="Another launcher holds this worker"):
        cluster.kubectl("exec", "-n", user.namespace, pods[-1], "--", *second.split())
    for pod in pods:
        with suppress(TestbedError):  # the run has ended
            cluster.kubectl("exec", "-n", user.namespace, pod, "--", "touch", "/tmp/go")
    assert user.wait("taken")["phase"] == "Passed"


@pytest.mark.parametrize("reason", ["WorkerDeleted", "WorkerEvicted"])
def test_a_lost_worker_is_named(user, cluster, backend, image, reason):
    user.apply("victim", image=image, env={"MODE": "hang"}, **QUICK)
    user.wait("victim", "Running")
    pod = user.objects("pods")[-1]
    path = f"/api/v1/namespaces/{user.namespace}/pods/{pod['metadata']['name']}"
    if reason == "WorkerEvicted":
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
        cluster.api.request("POST", f"{path}/eviction", eviction)
    else:
        cluster.api.request("DELETE", path)
    status = user.wait("victim")
    assert (status["phase"], status["reason"], status["findings"][0]["nodes"]) == (
        "Error",
        reason,
        [pod["spec"]["nodeName"]],
    )
    assert_freed(user)


@pytest.mark.long
def test_a_soak_fills_its_time_with_each_collective(user, backend, image):
    status = user.run("soak", image=image, duration="20s", collectives=["all_reduce", "all_gather"], **QUICK)
    assert (status["phase"], {run["collective"] for run in status["runs"]}) == ("Passed", {"all_reduce", "all_gather"})
    started, ended = (datetime.fromisoformat(status["timings"][key]) for key in ("startedAt", "finishedAt"))
    assert (ended - started).total_seconds() >= 20
