"""A real API server with simulated nodes. These need no root, and are here because they take minutes."""

import signal
import time
from contextlib import ExitStack

import pytest
import requests

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.control_plane import free_port
from testbed.faults import FAULTS, Storm
from testbed.faulty_proxy import faulty_proxy
from testbed.shell import until
from testbed.simulated_nodes import simulated_nodes

pytestmark = pytest.mark.long
LEASE = "/apis/coordination.k8s.io/v1/namespaces/ncclbench/leases/ncclbench"


@pytest.fixture(scope="module")
def cluster():
    with clusters.without_nodes() as started:
        started.install_chart()
        yield started


@pytest.fixture(scope="module")
def _nodes(cluster):
    with simulated_nodes(cluster) as started:
        yield started


@pytest.fixture
def nodes(_nodes):
    yield _nodes
    _nodes.remove_all()
    _nodes.jobs.clear()


def get(port, path):
    return requests.get(f"http://127.0.0.1:{port}/{path}", proxies={"http": ""}, timeout=10)


@pytest.mark.parametrize("seed", [1, 2])
def test_every_invariant_outlasts_each_fault(cluster, nodes, seed):
    storm = Storm(cluster, nodes, seed)
    storm.run(len(FAULTS))
    assert (storm.violations, storm.resources > len(FAULTS)) == ([], True)


def test_the_other_replica_takes_over_and_the_last_stops_cleanly(cluster, nodes):
    def holder():
        return cluster.api.get(LEASE).get("spec", {}).get("holderIdentity")

    cluster.install_chart({"replicas": 2})
    user, port = User(cluster), free_port()
    nodes.add("n0")
    with ExitStack() as stack:
        first = stack.enter_context(cluster.local_operator("--lease=ncclbench/ncclbench"))
        leader = until(holder, "a leader")
        second = stack.enter_context(
            cluster.local_operator("--lease=ncclbench/ncclbench", f"--listen=127.0.0.1:{port}")
        )
        time.sleep(20)  # longer than the lease
        assert (holder(), "ncclbench_leader 0.0" in get(port, "metrics").text) == (leader, True)
        first.kill()
        killed = time.monotonic()
        assert user.run("after", nodes=1, platform="cpu")["phase"] == "Passed"
        print(f"A benchmark passed {time.monotonic() - killed:.0f} s after the leader was killed.")
        second.send_signal(signal.SIGTERM)
        assert (second.wait(30), holder()) == (0, "")


def test_the_probe_notices_a_watch_that_says_nothing(cluster, nodes):
    user, port = User(cluster), free_port()
    with faulty_proxy(cluster.api) as proxy, cluster.local_operator(f"--listen=127.0.0.1:{port}", url=proxy.url):
        user.run("heard", machine="none")
        assert get(port, "healthz").ok
        proxy.mutes_watches = True
        assert user.run("unheard", machine="none")["reason"] == "UnknownMachine"
        until(lambda: get(port, "healthz").status_code == 503, "the probe to fail", 100, 1)
