"""The history in the cluster and in a bucket, through a real API server, on simulated nodes."""

import json
import random
import re
import zipfile
from dataclasses import replace

import pytest

from ncclbench.api.names import HISTORY_LABEL
from testbed.s3 import S3
from testbed.shell import REPOSITORY, until
from testbed.simulated_hardware import Hardware
from testbed.simulated_nodes import Play
from testbed.simulated_parts import DEVICES, LABELS, Fleet


def join(nodes, name):
    nodes.add(name, LABELS, {key: f"{count:g}" for key, count in DEVICES.items()})


def waiting(cluster):
    return cluster.api.items("/api/v1/configmaps", labelSelector=f"{HISTORY_LABEL}=outbox")


def test_a_bad_machine_is_known_under_a_new_name_and_has_a_ticket(user, nodes, cluster, tmp_path):
    nodes.remove_all()
    hardware = {name: Hardware() for name in "abc"} | {"d": Hardware(fault="adapter at x8", place=3, batch=1)}
    fleet = Fleet(hardware, 0.5, random.Random(0), noise=0.004)
    nodes.usual_play = lambda job: Play(fleet.log(job))
    for name in hardware:
        join(nodes, name)
    scans = replace(user, kind="NcclScan")
    assert scans.run("first")["reason"] == "BadNodes"
    ran = user.cli("report", "node/d", "--bundle", tmp_path / "ticket.zip")
    with zipfile.ZipFile(tmp_path / "ticket.zip") as ticket:
        assert (ran.returncode, any(name.endswith(".log") for name in ticket.namelist())) == (1, True), ran.stderr
        assert re.search(r"mlx5_3 .*a088:c203:\w+:0002", ticket.read("ticket/report.md").decode())

    cluster.api.request("DELETE", "/api/v1/nodes/d")
    hardware["e"] = Hardware(batch=1)
    join(nodes, "e")
    (warning,) = (each for each in scans.run("second")["findings"] if each["severity"] == "warning")
    assert (warning["code"], warning["nodes"]) == ("MachineReturned", ["e"])
    found = json.loads(user.cli("report", "fleet", "-o", "json").stdout)
    last = found["machines"][-1]
    assert (found["phase"], found["nodes"], last["name"], last["earlierNames"]) == ("Passed", 4, "e", ["d"])
    assert [(each["parts"], "repairedAt" in each) for each in found["faults"]] == [(["mlx5_3"], True)]


def test_what_0_2_0_left_on_a_node_outlives_it(user, cluster, operator):
    node = json.loads((REPOSITORY / "tests/stored/0.2.0/node.json").read_text())
    ((key, text),) = (each for each in node["metadata"]["annotations"].items() if '"results"' in each[1])
    own = json.loads(text) | {"uid": cluster.api.get("/api/v1/nodes/n0")["metadata"]["uid"]}
    own["results"] = [
        each | {"time": cluster.api.get("/api/v1/nodes/n0")["metadata"]["creationTimestamp"]} for each in own["results"]
    ]
    cluster.api.request("PATCH", "/api/v1/nodes/n0", {"metadata": {"annotations": {key: json.dumps(own)}}})
    operator.restart()
    until(lambda: cluster.api.items("/api/v1/configmaps", labelSelector=f"{HISTORY_LABEL}=nodes"), "the history")
    cluster.api.request("DELETE", "/api/v1/nodes/n0")
    (machine,) = json.loads(user.cli("report", "node/n0", "-o", "json").stdout)["machines"]
    assert (machine["state"], len(machine["tests"])) == ("gone", len(own["results"]))


def test_an_outage_of_a_real_s3_server_loses_nothing_and_blocks_no_test(user, cluster, operator, tmp_path, monkeypatch):
    server = S3(tmp_path)
    for name, value in server.variables.items():
        monkeypatch.setitem(cluster.environment, name, value)
    operator.reinstall({"history": {"url": server.url}})
    with server.running():
        assert user.run("before", env={"HF_TOKEN": "not-for-a-bucket"})["phase"] == "Passed"
    assert waiting(cluster) == []
    assert replace(user, kind="NcclScan").run("during")["phase"] == "Passed"
    user.clear()
    operator.restart()
    assert len(waiting(cluster)) == 3  # the scan, its one test, and its nodes' records
    with server.running():
        until(lambda: not waiting(cluster), "the copies")
        fleet = user.cli("report", "fleet", "--from", server.url, "-o", "json")
        assert json.loads(fleet.stdout)["usableNodes"] == 2, fleet.stderr
        assert user.cli("report", f"{server.url}/results/{user.namespace}/before").stdout.startswith("Passed")
    saved = [path.read_text() for path in tmp_path.glob("buckets/results/fleet/results/**/*.*") if path.is_file()]
    assert (len(saved), any("not-for-a-bucket" in each for each in saved)) == (5, False)


@pytest.mark.parametrize("word", ["node/nobody", "guard/nobody"])
def test_an_unknown_name_is_said_plainly(user, word):
    ran = user.cli("report", word)
    assert (ran.returncode, "nobody" in ran.stderr, "Traceback" in ran.stderr) == (2, True, False)
