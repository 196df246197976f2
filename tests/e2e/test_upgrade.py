"""From the last release to this one, and back, on real kubelets."""

from contextlib import suppress
from dataclasses import replace

import pytest

from testbed import cluster as clusters
from testbed import images, releases
from testbed.cluster import OPERATOR_NAMESPACE
from testbed.shell import TestbedError, until

pytestmark = pytest.mark.long
# The ranks wait for a file, so that no run can end before the upgrade has.
HELD = {"platform": "cpu", "env": {"MODE": "held"}, "sizes": {"min": "512K", "max": "1M"}, "iterations": 3}


@pytest.fixture(scope="module", params=releases.COMMITS)
def release(request, tmp_path_factory):
    source = releases.unpack(request.param, tmp_path_factory.mktemp("release"))
    if not source:
        pytest.skip(f"git history lacks release {request.param} (commit {releases.COMMITS[request.param]})")
    return source


@pytest.fixture(scope="module")
def cluster(release):
    with clusters.with_real_nodes(5, 40) as started:
        started.nodes["node1"].load(images.operator(release, "released"))
        started.install_chart({"image": {"tag": "released"}}, release / "charts/ncclbench")
        yield started


def await_operator(cluster, is_released):
    def only_that_one():
        pods = cluster.api.items(f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods")
        return [pod["spec"]["containers"][0]["image"].endswith(":released") for pod in pods] == [is_released]

    until(only_that_one, "the operator to be replaced")


def let_finish(user, name):
    def finished():
        for pod in user.objects("pods"):
            with suppress(TestbedError):  # it has not started, or has ended
                user.cluster.kubectl("exec", "-n", user.namespace, pod["metadata"]["name"], "--", "touch", "/tmp/go")
        return user.status(name)["phase"] not in ("Pending", "Running")

    until(finished, name, 300, 1)
    return user.status(name)


def test_runs_outlast_an_upgrade_and_results_a_rollback(user, cluster, image):
    scans = replace(user, kind="NcclScan")
    for node in ("node3", "node4", "node5"):
        cluster.kubectl("label", "node", node, "scanned=yes")
    spec = HELD | {"image": image}
    pair = spec | {"placement": {"nodeNames": ["node1", "node2"]}}
    user.apply("before", **pair)
    scans.apply("fleet", nodeSelector={"scanned": "yes"}, tolerancePercent=50, template={"spec": spec})

    def running():
        statuses = [each["status"] for each in cluster.api.items(user.path())]
        return {each["resolved"]["jobUID"] for each in statuses if each.get("phase") == "Running"}

    jobs = until(lambda: len(running()) == 2 and running(), "the benchmark and the scan's first test")
    await_operator(cluster, is_released=True)
    cluster.install_chart()
    await_operator(cluster, is_released=False)
    assert running() == jobs

    benchmark, scan = let_finish(user, "before"), let_finish(scans, "fleet")
    assert (benchmark["phase"], len(benchmark["runs"][0]["rows"])) == ("Passed", 2)
    assert benchmark["resolved"]["jobUID"] in jobs
    assert (scan["phase"], scan["counts"]["good"]) == ("Passed", 3)

    user.apply("during", **pair)
    job = user.wait("during", "Running")["resolved"]["jobUID"]
    log = user.cli("logs", "before", "-n", user.namespace).stdout
    cluster.helm("rollback", "ncclbench", "-n", OPERATOR_NAMESPACE, "--wait")
    await_operator(cluster, is_released=True)
    during = let_finish(user, "during")
    assert (during["phase"], during["resolved"]["jobUID"]) == ("Passed", job)
    # The older CRD hides the fields that it does not know.
    kept = ("phase", "message", "counts", "nodes", "conditions")
    assert user.status("before") == benchmark
    assert [scans.status("fleet")[name] for name in kept] == [scan[name] for name in kept]
    assert "#ncclbench end" in log
    assert user.cli("logs", "before", "-n", user.namespace).stdout == log

    cluster.install_chart()
    until(lambda: scans.status("fleet") == scan, "the hidden fields", 20)
