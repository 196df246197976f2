"""The probe under a real mpirun."""

import os
import subprocess

import pytest

from ncclbench.api.collectives import COLLECTIVES
from ncclbench.probe.install import install
from testbed import tools
from tests.logs import result


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder, mpi = tmp_path_factory.mktemp("probe"), tools.conda("openmpi=5.0")
    install(folder)

    def run(collective, *flags, ranks=4):
        options = [
            "--allow-run-as-root",
            "--oversubscribe",
            "--tag-output",
            "--mca",
            "pml",
            "ob1",
            "--mca",
            "btl",
            "self,sm",
        ]
        command = [mpi / "mpirun", *options, "-np", str(ranks), folder / f"{collective}_perf", "-n", "1", *flags]
        environment = os.environ | {"LD_LIBRARY_PATH": str(mpi.parent / "lib")}
        return result(subprocess.run(command, capture_output=True, env=environment, timeout=120).stdout)

    return run


@pytest.mark.parametrize("collective", COLLECTIVES)
def test_each_collective_is_right_and_its_table_reads_back(probe, collective):
    (run,) = probe(collective, "-b", "1K", "-e", "16K", "-f", "4").runs
    assert (run.phase, run.collective, run.ranks, run.wrong) == ("Passed", collective, 4, 0)
    assert [row.size_bytes for row in run.rows] == [1024, 4096, 16384]


def test_a_ring_copes_with_fewer_elements_than_ranks(probe):
    (run,) = probe("all_reduce", "-b", "8", "-e", "64", "-f", "2", "-d", "int64", "-o", "max", ranks=3).runs
    assert (run.phase, run.wrong, run.datatype, run.op) == ("Passed", 0, "int64", "max")
