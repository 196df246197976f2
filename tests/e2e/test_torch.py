"""Runner torch on real kubelets: real PyTorch with gloo, in an image with no MPI, no ssh and no root."""

import json
import random
import shutil
import sysconfig
from dataclasses import replace

import pytest

from testbed import images, pytorch, rails, training
from testbed.benchmarks import resource
from testbed.pods import has_ended
from testbed.shell import REPOSITORY, until

NODES, MEGABITS, RAILS = 4, rails.MEGABITS, 4
TEST = {
    "runner": "torch",
    "platform": "torch",
    "image": "localhost/training:plain",
    "hardware": {"networkGbits": MEGABITS / 1000},
    "sizes": {"min": "256K", "max": "256K"},
    "iterations": 2,
}
PAIR = TEST | {"placement": {"nodeNames": ["node1", "node2"]}}
long = pytest.mark.long


def fault(name, **where):
    return {"PYTHONPATH": "/opt/faults", "FAULT": name} | {f"FAULT_{key.upper()}": where[key] for key in where}


@pytest.fixture(scope="module")
def values():
    platforms = {"torch": {"extends": "cpu"} | pytorch.mounts(), "torch-rails": rails.platform(2) | pytorch.mounts()}
    return {"platforms": platforms, "allowPrivilegedPlatforms": ["*"]}


@pytest.fixture(scope="module", autouse=True)
def loaded(cluster):
    cluster.load(pytorch.image())


def test_a_benchmark_passes_with_its_checks_and_says_what_it_loaded(user):
    spec = PAIR | {"gpusPerNode": 2, "checks": ["compute"], "parallelism": {"tensor": 2}, "env": {"NCCL_IB_TC": 41}}
    status = user.run("healthy", **spec)
    print(status["message"], status["checks"], status["traffic"])
    assert (status["phase"], status["bandwidthJudged"], status["runs"][0]["ranks"]) == ("Passed", True, 4)
    environment = status["environment"]
    assert (environment["torchVersion"][:5], environment["torchBackend"]) == ("2.10.", "gloo")
    assert environment["rankEnv"]["NCCL_IB_TC"] == "41"
    assert sorted((each["nodes"], len(each["devices"])) for each in status["checks"]) == [
        (["node1"], 2),
        (["node2"], 2),
    ]
    assert [(each["kind"], each["groups"], each["ranks"]) for each in status["traffic"]] == [
        ("tensor", 2, 2),
        ("data", 2, 2),
    ]


@long
def test_a_stopped_rank_ends_the_run_and_its_node_is_named(user):
    status = user.run("hung", stallTimeout="10s", env=fault("SIGSTOP", node="node2"), **PAIR)
    assert (status["phase"], status["reason"], status["findings"][0]["nodes"]) == ("Error", "CollectiveHung", ["node2"])
    until(lambda: not user.objects("pods"), "the pods to go", 60)


@long
@pytest.mark.parametrize(
    ("spec", "reason", "advice"),
    [
        ({"platform": "cpu"}, "PythonMissing", "Python 3.9"),
        ({"platform": "cpu", "image": images.probe}, "TorchMissing", "no PyTorch"),
        ({"runner": "nccl-tests"}, "ExecutableMissing", "set spec.runner to torch"),
        ({"libraryPath": ["/no/such"]}, "LibraryMissing", "/no/such"),
    ],
)
def test_an_image_that_lacks_something_is_called_that(user, spec, reason, advice):
    spec = {name: value().name if callable(value) else value for name, value in spec.items()}
    status = user.run("lacking", **PAIR | spec)
    assert (status["phase"], status["reason"], advice in status["message"]) == ("Error", reason, True)


@long
@pytest.mark.parametrize(
    ("name", "phase", "reason"),
    [
        ("SIGKILL", "Error", "ProcessKilled"),
        ("no memory", "Error", "GpuOutOfMemory"),
        ("slow product", "Failed", "SlowGpu"),
        ("wrong product", "Failed", "GpuComputesWrong"),
    ],
)
@pytest.mark.parametrize("node", ["node1", "node2"])
def test_a_fault_is_found_whichever_pod_has_it(user, name, phase, reason, node):
    status = user.run("faulty", checks=["compute"], env=fault(name, node=node), **PAIR)
    assert (status["phase"], status["reason"], status["findings"][0]["nodes"]) == (phase, reason, [node])


@long
def test_wrong_sums_fail(user):
    status = user.run("wrong", env=fault("wrong sum", rank="1"), **PAIR)
    assert (status["phase"], status["reason"]) == ("Failed", "DataCorruption")


@long
def test_a_scan_names_the_throttled_node_and_its_link(user, cluster):
    test = TEST | {"platform": "torch-rails", "gpusPerNode": 2, "hardware": {"networkGbits": 2 * MEGABITS / 1000}}
    with cluster.throttled("node3", MEGABITS // 2, "rail1"):
        status = replace(user, kind="NcclScan").run("fleet", 600, template={"spec": test}, **rails.SCAN)
    print(user.cli("report", "scan/fleet", "-n", user.namespace).stdout)
    (bad,) = status["badNodes"]
    assert (bad["name"], [part["name"] for part in bad["parts"]], status["counts"]["good"]) == ("node3", ["eth2"], 3)


@long
def test_a_slow_group_is_named_with_its_nodes(user, cluster):
    with cluster.throttled("node3", MEGABITS // 2):
        status = user.run("groups", nodes=4, parallelism={"tensor": 2}, **TEST | {"hardware": None})
    assert (status["phase"], status["reason"]) == ("Failed", "SlowGroup")
    assert [["node3" in group["nodes"] for group in kind["slowGroups"]] for kind in status["traffic"]] == [[True]] * 2


@long
def test_a_sweep_gives_each_variant_its_own_variables(user):
    sweep = {"variants": [{"name": "two", "env": {"GLOO_SOCKET_IFNAME": "eth1,eth2"}}], "baselineRuns": 3}
    status = user.run("sweep", sweep=sweep, **PAIR | {"hardware": None})
    assert [each["winner"] for each in status["sweep"]["ranges"]] == ["two"]


@long
def test_a_deleted_worker_is_named_and_with_no_operator_the_others_end(user, cluster, tmp_path):
    (tmp_path / "values").write_text(json.dumps({"platforms": {"torch": {"extends": "cpu"} | pytorch.mounts()}}))
    spec = resource("hand", TEST | {"nodes": 3, "cycles": 1000})
    manifests = user.cli("render", "-f", "-", "--values", tmp_path / "values", stdin=json.dumps(spec)).stdout
    cluster.kubectl("create", "-n", user.namespace, "-f", "-", stdin=manifests)

    def log():
        return cluster.kubectl(
            "logs", "-n", user.namespace, "-l", "batch.kubernetes.io/job-completion-index=0", "--tail=-1"
        )

    until(lambda: [pod["status"]["phase"] for pod in user.objects("pods")] == ["Running"] * 3, "the pods")
    until(lambda: " float " in log(), "a row")
    victim = next(pod for pod in user.objects("pods") if pod["metadata"]["name"].startswith("hand-2"))
    cluster.kubectl("delete", "-n", user.namespace, "pod", victim["metadata"]["name"])
    until(lambda: not user.held_nodes(), "the others to end", 60)
    result = json.loads(user.cli("analyze", "-", "-o", "json", stdin=log()).stdout)
    cluster.kubectl("delete", "-n", user.namespace, "-f", "-", stdin=manifests)
    assert (result["reason"], result["findings"][0]["nodes"]) == ("WorkerLost", [victim["spec"]["nodeName"]])


@long
@pytest.mark.parametrize(("candidate", "status"), [("one-link", 1), ("two-links", 0)])
def test_ab_catches_an_image_whose_settings_halve_its_speed(user, cluster, candidate, status):
    sides = [pytorch.image("two-links"), pytorch.image(candidate)]
    cluster.load(*sides)
    flags = ["--platform", "torch", "--min-size", "512K", "--max-size", "512K", "--iterations", "2", "-o", "markdown"]
    ran = user.cli("ab", "-n", user.namespace, "--baseline", sides[0].name, "--candidate", sides[1].name, *flags)
    print(ran.stdout, ran.stderr)
    assert (ran.returncode, "GLOO" in ran.stdout, len(ran.stdout) < 1500) == (status, bool(status), True)


@long
@pytest.mark.parametrize("trouble", [None, "throttled", "node killed"])
def test_preflight_in_an_indexed_job(user, cluster, trouble):
    variables = f"NCCLBENCH_NODE=$NODE_NAME PYTHONPATH=/source:/packages:/opt/faults FAULT='{trouble}' FAULT_NODE=node3"
    flags = "--nodes 4 --tolerance-percent 25 --output-dir /tmp/result"
    command = f"{variables} /opt/conda/bin/python3 -m ncclbench preflight {flags} -- echo started; exit"
    folders = {"source": REPOSITORY / "operator", "packages": sysconfig.get_path("purelib")}
    job = pytorch.indexed_job(
        "train", 4, command, {name: {"hostPath": {"path": str(folders[name])}} for name in folders}
    )
    with cluster.throttled("node3", MEGABITS // 2 if trouble == "throttled" else MEGABITS):
        cluster.kubectl("create", "-n", user.namespace, "-f", "-", stdin="\n".join(map(json.dumps, job)))
        until(lambda: list(map(has_ended, user.objects("pods"))) == [True] * 4, "the pods to end", 300)
    ends = {
        pod["spec"]["nodeName"]: pod["status"]["containerStatuses"][0]["state"]["terminated"]
        for pod in user.objects("pods")
    }
    logs = cluster.kubectl("logs", "-n", user.namespace, "-l", "job-name=train")
    print(logs)
    if not trouble:
        assert (logs.count("started\n"), {end["exitCode"] for end in ends.values()}) == (4, {0})
        return
    ((status, message),) = {(end["exitCode"], end["message"]) for node, end in ends.items() if node != "node3"}
    assert (status, "1 node is bad: node3 (" in message, "started" in logs) == (1, True, False)


def failing_job(user, cluster, fault, rank, **changes):
    command = (
        f"/opt/conda/bin/python3 {training.torchrun(2, '$JOB_COMPLETION_INDEX', 'train-0.train', '/app/train.py')}"
    )
    service, job = pytorch.indexed_job(
        "train", 2, f"exec {command}", {"app": {"hostPath": {"path": str(training.SCRIPT.parent)}}}
    )
    variables = {"FAULT": fault, "FAULT_RANK": str(rank), "HF_TOKEN": "not-for-a-bundle", "GLOO_SOCKET_IFNAME": "eth0"}
    container = job["spec"]["template"]["spec"]["containers"][0]
    container["env"] += [{"name": name, "value": value} for name, value in variables.items()]
    container |= changes
    cluster.kubectl("create", "-n", user.namespace, "-f", "-", stdin=json.dumps(service) + json.dumps(job))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("exception", "JobException"),
        *(
            pytest.param(fault, reason, marks=long)
            for fault, reason in training.REASONS.items()
            if fault != "exception"
        ),
    ],
)
def test_diagnose_names_the_rank_and_the_node_of_a_job(user, cluster, tmp_path, fault, reason):
    rank = random.Random(fault).randrange(4)
    failing_job(user, cluster, fault, rank)
    until(lambda: list(map(has_ended, user.objects("pods"))) == [True] * 2, "the pods to end", 180)
    nodes = {pod["metadata"]["name"][:7]: pod["spec"]["nodeName"] for pod in user.objects("pods")}
    ran = user.cli("diagnose", "-n", user.namespace, "job/train", "-o", "json", "--bundle", tmp_path / "job.zip")
    found = json.loads(ran.stdout or "{}")
    assert (ran.returncode, found.get("reason")) == (3, reason), ran
    assert [(each["rank"], each["host"]) for each in found["culprits"]] == [(rank, nodes[f"train-{rank // 2}"])]
    shutil.unpack_archive(tmp_path / "job.zip", tmp_path)
    assert [path.name for path in tmp_path.glob("job/**/*.*") if "not-for-a-bundle" in path.read_text()] == []
    assert json.loads(user.cli("diagnose", tmp_path / "job/inputs", "-o", "json").stdout)["message"] == found["message"]


@long
def test_diagnose_tells_of_a_pod_that_could_not_start(user, cluster):
    failing_job(user, cluster, "", 0, image="localhost/absent")
    until(
        lambda: "ImagePullFailed" in user.cli("diagnose", "-n", user.namespace, "-l", "job-name=train").stdout,
        "the diagnosis",
        60,
    )
