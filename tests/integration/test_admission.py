"""Webhooks, policies, limits and old CRDs, as the operator and `doctor` meet them."""

import json
from contextlib import contextmanager
from dataclasses import replace

import pytest

from ncclbench.api import documents
from testbed import tools
from testbed.benchmarks import resource
from testbed.shell import until
from tests.clouds import add_pair

ADMISSION = "admissionregistration.k8s.io/v1"


@contextmanager
def existing(cluster, *bodies):
    text = documents.dump_all(list(bodies))
    cluster.kubectl("create", "-f", "-", stdin=text)
    try:
        yield
    finally:
        cluster.kubectl("delete", "-f", "-", stdin=text)


def body(kind, name, api="v1", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


def creating(group, plural):
    return [{"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [plural]}]


def doctor(user, *flags, **options):
    ran = user.cli("doctor", "-o", "json", "-n", user.namespace, *flags, **options)
    return {each["code"]: each["message"] for each in json.loads(ran.stdout)["findings"]}


def test_a_webhook_that_is_down_is_shown_and_outlasted(user, cluster):
    hook = {
        "name": "down.example.com",
        "clientConfig": {"url": "https://127.0.0.1:1"},
        "rules": creating("batch", "jobs"),
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    with existing(cluster, body("ValidatingWebhookConfiguration", "down", ADMISSION, webhooks=[hook])):
        until(lambda: "down.example.com" in doctor(user).get("JobRefused", ""), "doctor to meet the webhook", 30)
        user.apply("patient")
        status = user.run("hasty", 30, startTimeout="3s")
        assert (status["reason"], "down.example.com" in status["message"]) == ("JobRefused", True)
        assert (user.status("patient")["phase"], user.status("patient")["reason"]) == ("Pending", "JobRefused")
    assert user.wait("patient", seconds=60)["phase"] == "Passed"


def test_doctor_tries_the_real_pods_and_stores_nothing(user, cluster):
    rule = {"expression": "'team' in object.metadata.labels", "message": "name your team"}
    policy = {"matchConstraints": {"resourceRules": creating("", "pods")}, "validations": [rule]}
    binding = {"policyName": "team", "validationActions": ["Deny"]}
    labelled = json.dumps(resource("own", {"podMetadata": {"labels": {"team": "a"}}}))
    with existing(
        cluster,
        body("ValidatingAdmissionPolicy", "team", ADMISSION, spec=policy),
        body("ValidatingAdmissionPolicyBinding", "team", ADMISSION, spec=binding),
    ):
        until(lambda: "name your team" in doctor(user).get("JobRefused", ""), "doctor to meet the policy", 30)
        assert "JobRefused" not in doctor(user, "-f", "-", stdin=labelled)
    cluster.kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=8", "-n", user.namespace)
    assert "ResourceQuota gpus has room for 1 of 2" in doctor(user)["QuotaExceeded"]
    assert user.objects("pods") + user.objects("jobs") == []


@pytest.mark.parametrize(
    ("limit", "reason"), [({"default": {"cpu": "500m"}}, "LowBandwidth"), ({"max": {"cpu": "2"}}, "CpuLimitTooLow")]
)
def test_a_limit_range_is_outbid_or_gets_the_blame(user, cluster, nodes, limit, reason):
    limits = body("LimitRange", "small", spec={"limits": [{"type": "Container", **limit}]})
    cluster.api.request("POST", f"/api/v1/namespaces/{user.namespace}/limitranges", limits)
    nodes.speeds["n0"] = 100
    assert user.run("slow")["reason"] == reason
    assert ("CpuLimitTooLow" in doctor(user)) == (reason == "CpuLimitTooLow")


def test_an_mpi_operator_too_old_for_sidecars_is_passed_over(user, cluster, nodes, operator):
    operator.reinstall({"allowPrivilegedPlatforms": ["*"]})
    (crd,) = documents.load_all(tools.mpijob_crd().read_bytes())
    spec = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
    pod = spec["mpiReplicaSpecs"]["additionalProperties"]["properties"]["template"]["properties"]["spec"]
    del pod["properties"]["initContainers"]["items"]["properties"]["restartPolicy"]
    add_pair(cluster, nodes, "a3-megagpu-8g")
    with existing(cluster, crd):
        cluster.await_crds()
        assert user.run("sidecar", machine="a3-megagpu-8g")["resolved"]["backend"] == "job"
        assert "JobRefused" not in doctor(user)


def test_a_scan_ends_although_its_mark_is_refused(user, nodes, cluster, operator):
    operator.reinstall({"nodeActions": {"allow": "Taint"}})
    for name, speed in (("n2", 485), ("n3", 485), ("n4", 485), ("n5", 200)):
        nodes.add(name, speed=speed)
    rule = {"expression": "!has(object.spec.taints)", "message": "no taints here"}
    updating = [each | {"operations": ["UPDATE"]} for each in creating("", "nodes")]
    policy = {"matchConstraints": {"resourceRules": updating}, "validations": [rule]}
    binding = {"policyName": "plain", "validationActions": ["Deny"]}
    with existing(
        cluster,
        body("ValidatingAdmissionPolicy", "plain", ADMISSION, spec=policy),
        body("ValidatingAdmissionPolicyBinding", "plain", ADMISSION, spec=binding),
    ):
        status = replace(user, kind="NcclScan").run("refused", 180, onBadNode="Taint")
    refusal = next(each for each in status["findings"] if each["code"] == "ActionNotAllowed")
    assert (status["reason"], refusal["nodes"], "no taints here" in refusal["evidence"]) == ("BadNodes", ["n5"], True)
