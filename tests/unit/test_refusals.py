"""What planning and `doctor` refuse or warn of."""

from dataclasses import replace

import pytest

from ncclbench.api.errors import PlanError
from ncclbench.doctor.checks import ClusterSurvey, examine
from ncclbench.doctor.facts import DryRun, Queue
from ncclbench.platforms.cluster_state import Holder
from ncclbench.platforms.settings import Settings
from tests.specs import SETTINGS, node, plan, rendered

P5 = {"machine": "p5.48xlarge"}
PAIR = [node("a"), node("b")]
OTHER_PAIR = [node(name, "p4d.24xlarge") for name in "cd"]
HEALTHY = ClusterSurvey(PAIR, SETTINGS, True, True, {"job"}, False, {})


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"nodes_seen": PAIR + OTHER_PAIR}, "AmbiguousMachine"),
        (P5 | {"placement": {"nodeSelector": {"node.kubernetes.io/instance-type": "x"}}}, "ConflictingPlacement"),
        (P5 | {"env": {f"V{index}": "x" * 4096 for index in range(100)}}, "SpecTooLarge"),
        (P5 | {"env": {"NCCL_ALGO": "Rign"}}, "InvalidEnv"),
        (P5 | {"sweep": {"env": {"NCCL_ALGO": ["PAT"]}}}, "NothingToSweep"),
        ({"machine": "BM.GPU.MI300X.8", "collectives": ["hypercube"]}, "UnsupportedCollective"),
    ],
)
def test_a_spec_that_cannot_run(spec, reason):
    with pytest.raises(PlanError) as refused:
        rendered(**spec)
    assert refused.value.reason == reason


def test_planning_warns():
    short = [node(name, devices={"nvidia.com/gpu": 7, "vpc.amazonaws.com/efa": 32}) for name in "ab"]
    unused = {"collectives": [{"name": "alltoall", "minBusbwGBps": 1}]}
    assert [each.code for each in plan(short, expect=unused).warnings] == ["UnusedExpectation", "FewerGpus"]


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, []),
        ({"has_crds": False}, [("NotInstalled", "error")]),
        ({"operator_ready": False}, [("OperatorNotRunning", "error")]),
        ({"operator_ready": None}, [("OperatorNotChecked", "info")]),
        ({"settings": Settings(backend="mpijob")}, [("MpiOperatorMissing", "error")]),
        ({"holders": {"a": [Holder("team/train", 8)]}}, [("NotEnoughNodes", "warning")]),
        ({"nodes": []}, [("NoGpuNodes", "warning")]),
    ],
)
def test_doctor_says_what_is_missing(changes, found):
    assert [(each.code, each.severity) for each in examine(replace(HEALTHY, **changes)).findings] == found


def test_doctor_misses_a_dra_driver():
    nodes = [node(name, "p6e-gb200.36xlarge", {"kubernetes.io/arch": "arm64"}, {"nvidia.com/gpu": 4}) for name in "ab"]
    nodes = [replace(each, allocatable=each.allocatable | {"vpc.amazonaws.com/efa": 4}) for each in nodes]
    for serves in (True, False):
        findings = examine(replace(HEALTHY, nodes=nodes, serves_compute_domains=serves)).findings
        assert ("DraDriverMissing" in [each.code for each in findings]) != serves


K3S = [replace(each, provider_id=f"k3s://{each.name}") for each in PAIR]
OCI = [node(name, "BM.GPU.H100.8", devices={"nvidia.com/gpu": 8}) for name in "ab"]


@pytest.mark.parametrize(
    ("changes", "codes", "values"),
    [
        ({"nodes": OCI}, ["PlatformNotAllowed"], {"allowPrivilegedPlatforms": ["oci-oke"]}),
        ({"backends": {"job", "mpijob"}, "lacks_controller": True}, ["MpiOperatorNotRunning"], {"backend": "job"}),
        (
            {"nodes": K3S, "runtime_classes": ["nvidia"]},
            ["NoRuntimeClass"],
            {"platforms": {"aws-efa": {"runtimeClassName": "nvidia"}}},
        ),
        ({"runtime_classes": ["nvidia"]}, [], None),
        ({"dry_runs": [DryRun(is_allowed=False)]}, ["PodsNotChecked"], None),
        ({"dry_runs": [DryRun(cpu_limit=1)]}, ["CpuLimitTooLow"], None),
        ({"queue": Queue("ours", None)}, ["QueueCannotAdmit"], None),
        ({"queue": Queue("ours", {"cpu", "memory", "nvidia.com/gpu"})}, ["QueueCannotAdmit"], None),
    ],
)
def test_doctor_gives_the_values_that_would_help(changes, codes, values):
    checkup = examine(replace(HEALTHY, **changes))
    assert ([each.code for each in checkup.findings], checkup.values) == (codes, values)
