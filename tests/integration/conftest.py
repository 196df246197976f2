import itertools
from contextlib import ExitStack

import pytest

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.simulated_nodes import simulated_nodes

_numbers = itertools.count()


class Operator:
    def __init__(self, cluster):
        self._cluster, self._stack, self.process = cluster, ExitStack(), None

    def start(self):
        self.process = self.process or self._stack.enter_context(self._cluster.local_operator())

    def kill(self):
        self._stack.close()
        self.process = None

    def reinstall(self, values=None):
        self.kill()
        self._cluster.install_chart(values)
        self.start()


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
    print(log.read_text())
    assert "Traceback" not in log.read_text()


@pytest.fixture
def nodes(_nodes):
    """Two p5 nodes, n0 and n1."""
    for name in ("n0", "n1"):
        _nodes.add(name)
    yield _nodes
    _nodes.remove_all()
    _nodes.plays.clear()
    _nodes.jobs.clear()


@pytest.fixture
def user(cluster, nodes, operator):
    """In a namespace of its own."""
    user = User.in_new_namespace(cluster, f"test-{next(_numbers)}")
    yield user
    user.clear()
