import itertools
from contextlib import ExitStack
from pathlib import Path

import pytest

from testbed import cluster as clusters
from testbed import images, tools
from testbed.benchmarks import User
from testbed.shell import until

_numbers = itertools.count()
_IMAGES = Path(__file__).with_name("images")


def shape_of(module):
    return tuple(getattr(module, name, usual) for name, usual in (("NODES", 2), ("MEGABITS", 400), ("RAILS", 0)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Modules of one shape run one after another in one process, so that they can share a cluster."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            has_its_own = hasattr(item.module, "cluster")
            group = item.module.__name__ if has_its_own else "x".join(map(str, shape_of(item.module)))
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def cluster_of_shape():
    """Keeps the last cluster up until a module needs another shape."""
    running = {}
    with ExitStack() as stack:

        def get(shape):
            if shape not in running:
                running.clear()
                stack.close()
                running[shape] = stack.enter_context(clusters.with_real_nodes(*shape))
            return running[shape]

        yield get


@pytest.fixture(scope="module")
def values(request):
    return getattr(request.module, "VALUES", None)


@pytest.fixture(scope="module")
def cluster(request, cluster_of_shape, values):
    shared = cluster_of_shape(shape_of(request.module))
    shared.withdraw_devices()
    shared.install_chart(values)
    # Helm waits for the new operator, and not for the old one to leave.
    pods = f"/api/v1/namespaces/{clusters.OPERATOR_NAMESPACE}/pods"
    until(lambda: len(shared.api.items(pods)) == 1, "the earlier operator to leave")
    return shared


@pytest.fixture(scope="session")
def mpi_operator_built():
    try:
        tools.mpi_operator_version()
    except tools.ModuleRefusedError as refusal:
        pytest.skip(str(refusal))


@pytest.fixture(scope="module")
def image(cluster):
    built = images.build("localhost/ncclbench-test:1", _IMAGES / "Dockerfile", _IMAGES, images.probe().name)
    cluster.load(built)
    return built.name


@pytest.fixture
def user(cluster):
    user = User.in_new_namespace(cluster, f"test-{next(_numbers)}")
    yield user
    print(cluster.kubectl("logs", "deployment/ncclbench", "-n", clusters.OPERATOR_NAMESPACE, "--tail=30"))
    for each in cluster.api.items(user.path()):
        print(user.cli("logs", each["metadata"]["name"], "-n", user.namespace).stdout[-3000:])
    user.clear()
