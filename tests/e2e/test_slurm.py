"""preflight and the sbatch script under a real Slurm, with real PyTorch, the CPU probe and shaped links."""

import json
import random
import subprocess
import sys

import pytest

from ncclbench.probe.install import install
from testbed import pytorch, slurm, training
from testbed.benchmarks import resource
from testbed.shell import until

MEGABITS = 40
NCCLBENCH = [sys.executable, "-m", "ncclbench"]
long = pytest.mark.long


@pytest.fixture(scope="module")
def cluster():
    with slurm.cluster(4, MEGABITS) as started:
        yield started


def preflight(cluster, *words, nodes=4, srun=(), **variables):
    flags = ["--python", pytorch.python(), "--tolerance-percent", "25", "--output-dir", "result"]
    done = cluster.run("srun", f"--nodes={nodes}", *srun, *NCCLBENCH, "preflight", *flags, *words, **variables)
    print(done.stdout, done.stderr)
    return done, [line for line in done.stderr.splitlines() if line.startswith("ncclbench preflight: ")]


def saved(cluster, name):
    return (cluster.state / "result" / name).read_text().strip()


def fault(name, index):
    return {"PYTHONPATH": str(pytorch.FAULTS), "FAULT": name, "FAULT_NODE": f"host-{index}"}


def test_a_healthy_job_starts_in_every_task(cluster):
    job = ["--", "sh", "-c", "echo task $SLURM_PROCID; exit 42"]
    done, lines = preflight(cluster, *job, nodes=2, srun=["--ntasks-per-node=2"])
    assert (done.returncode, sorted(done.stdout.splitlines())) == (42, [f"task {index}" for index in range(4)])
    assert [line.startswith("ncclbench preflight: Passed (Completed): Both nodes work") for line in lines] == [True] * 4


def test_a_throttled_node_is_named_and_no_other(cluster):
    with cluster.throttled("node3", MEGABITS // 2):
        done, lines = preflight(cluster, "--", "echo", "started")
    assert (done.returncode, done.stdout, len(lines), len(set(lines))) == (1, "", 4, 1)
    assert "scontrol update NodeName=node3 State=DRAIN" in lines[0]
    result = json.loads(saved(cluster, "result.json"))
    assert (saved(cluster, "exclude.txt"), result["counts"]["good"]) == ("node3", 3)
    assert [node["domain"] for node in result["nodes"]] == ["leaf1", "leaf1", "leaf2", "leaf2"]


@long
@pytest.mark.parametrize("index", [1, 3])
@pytest.mark.parametrize("name", ["node killed", "node stopped"])
def test_a_node_that_dies_or_hangs_is_named_even_if_it_leads(cluster, name, index):
    _, lines = preflight(cluster, "--stall-timeout", "8s", srun=["--wait=40"], **fault(name, index))
    assert (len(lines), len(set(lines)), saved(cluster, "exclude.txt")) == (3, 1, f"node{index}")


@long
def test_with_a_spare_the_good_nodes_are_named(cluster):
    done, _ = preflight(cluster, "--spares", "1", **fault("wrong product", 2))
    assert (done.returncode, saved(cluster, "nodes.txt"), saved(cluster, "exclude.txt")) == (
        0,
        "node1,node3,node4",
        "node2",
    )


def judged(cluster, spec):
    manifest = json.dumps(
        resource("bench", {"platform": "cpu", "sizes": {"min": "256K", "max": "1M"}, "iterations": 2} | spec)
    )
    script = subprocess.run(
        [*NCCLBENCH, "render", "-f", "-", "--backend", "slurm"], input=manifest, text=True, capture_output=True
    )
    (cluster.state / "bench.sbatch").write_text(script.stdout)
    job = cluster.run("sbatch", "--parsable", "bench.sbatch").stdout.strip()
    until(lambda: not cluster.run("squeue", "--noheader").stdout, "the job", 120, interval=0.5)  # --wait takes 42 s
    log = cluster.state / f"bench-{job}.log"
    print(script.stderr, log.read_text())
    return json.loads(subprocess.run([*NCCLBENCH, "analyze", log, "-o", "json"], capture_output=True).stdout)


@pytest.fixture
def probe(cluster):
    install(cluster.state / "bin")
    return {"testsPath": str(cluster.state / "bin"), "hardware": {"networkGbits": MEGABITS / 1000}}


def test_the_sbatch_script_is_judged_by_its_spec(cluster, probe):
    odd = "'\"; touch odd; $(touch odd) `touch odd`\n#SBATCH --nodes=9"
    result = judged(cluster, probe | {"gpusPerNode": 2, "checks": ["network"], "env": {"ODD": odd}})
    assert (result["phase"], result["bandwidthJudged"], (cluster.state / "odd").exists()) == ("Passed", True, False)
    assert [each["nodes"] for each in result["checks"]] == [["node1", "node2"]]


def test_the_sbatch_script_checks_each_node_alone(cluster, probe):
    """The outcome is left open: the nodes share two cores, so their speeds in memory differ by chance."""
    result = judged(cluster, probe | {"gpusPerNode": 2, "checks": ["nvlink"]})
    assert [(each["nodes"], each["busbwGBps"] > 0) for each in result["checks"]] == [
        (["node1"], True),
        (["node2"], True),
    ]


@long
def test_the_sbatch_script_fails_on_a_slow_link(cluster, probe):
    with cluster.throttled("node2", MEGABITS // 2):
        assert judged(cluster, probe)["reason"] == "LowBandwidth"


@long
def test_the_sbatch_script_runs_pytorch(cluster):
    result = judged(
        cluster, {"runner": "torch", "checks": ["compute"], "env": {"NCCLBENCH_PYTHON": str(pytorch.python())}}
    )
    assert (result["phase"], result["environment"]["torchBackend"], len(result["checks"])) == ("Passed", "gloo", 2)


@long
@pytest.mark.parametrize("fault", training.REASONS)
def test_diagnose_names_the_rank_of_a_job_on_four_hosts(cluster, fault):
    rank = random.Random(fault).randrange(8)
    folder = training.run(cluster, fault, fault, rank, is_merged=rank % 2 == 0, PATIENCE="15")
    found = json.loads(subprocess.run([*NCCLBENCH, "diagnose", folder, "-o", "json"], capture_output=True).stdout)
    assert (found["reason"], [each["rank"] for each in found["culprits"]]) == (training.REASONS[fault], [rank])
