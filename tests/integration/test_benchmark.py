import json
import random
import time
from functools import partial

import pytest

from ncclbench.api.names import YIELDED_ANNOTATION
from testbed import simulated_logs
from testbed.benchmarks import resource
from testbed.shell import REPOSITORY, TestbedError, until
from testbed.simulated_nodes import Play
from tests.specs import BAD_SPECS


def hang(job):
    return Play(simulated_logs.whole(job, 485).partition("   1048576 ")[0].rpartition("\n")[0] + "\n", None)


def holds(status):
    return {each["type"] for each in status["conditions"] if each["status"] == "True"}


def assert_freed(user):
    until(lambda: not any(map(user.objects, ("jobs", "pods", "secrets", "services"))), "the job to go", 60)


def test_five_lines_give_a_result(user, cluster):
    status = user.run("first", nodes=2)
    assert (status["phase"], len(status["runs"][0]["rows"]), round(status["peakBusbwGBps"])) == ("Passed", 32, 485)
    assert holds(status) >= {"Finished", "Succeeded", "Ready"}
    assert not holds(status) & {"Failed", "Stalled", "Reconciling"}
    assert [(node["name"], node["providerID"]) for node in status["nodes"]] == [
        (n, f"simulated://{n}") for n in ("n0", "n1")
    ]
    assert (status["resolved"]["backend"], status["resolved"]["spec"]["platform"]) == ("job", "aws-efa")
    assert {"startedAt", "finishedAt", "runSeconds"} <= status["timings"].keys()
    listing = cluster.kubectl("get", "nb", "-n", user.namespace).splitlines()[1].split()
    assert listing[:5] == ["first", "Passed", "2", "p5.48xlarge", str(status["peakBusbwGBps"])]
    assert_freed(user)
    assert {"Created", "Completed"} <= {event["reason"] for event in user.objects("events")}

    log = user.cli("logs", "first", "-n", user.namespace).stdout
    assert json.loads(user.cli("analyze", "-", "-o", "json", stdin=log).stdout)["runs"] == status["runs"]
    cluster.kubectl("delete", "nb", "first", "-n", user.namespace)
    until(
        lambda: [each["metadata"]["name"] for each in user.objects("configmaps")] == ["kube-root-ca.crt"],
        "the log to go",
    )


@pytest.mark.parametrize(("spec", "word"), BAD_SPECS)
def test_a_bad_spec_is_refused_at_apply(cluster, spec, word):
    with pytest.raises(TestbedError, match=word):
        cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=json.dumps(resource("bad", spec)))


def test_the_examples_and_the_plain_install_are_valid(cluster):
    assert "ncclbenchmark.ncclbench.dev/first" in cluster.kubectl(
        "apply", "--dry-run=server", "-f", REPOSITORY / "manifests"
    )


def test_only_ttl_and_cancel_can_change(user, nodes):
    nodes.plays["frozen"] = hang
    user.apply("frozen", env={"A": 1})
    for change in ({"nodes": 3}, {"env": {"A": 2}}, {"env": None}):
        with pytest.raises(TestbedError, match="cannot be changed"):
            user.change("frozen", **change)
    user.wait("frozen", "Running")
    user.change("frozen", cancel=True)
    status = user.wait("frozen")
    assert (status["phase"], status["reason"], len(status["runs"][0]["rows"])) == ("Error", "Cancelled", 17)
    assert holds(status) == {"Finished", "Failed", "Stalled"}
    assert_freed(user)
    user.change("frozen", ttlSecondsAfterFinished=1)
    until(lambda: not user.status("frozen"), "the resource to expire")


@pytest.mark.parametrize("name", ["1.2.3", "a" * 253])
def test_any_name_works(user, name):
    assert user.run(name)["phase"] == "Passed"


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"nodes": 3}, "NotEnoughNodes"),
        ({"machine": "p5en.48xlarge"}, "NotEnoughNodes"),
        ({"resources": {"limits": {"cpu": 500}}}, "Unschedulable"),
        ({"machine": "p7.huge"}, "UnknownMachine"),
        ({"placement": {"nodeSelector": {"a": "b"}}}, "NoGpuNodes"),
        ({"podMetadata": {"labels": {"not valid": "x"}}}, "JobRefused"),
    ],
)
def test_what_cannot_start_ends_with_its_reason(user, spec, reason):
    status = user.run("stuck", startTimeout="3s", **spec)
    assert (status["phase"], status["reason"]) == ("Error", reason)
    assert_freed(user)


def test_a_benchmark_waits_for_an_autoscaler(user, nodes):
    user.apply("patient", nodes=3)
    assert user.wait("patient", "NotEnoughNodes")["phase"] == "Pending"
    nodes.add("n2")
    assert user.wait("patient")["phase"] == "Passed"


def test_busy_gpus_are_named_and_deleting_frees_them(user, nodes, cluster):
    nodes.plays["holder"] = hang
    user.apply("holder")
    user.wait("holder", "Running")
    assert user.run("second", startTimeout="3s")["reason"] == "NotEnoughGpus"
    cluster.api.request("DELETE", user.path("holder"))
    assert_freed(user)


def test_half_placed_benchmarks_do_not_block_each_other(user, nodes, cluster):
    nodes.plays["holder"] = hang
    user.apply("holder")
    user.wait("holder", "Running")
    pods = f"/api/v1/namespaces/{user.namespace}/pods"
    for name, node in (("a", "n0"), ("b", "n1")):
        user.apply(name)
        first = until(partial(cluster.api.items, pods, labelSelector=f"job-name={name}"), "its pods")[0]["metadata"]
        binding = {"metadata": {"name": first["name"]}, "target": {"name": node}}
        cluster.api.request("POST", f"{pods}/{first['name']}/binding", binding)
    cluster.api.request("DELETE", user.path("holder"))
    assert [user.wait(name, seconds=60)["phase"] for name in "ab"] == ["Passed", "Passed"]
    assert [job.name for job in nodes.jobs] == ["holder", "a", "b"]


@pytest.mark.parametrize(
    ("ended", "ours", "reason"),
    [([0, 1], True, "Completed"), ([0], True, "Completed"), ([0], False, "Completed"), ([1], True, "WorkerDeleted")],
)
def test_a_job_that_ends_as_it_is_suspended_has_an_outcome(user, nodes, cluster, operator, ended, ours, reason):
    nodes.plays["late"] = lambda job: Play(simulated_logs.whole(job, 485), None)
    user.apply("late")
    user.wait("late", "Running")
    operator.kill()
    cluster.api.request("PATCH", f"{user.path('late')}/status", {"status": {"nodes": None}})
    pods = user.objects("pods")
    for index in ended:
        nodes.succeed(pods[index])
    marks = {YIELDED_ANNOTATION: "true"} if ours else {}
    job = f"/apis/batch/v1/namespaces/{user.namespace}/jobs/late"
    # Until the Job's controller has seen a pod end, it would delete that one too.
    until(lambda: cluster.api.get(job)["status"].get("succeeded") == len(ended), "the pods to be counted")
    cluster.api.request("PATCH", job, {"metadata": {"annotations": marks}, "spec": {"suspend": True}})
    until(lambda: len(user.objects("pods")) == len(ended), "the other pods to go")
    operator.start()
    status = user.wait("late", seconds=30)
    assert status["reason"] == reason
    if reason == "Completed":
        assert [node["name"] for node in status["nodes"]] == ["n0", "n1"]
    assert_freed(user)


def test_quota_and_pod_security_are_named(user, cluster):
    cluster.kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=8", "-n", user.namespace)
    assert user.run("greedy", startTimeout="5s")["reason"] == "QuotaExceeded"
    cluster.kubectl("label", "namespace", user.namespace, "pod-security.kubernetes.io/enforce=restricted")
    assert user.run("quota")["reason"] == "PodSecurityRefused"


def test_a_job_whose_key_is_refused_does_not_sit_on_its_gpus(user, cluster):
    cluster.kubectl("create", "quota", "keys", "--hard=count/secrets=0", "-n", user.namespace)
    status = user.run("keyless", 30)
    assert (status["reason"], status["findings"][0]["evidence"][:7]) == ("QuotaExceeded", "secrets")
    assert_freed(user)


def test_a_log_that_cannot_be_saved_costs_no_result(user, cluster):
    cluster.kubectl("create", "quota", "logs", "--hard=count/configmaps=0", "-n", user.namespace)
    status = user.run("unsaved")
    assert (status["phase"], status["findings"][-1]["code"], "logRef" in status) == ("Passed", "NotSaved", False)


def test_a_name_that_is_taken_harms_nothing(user, cluster):
    cluster.kubectl("create", "job", "taken", "--image=x", "-n", user.namespace)
    assert user.run("taken")["reason"] == "NameConflict"
    assert len(user.objects("jobs")) == 1


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("reason", ["WorkerDeleted", "WorkerEvicted", "JobDeleted"])
def test_a_run_that_loses_a_pod_ends(user, nodes, cluster, reason, index):
    nodes.plays["victim"] = hang
    user.apply("victim")
    user.wait("victim", "Running")
    pod = user.objects("pods")[index]
    path = f"/api/v1/namespaces/{user.namespace}/pods/{pod['metadata']['name']}"
    if reason == "WorkerEvicted":
        cluster.api.request("PATCH", f"{path}/status", {"status": {"phase": "Failed", "reason": "Evicted"}})
    elif reason == "WorkerDeleted":
        cluster.api.request("DELETE", path)
    else:
        cluster.kubectl("delete", "job", "victim", "-n", user.namespace)
    status = user.wait("victim", seconds=30)
    assert (status["phase"], status["reason"], len(nodes.jobs)) == ("Error", reason, 1)
    assert_freed(user)


def pod_lists(user, name):
    """Where the API server was asked to take each list of its pods from."""
    uid = user.cluster.api.get(user.path(name))["metadata"]["uid"]
    asked = [entry["requestURI"] for entry in user.cluster.audit_log() if uid in entry["requestURI"]]
    return ["memory" if "NotOlderThan" in each else "etcd" for each in asked]


@pytest.mark.parametrize(("exit_code", "last"), [(0, ["memory"]), (1, ["memory", "etcd"])])
def test_only_a_failure_makes_etcd_list_the_namespace(user, nodes, exit_code, last):
    nodes.plays["listed"] = lambda job: Play(simulated_logs.whole(job, 485), exit_code, seconds=2)
    user.run("listed")
    assert pod_lists(user, "listed")[-len(last) :] == last


def test_a_job_that_we_suspended_is_not_read_again_while_its_pods_linger(user, nodes, cluster):
    nodes.plays["slow"] = nodes.endless
    user.apply("slow")
    user.wait("slow", "Running")
    nodes.dead.update(pod["spec"]["nodeName"] for pod in user.objects("pods"))
    suspension = {"metadata": {"annotations": {YIELDED_ANNOTATION: "true"}}, "spec": {"suspend": True}}
    cluster.api.request("PATCH", f"/apis/batch/v1/namespaces/{user.namespace}/jobs/slow", suspension)
    user.wait("slow", "NotEnoughGpus", seconds=30)
    time.sleep(6)  # for the Job's status to settle, and a pass to see that
    before = pod_lists(user, "slow")
    time.sleep(6)  # it looks every five seconds
    after = pod_lists(user, "slow")
    nodes.dead.clear()
    cluster.kubectl("delete", "pods", "--all", "--force", "-n", user.namespace)
    assert after == before


@pytest.mark.parametrize("index", [0, 1])
def test_a_pod_that_the_job_made_twice_ends_no_run(user, nodes, cluster, index):
    nodes.plays["twice"] = lambda job: Play(simulated_logs.whole(job, 485), None)
    user.apply("twice")
    user.wait("twice", "Running")
    pods, path = user.objects("pods"), f"/api/v1/namespaces/{user.namespace}/pods"
    same = {key: pods[index]["metadata"][key] for key in ("labels", "annotations", "ownerReferences")}
    # The finalizer keeps it in view, as a grace period would.
    metadata = same | {"name": "a-duplicate", "finalizers": ["example.com/slow"]}
    spec = pods[index]["spec"] | {"nodeName": None, "nodeSelector": {"no": "node"}}
    cluster.api.request("POST", path, {"metadata": metadata, "spec": spec})
    until(lambda: "deletionTimestamp" in cluster.api.get(f"{path}/a-duplicate")["metadata"], "the Job to delete it")
    time.sleep(1)  # for the operator to see it while the ranks run
    for pod in pods:
        nodes.succeed(pod)
    status = user.wait("twice", seconds=30)
    cluster.api.request("PATCH", f"{path}/a-duplicate", {"metadata": {"finalizers": None}})
    assert (status["reason"], [node["name"] for node in status["nodes"]]) == ("Completed", ["n0", "n1"])


def test_a_run_with_two_launchers_accuses_no_node(user, nodes, cluster):
    nodes.plays["both"] = lambda job: Play(simulated_logs.whole(job, 200), None)
    user.apply("both")
    user.wait("both", "Running")
    launcher, path = user.objects("pods")[0], f"/api/v1/namespaces/{user.namespace}/pods"
    # Without the Job's own labels, so that its controller does not get to delete it first.
    labels = {name: value for name, value in launcher["metadata"]["labels"].items() if name.startswith("ncclbench")}
    metadata = {"name": "second", "labels": labels, "annotations": launcher["metadata"]["annotations"]}
    cluster.api.request("POST", path, {"metadata": metadata, "spec": launcher["spec"]})
    until(lambda: cluster.api.get(f"{path}/second")["status"]["phase"] == "Running", "the second launcher")
    nodes.succeed(launcher)
    status = user.wait("both", seconds=30)
    cluster.api.request("DELETE", f"{path}/second")
    assert (status["phase"], status["reason"], status.get("peakBusbwGBps")) == ("Error", "TwoLaunchers", None)


def test_wrong_values_fail(user, nodes):
    nodes.plays["wrong"] = lambda job: Play(simulated_logs.whole(job, 485, wrong=2), 1)
    status = user.run("wrong")
    assert (status["phase"], status["reason"]) == ("Failed", "DataCorruption")


def test_rows_that_do_not_fit_are_kept_beside_the_status(user, nodes):
    nodes.unreadable_logs = 2
    status = user.run("soak", cycles=100)
    assert status["phase"] == "Passed"
    assert len(json.dumps(status)) < 256 << 10
    assert status["detailsRef"]["configMaps"]


def test_killing_the_operator_loses_nothing_and_repeats_nothing(user, nodes, operator):
    chance, names = random.Random(2), []
    for round_number in range(4):
        assert user.run(f"ready-{round_number}", machine="none")["phase"] == "Error"
        for name in (f"run-{round_number}-{index}" for index in range(3)):
            user.apply(name, platform="cpu")
            names.append(name)
        time.sleep(chance.uniform(0, 0.4))
        operator.kill()
        operator.start()
    assert [user.wait(name)["phase"] for name in names] == ["Passed"] * len(names)
    assert sorted(job.name for job in nodes.jobs) == names
    assert_freed(user)
