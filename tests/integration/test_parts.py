"""Checks of bad and lone nodes, through the operator, on simulated nodes."""

import random
import re
import tarfile
from dataclasses import replace

import pytest

from testbed.simulated_hardware import Hardware
from testbed.simulated_nodes import Play
from testbed.simulated_parts import DEVICES, LABELS, Fleet


@pytest.fixture
def fleet(nodes):
    def make(**hardware):
        nodes.remove_all()
        for name in hardware:
            nodes.add(name, LABELS, {key: str(int(count)) for key, count in DEVICES.items()})
        made = Fleet(hardware, 0.5, random.Random(0), noise=0)
        nodes.usual_play = lambda job: Play(made.log(job))

    return make


def test_a_scan_names_the_part_and_its_bundle_is_a_whole_ticket(user, fleet, operator, tmp_path):
    operator.reinstall({"clusterName": "prod-7"})
    fleet(**dict.fromkeys("abcde", Hardware()), f=Hardware(fault="adapter at x8", place=3))
    status = replace(user, kind="NcclScan").run("night", 240)
    (bad,) = status["badNodes"]
    assert (status["cluster"], bad["providerID"], bad["expectedBusbwGBps"]) == ("prod-7", "simulated://f", 368)
    (part,) = bad["parts"]
    assert part["name"] == "mlx5_3"
    assert re.fullmatch(r"rail 3 runs at 5\d% with two partners; PCIe x8 of x16", part["reading"])
    assert user.cli("report", "scan/night", "-n", user.namespace, "--bundle", tmp_path / "t.tar.gz").returncode == 1
    with tarfile.open(tmp_path / "t.tar.gz") as archive:
        logs = [archive.extractfile(each).read() for each in archive if each.name.endswith(".log")]
    assert (len(logs), len([log for log in logs if b"check name=rails" in log])) == (len(status["kept"]), 1)  # one job


@pytest.mark.parametrize(
    ("fault", "phase", "outcome", "reason"),
    [(None, "Passed", "good", "SwitchPathUnproven"), ("nvlinks down", "Failed", "bad", "LowBandwidth")],
)
def test_a_node_with_no_partner_gets_an_answer(user, fleet, fault, phase, outcome, reason):
    fleet(only=Hardware(fault=fault, place=3 if fault else 0))
    status = replace(user, kind="NcclScan").run("lone", targets={"nodeNames": ["only"]})
    (node,) = status["nodes"]
    assert (status["phase"], node["outcome"], node["reason"]) == (phase, outcome, reason)
    assert [part["name"] for part in node.get("parts", ())] == (["GPU 3"] if fault else [])
