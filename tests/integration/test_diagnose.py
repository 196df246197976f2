"""`diagnose` finds a job's pods through a real API server. tests/e2e has jobs that run."""

import json

from testbed.shell import until


def test_a_job_whose_pod_fits_no_node_is_no_pass(user, cluster):
    container = {"name": "c", "image": "x", "resources": {"limits": {"nvidia.com/gpu": 99}}}
    template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    job = {"metadata": {"name": "train"}, "spec": {"template": template}}
    cluster.api.request("POST", f"/apis/batch/v1/namespaces/{user.namespace}/jobs", job)
    until(lambda: any(pod["status"].get("conditions") for pod in user.objects("pods")), "the scheduler")
    ran = user.cli("diagnose", "-n", user.namespace, "jobs.batch/train", "-o", "json")
    assert (ran.returncode, json.loads(ran.stdout or "{}").get("reason")) == (3, "Unschedulable"), ran.stderr
    assert "there is no JobSet train" in user.cli("diagnose", "-n", user.namespace, "jobset/train").stderr
    cluster.kubectl("delete", "job", "train", "-n", user.namespace)
