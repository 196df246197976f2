import itertools
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import requests

from ncclbench.api.names import HISTORY_LABEL
from testbed import cluster as clusters
from testbed import tools
from testbed.benchmarks import User
from testbed.control_plane import free_port
from testbed.simulated_nodes import simulated_nodes
from tests.clouds import DRA

_numbers = itertools.count()


class Operator:
    def __init__(self, cluster):
        self._cluster, self._stack, self.process = cluster, ExitStack(), None
        self.port, self.values = free_port(), None

    def start(self, *flags):
        self._flags = flags
        listen = f"--listen=127.0.0.1:{self.port}"
        self.process = self.process or self._stack.enter_context(self._cluster.local_operator(listen, *flags))

    def metrics(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{self.port}/metrics", proxies={"http": ""}, timeout=10).text
        return ""

    def kill(self):
        self._stack.close()
        self.process = None

    def restart(self):
        self.kill()
        self.start(*self._flags)

    def reinstall(self, values=None, *flags):
        self.kill()
        self._cluster.install_chart(values)
        self.values = values
        self.start(*flags)


@pytest.fixture(scope="session")
def cluster():
    with clusters.without_nodes() as started:
        started.install_chart()
        yield started


@pytest.fixture(scope="session")
def _nodes(cluster):
    with simulated_nodes(cluster) as started:
        yield started


@pytest.fixture(scope="session")
def _operator(cluster):
    started = Operator(cluster)
    yield started
    started.kill()


@pytest.fixture
def operator(cluster, _operator):
    log = cluster.state / "operator.log"
    log.write_text("")
    _operator.start()
    yield _operator
    text = log.read_text()
    if _operator.values:
        _operator.reinstall()
    print(text[-5000:])
    assert "Traceback" not in text


@pytest.fixture
def nodes(_nodes, cluster):
    """Two p5 nodes, n0 and n1."""
    for name in ("n0", "n1"):
        _nodes.add(name)
    yield _nodes
    _nodes.remove_all()
    # The next test's nodes have the same names, and would be taken for these.
    cluster.api.request(
        "DELETE", f"/api/v1/namespaces/{clusters.OPERATOR_NAMESPACE}/configmaps", labelSelector=HISTORY_LABEL
    )
    _nodes.plays.clear()
    _nodes.jobs.clear()
    _nodes.usual_play = _nodes.healthy


@pytest.fixture
def user(cluster, nodes, operator):
    """In a namespace of its own."""
    user = User.in_new_namespace(cluster, f"test-{next(_numbers)}")
    yield user
    user.clear()


@pytest.fixture
def drivers(cluster):
    """What a DRA driver installs, without the driver."""
    definitions = [Path(__file__).with_name("computedomains.yaml"), tools.mpijob_crd()]
    for definition in definitions:
        cluster.kubectl("create", "-f", definition)
    cluster.await_crds()
    for name in ("channel", "mrdma.google.com"):
        cluster.api.request("POST", f"{DRA}/deviceclasses", {"metadata": {"name": name}, "spec": {}})
    yield
    for definition in definitions:
        cluster.kubectl("delete", "-f", definition)
    cluster.api.request("DELETE", f"{DRA}/deviceclasses")
