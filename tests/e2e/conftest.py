import itertools
from pathlib import Path

import pytest

from testbed import cluster as clusters
from testbed import images, tools
from testbed.benchmarks import User

_numbers = itertools.count()
_IMAGES = Path(__file__).with_name("images")


@pytest.fixture(scope="module")
def cluster(request):
    shape = (getattr(request.module, name, usual) for name, usual in (("NODES", 2), ("MEGABITS", 400), ("RAILS", 0)))
    with clusters.with_real_nodes(*shape) as started:
        started.install_chart(getattr(request.module, "VALUES", None))
        yield started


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
