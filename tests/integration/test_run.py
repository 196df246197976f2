import json
import signal
import subprocess
import sys
from dataclasses import replace

from testbed import simulated_logs
from testbed.benchmarks import resource
from testbed.shell import until
from testbed.simulated_nodes import Play


def stuck_in(run):
    return lambda job: Play(simulated_logs.whole(job, 485).partition(f"#ncclbench run index={run} ")[0], None)


def test_run_prints_the_result_and_exits_with_it(user, nodes):
    ran = user.cli("run", "-n", user.namespace, "--name", "one", "--env", "NCCL_BUFSIZE=1", "-o", "json")
    assert (ran.returncode, json.loads(ran.stdout)["findings"][0]["code"]) == (0, "UnknownVariable")
    assert "Created NcclBenchmark one" in ran.stderr
    nodes.add("n2")
    nodes.add("n3")
    nodes.speeds["n0"] = 100
    again = user.cli("run", "-n", user.namespace, "--from", "one", "--same-nodes")
    assert (again.returncode, nodes.jobs[-1].nodes, "UnknownVariable" in again.stdout) == (1, ["n0", "n1"], True)
    from_file = user.cli("run", "-n", user.namespace, "-f", "-", stdin=json.dumps(resource("two", {"machine": "x"})))
    assert (from_file.returncode, "UnknownMachine" in from_file.stdout) == (3, True)
    assert "exists already" in user.cli("run", "-n", user.namespace, "--name", "one").stderr


def test_ctrl_c_frees_the_gpus_and_detach_does_not(user, nodes, cluster):
    nodes.plays["held"] = nodes.plays["left"] = stuck_in(1)
    flags = ["run", "-n", user.namespace, "--collective", "all_reduce,all_gather"]
    command = [sys.executable, "-m", "ncclbench", *flags, "--name", "held"]
    with subprocess.Popen(command, env=cluster.environment, stderr=subprocess.PIPE, text=True) as process:
        assert any("16 GiB" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 3
    assert user.status("held")["reason"] == "Cancelled"
    until(lambda: not user.objects("pods"), "the pods to go", 30)
    assert user.cli(*flags, "--name", "left", "--detach").stdout == "left\n"
    assert user.wait("left", "Running")["phase"] == "Running"


def test_run_says_what_is_absent(user, operator, cluster, tmp_path):
    operator.kill()
    ran = user.cli("run", "-n", user.namespace)
    assert (ran.returncode, "no operator" in ran.stderr, cluster.api.items(user.path())) == (2, True, [])
    ran = user.cli(
        "run", "--kubeconfig", replace(cluster.api, url="https://127.0.0.1:1").write_kubeconfig(tmp_path / "k")
    )
    assert (ran.returncode, "no cluster" in ran.stderr) == (2, True)


def test_a_large_sweep_shows_progress_and_keeps_every_row(user, nodes):
    nodes.plays["stuck"] = stuck_in(8)
    user.apply("stuck", sweep={"preset": "flagcx"})
    progress = until(lambda: user.status("stuck").get("progress"), "progress", 30)
    assert (progress["variant"], progress["variants"]) == (7, 24)
    assert "variant 7 of 24" in user.status("stuck")["message"]
    user.change("stuck", cancel=True)
    ran = user.cli(
        "run",
        "-n",
        user.namespace,
        "--name",
        "big",
        "--preset",
        "flagcx",
        "--sweep",
        "A=" + ",".join(map(str, range(80))),
        "-o",
        "json",
    )
    assert [len(run["rows"]) for run in json.loads(ran.stdout)["runs"]] == [32] * 108
    status = user.status("big")
    assert (status["phase"], len(status["runs"]), len(json.dumps(status)) < 256 << 10) == ("Passed", 108, True)


def test_a_manifest_runs_again_with_replace_or_with_kubectl(user, cluster, nodes):
    gate = json.dumps(resource("gate", {"nodes": 2}))
    command = ("run", "-n", user.namespace, "-f", "-")
    assert user.cli(*command, stdin=gate).returncode == 0
    assert "--replace" in user.cli(*command, stdin=gate).stderr
    refused = json.dumps(resource("gate", {"nodes": 2}) | {"metadata": {"name": "gate", "labels": {"not valid": "x"}}})
    assert user.cli(*command, "--replace", stdin=refused).returncode == 2
    assert user.status("gate")["phase"] == "Passed"
    nodes.speeds["n0"] = 100
    assert user.cli(*command, "--replace", stdin=gate).returncode == 1
    nodes.speeds["n0"] = 485
    cluster.kubectl("replace", "--force", "-n", user.namespace, "-f", "-", stdin=gate)
    assert user.wait("gate")["phase"] == "Passed"


def test_several_node_counts_run_in_turn_and_are_listed(user, nodes):
    nodes.add("n2", taints=[{"key": "repair", "value": "yes", "effect": "NoSchedule"}])
    flags = ("--nodes", "2,3", "--name", "curve", "--toleration", "repair=yes:NoSchedule", "--cycles", "2")
    ran = user.cli("run", "-n", user.namespace, *flags, "--collective", "allreduce")
    assert (ran.returncode, [line.split()[1] for line in ran.stdout.splitlines()[-2:]]) == (0, ["2", "3"])
    assert "worstCycleBusbwGBps" in user.status("curve-3")["runs"][0]
    replace(user, kind="NcclScan").run("all")
    listed = json.loads(user.cli("list", "-n", user.namespace, "-o", "json").stdout)
    assert [each["name"] for each in listed] == ["scan/all", "curve-2", "curve-3"]
    assert "did you mean `ncclbench report scan/all`?" in user.cli("report", "all", "-n", user.namespace).stderr
