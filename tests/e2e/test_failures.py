"""Real failures on real kubelets."""

import pytest

from testbed import images, tools
from testbed.shell import until

QUICK = {"platform": "cpu", "sizes": {"max": "1M"}, "iterations": 2}


def test_rows_and_facts_survive_50_mb_of_debug_lines(user, image):
    status = user.run("flood", 300, image=image, env={"MODE": "flood"}, **QUICK)
    assert (status["phase"], len(status["runs"][0]["rows"]), status["environment"]["network"]) == (
        "Passed",
        18,
        "Socket",
    )
    log = user.cli("logs", "flood", "-n", user.namespace).stdout
    assert len(log) < 1 << 20
    assert int(log.partition("trimmed lines=")[2].split()[0]) > 500_000


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"env": {"MODE": "silent"}}, "NoResults"),
        ({"env": {"MODE": "alone"}}, "TooFewRanks"),
        ({"env": {"MODE": "killed"}}, "ProcessKilled"),
        ({"collectives": ["gather"]}, "ExecutableMissing"),
        ({"collectives": ["scatter"]}, "LibraryMissing"),
        ({"image": "localhost/absent:1", "imagePullPolicy": "Never"}, "ImagePullFailed"),
        ({"image": "localhost/absent:1", "startTimeout": "10s"}, "ImagePullFailed"),
    ],
)
def test_each_failure_has_its_reason(user, image, spec, reason):
    status = user.run("failing", **QUICK | {"image": image} | spec)
    assert (status["phase"], status["reason"]) == ("Error", reason)
    if reason in ("ProcessKilled", "ExecutableMissing", "LibraryMissing"):
        assert set(status["findings"][0].get("nodes", ())) <= {"node1", "node2"}
    until(lambda: not user.objects("pods"), "the pods to go", 60)


def test_an_image_without_sshd(user, cluster, tmp_path):
    (tmp_path / "Dockerfile").write_text("ARG BASE\nFROM $BASE\nRUN rm /usr/sbin/sshd\n")
    built = images.build("localhost/ncclbench-no-sshd:1", tmp_path / "Dockerfile", tmp_path, images.probe().name)
    cluster.load(built)
    status = user.run("mute", image=built.name, **QUICK)
    assert (status["reason"], status["findings"][0]["evidence"]) == ("SshRefused", "sshd: not found")


def test_mpijobs_that_nobody_runs(user, cluster):
    crd = tools.mpijob_crd()
    cluster.kubectl("create", "-f", crd)
    cluster.await_crds()
    assert user.run("orphan", startTimeout="5s", **QUICK)["reason"] == "MpiOperatorNotRunning"
    cluster.kubectl("delete", "-f", crd)
    assert user.run("after", **QUICK)["resolved"]["backend"] == "job"
