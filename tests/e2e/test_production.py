"""Replicas, outages, Pod Security and Kueue, on real kubelets."""

import json
import time

import pytest

from testbed.benchmarks import resource
from testbed.cluster import OPERATOR_NAMESPACE
from testbed.kueue import API, kueue
from testbed.shell import until

QUICK = {"platform": "cpu", "sizes": {"max": "1M"}, "iterations": 2}
LONG = {"platform": "cpu", "sizes": {"min": "8M", "max": "8M"}, "cycles": 10}


@pytest.fixture(scope="module")
def mpi_operator(cluster, mpi_operator_built):
    with cluster.mpi_operator():
        yield


def running(user):
    return [pod for pod in user.objects("pods") if pod["status"]["phase"] in ("Pending", "Running")]


def test_the_operators_image_trusts_public_certificates(cluster):
    """Without them no HTTPS webhook can be reached."""
    count = "import ssl; print(ssl.create_default_context().cert_store_stats()['x509_ca'])"
    command = ["exec", "-n", OPERATOR_NAMESPACE, "deployment/ncclbench", "--", "/opt/venv/bin/python", "-c", count]
    assert int(cluster.kubectl(*command)) > 100


def test_two_restricted_replicas_work_and_an_uninstall_deletes_no_result(user, cluster):
    cluster.kubectl("label", "namespace", OPERATOR_NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
    cluster.install_chart({"replicas": 2})
    status = user.run("kept", **QUICK)
    assert status["phase"] == "Passed"
    cluster.helm("uninstall", "ncclbench", "-n", OPERATOR_NAMESPACE, "--wait")
    assert (user.status("kept"), user.cli("logs", "kept", "-n", user.namespace).returncode) == (status, 0)
    cluster.install_chart()


@pytest.mark.parametrize("backend", ["job", pytest.param("mpijob", marks=pytest.mark.long)])
def test_with_the_operator_down_a_run_ends_at_its_timeout(request, user, cluster, image, backend):
    if backend == "mpijob":
        request.getfixturevalue("mpi_operator")
    cluster.install_chart({"backend": backend})
    cluster.kubectl("label", "namespace", user.namespace, "pod-security.kubernetes.io/enforce=baseline")
    user.apply("hang", image=image, env={"MODE": "hang"}, timeout="15s", **QUICK)
    user.wait("hang", "Running")
    cluster.kubectl("scale", "deployment/ncclbench", "-n", OPERATOR_NAMESPACE, "--replicas=0")
    until(lambda: not running(user), "the pods to end", 60)
    assert user.status("hang")["phase"] == "Running"
    cluster.kubectl("scale", "deployment/ncclbench", "-n", OPERATOR_NAMESPACE, "--replicas=1")
    status = user.wait("hang")
    assert (status["reason"], len(status["runs"][0]["rows"])) == ("Timeout", 4)


@pytest.fixture(scope="module")
def queues(cluster, mpi_operator):
    def create(kind, name, **fields):
        body = {"apiVersion": API.removeprefix("/apis/"), "kind": kind, "metadata": {"name": name}, **fields}
        cluster.kubectl("create", "-f", "-", stdin=json.dumps(body))

    with kueue(cluster):
        quotas = [{"name": "memory", "nominalQuota": "3Gi"}, {"name": "cpu", "nominalQuota": "2"}]
        groups = [{"coveredResources": ["memory", "cpu"], "flavors": [{"name": "any", "resources": quotas}]}]
        create("ResourceFlavor", "any")
        create("WorkloadPriorityClass", "urgent", value=100)
        preemption = {"withinClusterQueue": "LowerPriority"}
        create(
            "ClusterQueue", "one", spec={"namespaceSelector": {}, "resourceGroups": groups, "preemption": preemption}
        )
        yield


def add_queue(user):
    queue = {"apiVersion": API.removeprefix("/apis/"), "kind": "LocalQueue", "metadata": {"name": "ours"}}
    path = f"{API}/namespaces/{user.namespace}/localqueues"
    user.cluster.api.request("POST", path, queue | {"spec": {"clusterQueue": "one"}})


@pytest.mark.kueue
@pytest.mark.parametrize("backend", ["job", "mpijob"])
def test_time_in_kueues_queue_counts_for_nothing(user, cluster, queues, backend):
    cluster.install_chart({"backend": backend})
    queued = {"placement": {"queue": "ours"}, "startTimeout": "20s"}
    user.apply("low", timeout="60s", **LONG, **queued)
    user.wait("low", "Queued")
    time.sleep(22)  # past startTimeout
    assert "LocalQueue ours doesn't exist" in user.status("low")["message"]
    add_queue(user)
    assert user.wait("low", "Running")["phase"] == "Running"
    user.apply("high", jobMetadata={"labels": {"kueue.x-k8s.io/priority-class": "urgent"}}, **QUICK, **queued)
    assert user.wait("low", "Queued")["phase"] == "Pending"
    assert [user.wait(name, seconds=180)["phase"] for name in ("high", "low")] == ["Passed", "Passed"]


@pytest.mark.kueue
@pytest.mark.parametrize("backend", ["job", "mpijob"])
def test_under_kueue_no_run_waits_without_a_reason_or_holds_what_it_cannot_use(user, cluster, queues, backend):
    cluster.install_chart({"backend": backend})
    add_queue(user)
    unlisted = {"resources": {"limits": {"example.com/nic": 1}}, "placement": {"queue": "ours", "queueTimeout": "8s"}}
    status = user.run("unlisted", **QUICK, **unlisted)
    assert (status["reason"], "example.com/nic unavailable" in status["message"]) == ("QueueTimeout", True)
    doctor = user.cli("doctor", "-n", user.namespace, "-f", "-", stdin=json.dumps(resource("a", QUICK | unlisted)))
    assert "QueueCannotAdmit" in doctor.stdout

    small = {"resources": {"requests": {"cpu": "100m", "memory": "100Mi"}}, "placement": {"queue": "ours"}}
    cluster.kubectl("cordon", "node2")
    user.apply("half", **QUICK, **small)
    until(user.held_nodes, "one worker")
    until(lambda: not user.held_nodes(), "the node to be given back", 90)
    assert "node2 is cordoned" in user.status("half")["message"]
    until(lambda: cluster.api.get(f"{API}/clusterqueues/one")["status"]["admittedWorkloads"] == 0, "the quota", 20)
    cluster.kubectl("uncordon", "node2")
    assert user.wait("half")["phase"] == "Passed"
