"""Installed outside the checkout. This needs no root, and is here because it downloads."""

import sys

import pytest

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.shell import REPOSITORY, background, run
from testbed.simulated_nodes import simulated_nodes
from tests import logs


@pytest.fixture(scope="module")
def cluster():
    with clusters.without_nodes() as started:
        yield started


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_the_commands_work(cluster, tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, ncclbench = (tmp_path / "venv/bin" / name for name in ("pip", "ncclbench"))
    if source == "wheel":
        run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, REPOSITORY)
    run(
        pip, "install", "--no-compile", *(tmp_path.glob("*.whl") if source == "wheel" else [f"git+file://{REPOSITORY}"])
    )
    outside = {"cwd": tmp_path, "env": cluster.environment | {"PYTHONPATH": ""}}
    assert "kind: MPIJob" in run(ncclbench, "render", "-f", REPOSITORY / "manifests/p5.yaml", **outside)
    assert "<svg" in run(
        ncclbench.with_name("kubectl-nccl"), "analyze", "-", "-o", "html", input=logs.table(), **outside
    )
    if source == "wheel":  # it comes first, while the cluster has nothing of ours
        with simulated_nodes(cluster) as nodes:
            nodes.add("n0")
            nodes.add("n1")
            assert run(ncclbench, "run", "--direct", **outside).startswith("Passed")
    cluster.install_chart()
    with background([ncclbench, "operator"], tmp_path / "operator.log", **outside):
        assert User(cluster).run(source, machine="none")["reason"] == "UnknownMachine"
