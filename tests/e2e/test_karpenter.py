"""The real Karpenter and scheduler, with simulated nodes."""

import time

import pytest

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.karpenter import boot, karpenter, set_pool
from testbed.shell import until
from testbed.simulated_nodes import simulated_nodes

pytestmark = pytest.mark.karpenter


@pytest.fixture(scope="module")
def cluster():
    with clusters.without_nodes() as started, karpenter(started):
        started.install_chart()
        with started.local_operator():
            yield started


@pytest.fixture(scope="module")
def nodes(cluster):
    with simulated_nodes(cluster) as started:
        yield started


def ordered(cluster, count):
    def names():
        found = [node["metadata"]["name"] for node in cluster.api.items("/api/v1/nodes")]
        return len(found) == count and found

    return until(names, f"{count} nodes")


def test_a_pool_at_zero_scales_up_and_a_slow_node_is_waited_for(cluster, nodes):
    user = User(cluster)
    set_pool(cluster, 16)
    user.apply("zero", machine="p5.48xlarge", nodes=2)
    first, second = ordered(cluster, 2)
    boot(cluster, nodes, first)
    until(user.held_nodes, "the first worker")
    time.sleep(75)  # longer than a run holds GPUs with no autoscaler's word
    assert (user.held_nodes(), "is bringing nodes" in user.status("zero")["message"]) == ({first}, True)
    boot(cluster, nodes, second)
    assert user.wait("zero")["phase"] == "Passed"

    user.apply("past-the-limit", machine="p5.48xlarge", nodes=3)
    until(lambda: "It holds no GPU" in user.status("past-the-limit").get("message", ""), "the GPUs to be given back")
    until(lambda: not user.held_nodes(), "the pods to go", 10)
    assert user.status("past-the-limit")["phase"] == "Pending"
