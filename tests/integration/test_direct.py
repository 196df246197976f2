"""--direct on a cluster that has nothing of ours."""

import json
import signal
import subprocess
import sys
from contextlib import chdir

import pytest

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.shell import until
from testbed.simulated_nodes import simulated_nodes


@pytest.fixture(scope="module")
def bare():
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        for index in range(5):
            nodes.add(f"n{index}")
        yield User.in_new_namespace(cluster, "team"), nodes


@pytest.fixture
def user(bare, tmp_path):
    with chdir(tmp_path):
        yield bare[0]
    bare[1].speeds.update(dict.fromkeys(bare[1].speeds, 485))
    until(lambda: not bare[0].objects("pods") and not bare[0].objects("jobs"), "the job to go", 30)


def test_the_plain_command_points_to_the_flag(user):
    ran = user.cli("run", "-n", "team")
    assert (ran.returncode, "--direct" in ran.stderr) == (2, True)


def test_a_run_is_saved_where_report_and_compare_read_it(user, bare, tmp_path):
    flags = ["run", "--direct", "-n", "team", "--node", "n0,n1", "--env", "HF_TOKEN=hf_abcdefghijklmnop"]
    first = user.cli(*flags, "--name", "first", "-o", "json")
    assert (first.returncode, json.loads(first.stdout)["bandwidthJudged"]) == (0, True), first.stderr
    bare[1].speeds["n1"] = 200
    assert user.cli("run", "--direct", "-n", "team", "--from", "first", "--name", "second").returncode == 1
    assert "holds a result already" in user.cli(*flags, "--name", "first").stderr
    assert user.cli("report", "ncclbench-results/first", "-o", "json").stdout == first.stdout
    assert user.cli("compare", "ncclbench-results/first", "ncclbench-results/second").returncode == 1
    saved = {path.name: path.read_text() for path in (tmp_path / "ncclbench-results/first").rglob("*.*")}
    assert ("Avg bus bandwidth" in saved["first.log"], "hf_abc" in saved["result.json"]) == (True, False)


def test_a_scan_names_the_slow_node_and_changes_none(user, bare):
    def nodes():
        return [(each["metadata"], each["spec"]) for each in user.cluster.api.items("/api/v1/nodes")]

    before = nodes()
    bare[1].speeds["n3"] = 200
    ran = user.cli("scan", "--direct", "-n", "team", "-o", "json")
    status = json.loads(ran.stdout)
    assert (ran.returncode, [each["name"] for each in status["badNodes"]], status["counts"]["good"]) == (1, ["n3"], 4)
    assert nodes() == before


def test_ctrl_c_deletes_the_job(user, bare):
    bare[1].plays["held"] = bare[1].endless
    command = [sys.executable, "-m", "ncclbench", "run", "--direct", "-n", "team", "--name", "held"]
    with subprocess.Popen(command, env=user.cluster.environment, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Running: ") for line in process.stderr)
        (job,) = user.objects("jobs")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 3
    # These are what end the job of a command that is killed.
    assert {"activeDeadlineSeconds", "ttlSecondsAfterFinished"} <= job["spec"].keys()


def test_lacking_rights_are_named_and_those_of_one_namespace_are_enough(user):
    as_intern = ["run", "--direct", "-n", "team", "--as", "intern", "--machine", "p5.48xlarge"]
    ran = user.cli(*as_intern)
    assert (ran.returncode, "create jobs" in ran.stderr, "get pods/log" in ran.stderr) == (2, True, True)
    resources = "--resource=jobs,pods,pods/log,services,secrets"
    user.cluster.kubectl("create", "role", "runs", "-n", "team", "--verb=create,get,list,patch,delete", resources)
    user.cluster.kubectl("create", "rolebinding", "runs", "-n", "team", "--role=runs", "--user=intern")
    ran = user.cli(*as_intern)
    assert ran.returncode == 0, ran.stderr
    assert "may not list nodes" in user.cli("scan", *as_intern[1:]).stderr
