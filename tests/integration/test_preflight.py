"""preflight's processes on loopback, with real PyTorch."""

import os
import subprocess
import sys

import pytest

from testbed import pytorch
from testbed.control_plane import free_port

SHOW = ["sh", "-c", "env | sort; grep '^Sig[BI]' /proc/self/status; ls /proc/self/fd; ulimit -n"]


@pytest.fixture
def start(tmp_path):
    port = free_port()

    def one(rank, *words, nodes=2, **variables):
        peers = ["--nodes", nodes, "--node-rank", rank, "--master-addr", "127.0.0.1", "--port", port]
        command = [sys.executable, "-m", "ncclbench", "preflight", *peers, "--node-name", f"n{rank}", *words]
        return subprocess.Popen(
            list(map(str, command)),
            cwd=tmp_path,
            env=job_env(variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return one


def job_env(variables):
    """With no locale, for which Python would set one."""
    return {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ} | variables


@pytest.mark.parametrize("age", ["newest", pytest.param("oldest", marks=pytest.mark.long)])
def test_the_command_gets_what_it_would_have_got_with_no_preflight(start, tmp_path, age):
    nodes = [start(rank, "--python", pytorch.python(age), "--max-size", "1M", "--", *SHOW) for rank in (0, 1)]
    alone = subprocess.run(SHOW, cwd=tmp_path, env=job_env({}), capture_output=True, text=True, check=True).stdout
    for node in nodes:
        printed, said = node.communicate(timeout=120)
        assert (printed, "Passed" in said) == (alone, True), said


def test_a_process_of_another_job_is_not_taken_for_the_node_that_is_absent(start, tmp_path):
    flags = ["--start-timeout", "6s", "--python", "/bin/false", "--", "echo", "started"]
    ours = [start(rank, *flags, nodes=3, NCCLBENCH_TOKEN="ours") for rank in (0, 1)]
    with start(2, "--output-dir", "other", *flags, nodes=3, NCCLBENCH_TOKEN="theirs") as stranger:
        answers = {(*node.communicate(timeout=60), node.returncode) for node in ours}
        stranger.kill()
    ((printed, said, status),) = answers
    assert (printed, status, "node-rank-2 (never arrived in 6 s)" in said) == ("", 1, True)


@pytest.mark.parametrize(("flags", "expected"), [([], ("started\n", 0)), (["--strict"], ("", 3))])
def test_with_no_pytorch_the_job_starts_untested_unless_that_is_forbidden(start, flags, expected):
    node = start(0, "--python", sys.executable, *flags, "echo", "started", nodes=1)
    printed, said = node.communicate(timeout=60)
    assert ((printed, node.returncode), "TorchMissing" in said) == (expected, True)
