import json
from contextlib import suppress
from dataclasses import replace

import pytest

from ncclbench.api.names import YIELDED_ANNOTATION
from ncclbench.cluster.kube import collection_path
from ncclbench.platforms.settings import Settings
from testbed import tools
from testbed.benchmarks import User
from testbed.shell import TestbedError, until
from tests.clouds import add_pair, needs_dra
from tests.specs import rendered, templates

ISOLATING = Settings(network_policy=True)
RBAC = "/apis/rbac.authorization.k8s.io/v1"


def may(cluster, who, *what):
    try:
        return cluster.kubectl("auth", "can-i", *what, f"--as={who}").strip() == "yes"
    except TestbedError:
        return False


def test_an_install_for_one_namespace_has_no_right_outside_it(user, cluster, operator):
    operator.reinstall({"watchNamespaces": [user.namespace], "readNodes": False})
    other = User.in_new_namespace(cluster, f"{user.namespace}-other")
    other.apply("ignored")
    assert user.run("own", machine="p5.48xlarge")["phase"] == "Passed"
    assert "phase" not in other.status("ignored")
    assert not [each for each in cluster.api.items(f"{RBAC}/clusterroles") if "ncclbench" in each["metadata"]["name"]]
    other.clear()
    cluster.kubectl("create", "rolebinding", "dev", "--role=ncclbench-user", "--user=dev", "-n", user.namespace)
    asked = [("create", "ncclscans"), ("create", "pods"), ("get", "secrets"), ("update", "nb", "--subresource=status")]
    assert [may(cluster, "dev", *each, "-n", user.namespace) for each in asked] == [True, False, False, False]


def test_the_admins_limits_hold(user, nodes, cluster, operator):
    operator.reinstall({"allowedImages": ["ours.example/*"], "maxNodesPerBenchmark": 2, "networkPolicy": True})
    refused = [
        ({"image": "theirs.example/x"}, "ImageNotAllowed"),
        ({"nodes": 3}, "TooManyNodes"),
        (
            {"podMetadata": {"annotations": {"devices.gke.io/container.nccl-tests": "- path: /dev/sda"}}},
            "MetadataNotAllowed",
        ),
        ({"podMetadata": {"annotations": {"k8s.v1.cni.cncf.io/networks": "other/net"}}}, "MetadataNotAllowed"),
    ]
    assert [user.run(f"no-{at}", **spec)["reason"] for at, (spec, _) in enumerate(refused)] == [r for _, r in refused]
    nodes.plays["fenced"] = nodes.endless
    user.apply("fenced", image="ours.example/x")
    user.wait("fenced", "Running")
    (policy,) = cluster.api.items(f"/apis/networking.k8s.io/v1/namespaces/{user.namespace}/networkpolicies")
    assert policy["spec"]["ingress"] == [{"from": [{"podSelector": policy["spec"]["podSelector"]}]}]
    own = policy["spec"]["podSelector"]["matchLabels"].items()
    assert [own <= pod["metadata"]["labels"].items() for pod in user.objects("pods")] == [True, True]


@pytest.mark.parametrize("spec", [{"platform": "cpu"}, {"machine": "p5.48xlarge"}])
def test_these_pods_pass_baseline_and_hold_no_token(user, cluster, spec):
    cluster.kubectl("label", "namespace", user.namespace, "pod-security.kubernetes.io/enforce=baseline")
    for template in (*templates(rendered("mpijob", **spec)[-1]), templates(rendered("job", **spec)[-1])[0]):
        template["metadata"]["name"] = "pod"
        pod = cluster.api.request("POST", f"/api/v1/namespaces/{user.namespace}/pods", template, dryRun="All")
        assert "serviceAccountToken" not in json.dumps(pod)


def test_each_run_has_its_own_key_which_is_never_shown(user, nodes, cluster):
    nodes.usual_play = nodes.endless
    for name in "ab":
        user.apply(name, platform="cpu")
        user.wait(name, "Running")
    assert len({secret["data"]["id_rsa"] for secret in user.objects("secrets")}) == 2
    shown = json.dumps([user.status("a"), user.objects("events"), user.objects("jobs")])
    assert "PRIVATE KEY" not in shown + (cluster.state / "operator.log").read_text()


def test_mpi_operator_is_noticed_when_it_comes_and_goes(user, cluster):
    cluster.kubectl("create", "-f", tools.mpijob_crd())
    cluster.await_crds()
    gang = {"priorityClassName": "high", "schedulingPolicy": {"queue": "q", "minAvailable": 3}}
    user.apply("with", placement=gang)
    (job,) = until(lambda: user.objects("mpijobs"), "the MPIJob")
    assert job["spec"]["runPolicy"]["schedulingPolicy"] == {"priorityClass": "high", "queue": "q", "minAvailable": 3}
    cluster.kubectl("delete", "-f", tools.mpijob_crd())
    assert user.wait("with")["reason"] == "JobDeleted"
    assert user.run("without")["resolved"]["backend"] == "job"


def is_resumed_after_yielding(user, root, plural, name, spec):
    api, path = user.cluster.api, f"{root}/namespaces/{user.namespace}/{plural}/{name}"
    until(lambda: "resolved" in user.status(name), "the job")
    api.request("PATCH", path, {"metadata": {"annotations": {YIELDED_ANNOTATION: "true"}}, "spec": spec})
    until(lambda: YIELDED_ANNOTATION not in api.get(path)["metadata"]["annotations"], "the job to be resumed", 30)


def give_back_and_move(user, nodes):
    """From a zone that is gone, then with a Workload, and then under a quota."""
    api, root = user.cluster.api, "/apis/batch/v1"
    nodes.plays["moved"] = None
    user.apply("moved", machine="p5.48xlarge")
    until(lambda: "resolved" in user.status("moved"), "the job")
    elsewhere = {"metadata": {"annotations": {"ncclbench.dev/domains": "gone"}}}
    api.request("PATCH", f"{root}/namespaces/{user.namespace}/jobs/moved", elsewhere)
    is_resumed_after_yielding(user, root, "jobs", "moved", {"suspend": True})
    crd = {
        "group": "kueue.x-k8s.io",
        "scope": "Namespaced",
        "names": {"kind": "Workload", "plural": "workloads"},
        "versions": [
            {"name": "v1beta2", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        ],
    }
    crds, name = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "workloads.kueue.x-k8s.io"
    api.request(
        "POST",
        crds,
        {"metadata": {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved"}}, "spec": crd},
    )
    user.cluster.await_crds()
    uid = user.status("moved")["resolved"]["jobUID"]
    workload = {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "Workload",
        "metadata": {"name": "w", "labels": {"kueue.x-k8s.io/job-uid": uid}},
    }
    api.request("POST", f"/apis/kueue.x-k8s.io/v1beta2/namespaces/{user.namespace}/workloads", workload)
    is_resumed_after_yielding(user, root, "jobs", "moved", {"suspend": True})
    api.request("DELETE", f"{crds}/{name}")
    user.cluster.kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=0", "-n", user.namespace)
    assert user.run("over", machine="p5.48xlarge", startTimeout="5s")["reason"] == "QuotaExceeded"


@needs_dra
def test_the_chart_grants_no_right_that_goes_unused(user, nodes, cluster, operator, drivers):
    start = len(cluster.operator_requests())
    values = {
        "nodeActions": {"allow": "Label"},
        "networkPolicy": True,
        "allowPrivilegedPlatforms": ["*"],
        "replicas": 2,
    }
    operator.reinstall(values | {"backend": "job"}, "--lease=ncclbench/ncclbench")
    for name in ("n2", "n3"):
        nodes.add(name, speed=100 if name == "n3" else 485)
    guards = replace(user, kind="NcclGuard")
    guards.apply("finds-n3")
    scans = replace(user, kind="NcclScan").path()
    until(lambda: any("ownerReferences" not in each["metadata"] for each in cluster.api.items(scans)), "its evidence")
    guards.change("finds-n3", suspend=True)
    guards.wait("finds-n3", "Suspended")
    schedules = replace(user, kind="NcclSchedule")
    schedules.apply("all", schedule="0 0 29 2 *", historyLimit=0, scanTemplate={"spec": {"onBadNode": "Label"}})
    schedules.trigger("all")
    add_pair(cluster, nodes, "a4x-maxgpu-4g-metal")
    # A name that is taken is read, to tell whether an earlier attempt of ours took it.
    for body in rendered("job", "taken", machine="a4x-maxgpu-4g-metal", settings=ISOLATING)[:-1]:
        if body["kind"] != "Secret":
            name = body["kind"].lower()
            body["metadata"] |= {"namespace": user.namespace, "name": body["metadata"]["name"].replace("taken", name)}
            cluster.api.request("POST", collection_path(body), body)
            assert user.run(name, machine="a4x-maxgpu-4g-metal")["reason"] == "NameConflict"
    # What an outdated CRD could not hold is read back from its ConfigMap.
    outdated = {"type": "CrdOutdated", "status": "True", "reason": "CrdOutdated", "message": ""}
    user.run("soak", machine="p5.48xlarge", cycles=100)
    change = {"conditions": [outdated | {"lastTransitionTime": "2030-01-01T00:00:00Z"}]}
    cluster.api.request("PATCH", f"{user.path('soak')}/status", {"status": change})
    nodes.plays["aside"] = None
    user.apply("aside", platform="cpu")
    is_resumed_after_yielding(user, "/apis/batch/v1", "jobs", "aside", {"suspend": True})
    give_back_and_move(user, nodes)
    operator.reinstall(values)
    user.apply("mpi-aside", platform="cpu")
    is_resumed_after_yielding(
        user, "/apis/kubeflow.org/v2beta1", "mpijobs", "mpi-aside", {"runPolicy": {"suspend": True}}
    )
    assert user.run("orphan", machine="p5.48xlarge", startTimeout="3s")["reason"] == "MpiOperatorNotRunning"
    cluster.api.request("DELETE", "/apis/resource.k8s.io/v1/resourceslices")

    roles = cluster.api.items(f"{RBAC}/clusterroles") + cluster.api.items(f"{RBAC}/namespaces/ncclbench/roles")
    own = [
        role
        for role in roles
        if role["metadata"]["name"] in ("ncclbench", "ncclbench-nodes-ncclbench", "ncclbench-lease")
    ]
    granted = {
        (r["apiGroups"][0], name, verb)
        for role in own
        for r in role["rules"]
        for name in r["resources"]
        for verb in r["verbs"]
    }
    assert len(own) == 3
    with suppress(TestbedError):
        until(lambda: granted <= set(cluster.operator_requests()[start:]), "the clean-up", 10, 1)
    assert granted - set(cluster.operator_requests()[start:]) == set()
