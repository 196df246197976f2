"""The main test, on the built-in back end and on each version of mpi-operator."""

import pytest

from testbed import tools
from testbed.shell import until

_NEWEST, _OLDEST = tools.MPI_OPERATOR_VERSIONS


@pytest.fixture(params=["job", _NEWEST, pytest.param(_OLDEST, marks=pytest.mark.long)])
def backend(request, cluster):
    if request.param == "job":
        yield "job"
        return
    try:
        tools.mpi_operator(request.param)
    except tools.ModuleRefusedError as refusal:
        pytest.skip(str(refusal))
    with cluster.mpi_operator(request.param):
        yield "mpijob"


def test_a_benchmark_fills_the_link(user, cluster, backend):
    with cluster.throttled("node1", 40):  # slow enough for a busy machine
        status = user.run("cpu", platform="cpu", collectives=["all_reduce", "all_gather"], sizes={"max": "512K"})
    assert (status["phase"], status["resolved"]["backend"]) == ("Passed", backend)
    assert [(run["collective"], run["ranks"], len(run["rows"])) for run in status["runs"]] == [
        ("all_reduce", 2, 17),
        ("all_gather", 2, 17),
    ]
    assert 0.003 < status["runs"][0]["rows"][-1]["inPlace"]["busbwGBps"] <= 0.0052  # the link carries 0.005
    assert [node["name"] for node in status["nodes"]] == ["node1", "node2"]
    assert status["resolved"]["imageDigest"].startswith("sha256:")
    until(lambda: not user.objects("pods"), "the pods to go", 60)
