"""The outcome of the compute check: each GPU's values, and its speed beside the others of its model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ncclbench.api.codes import Code
from ncclbench.api.result import Check, DeviceSpeed, Part
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.markers import Launch
from ncclbench.verdict.check_findings import MOST_OF_A_KIND
from ncclbench.verdict.statistics import upper_quartile
from ncclbench.verdict.survey import DeviceSurvey
from ncclbench.verdict.untabled_checks import UntabledCheck

# Healthy GPUs differ by up to a tenth at their power limit. Cores share caches and threads with other work.
_SHARE_OF_PEERS = 0.8
_SHARE_OF_PEERS_ON_CPUS = 0.3
_CPU = "CPU"


@dataclass(frozen=True)
class _Usual:
    tflops: float
    copy_gbps: float


def judge(
    untabled: list[UntabledCheck], launch: Launch, survey: DeviceSurvey
) -> tuple[list[Check], list[OutcomeFinding]]:
    """Returns one check for each node, and the findings."""
    own = [each for each in untabled if each.name == "compute"]
    checks = []
    findings: list[OutcomeFinding] = []
    for each, (node, faults) in zip(own, faults_by_node(own, launch, survey), strict=True):
        check = Check(name="compute", nodes=[node], phase="Passed", devices=list(map(_speed, each.lines)) or None)
        if faults:
            check.phase = faults[0].outcome
            check.reason = faults[0].code
        checks.append(check)
        findings += faults
    findings.sort(key=_gravity)
    if alone := [model for model, alike in _by_model(own).items() if len(alike) == 1]:
        findings.append(finding(Code.ComputeNotCompared, f"The speed of the only {alone[0]} was compared with nothing"))
    return checks, findings[:MOST_OF_A_KIND]


def faults_by_node(
    checks: list[UntabledCheck], launch: Launch, survey: DeviceSurvey
) -> Iterator[tuple[str, list[OutcomeFinding]]]:
    """Yields the node of each compute check, and its faults with the gravest first."""
    usual = {
        model: _Usual(upper_quartile([one.tflops for one in alike]), upper_quartile([one.copy_gbps for one in alike]))
        for model, alike in _by_model(checks).items()
    }
    nodes = dict(enumerate(worker.values.get("node", "") for worker in launch.workers))
    for each in checks:
        node = nodes.get(each.marker.number("worker") or 0, "")
        faults = [_fault(line, usual[line["model"].strip()], node, survey) for line in each.lines]
        yield node, sorted(filter(None, [*faults, each.trouble]), key=_gravity)


def _gravity(fault: OutcomeFinding) -> tuple[bool, bool]:
    return fault.code != Code.GpuComputesWrong, fault.outcome != "Failed"


def _by_model(checks: list[UntabledCheck]) -> dict[str, list[DeviceSpeed]]:
    by_model: dict[str, list[DeviceSpeed]] = defaultdict(list)
    for line in (line for each in checks for line in each.lines):
        by_model[line["model"].strip()].append(_speed(line))
    return by_model


def _speed(line: re.Match[str]) -> DeviceSpeed:
    name = f"{_CPU if line['model'].strip() == _CPU else 'GPU'} {line['index']}"
    return DeviceSpeed(name=name, tflops=float(line["tflops"]), copy_gbps=float(line["copy"]), wrong=int(line["wrong"]))


def _fault(line: re.Match[str], usual: _Usual, node: str, survey: DeviceSurvey) -> OutcomeFinding | None:
    speed = _speed(line)
    least = _SHARE_OF_PEERS_ON_CPUS if speed.name.startswith(_CPU) else _SHARE_OF_PEERS
    if speed.wrong:
        found = finding(Code.GpuComputesWrong, "A GPU alone gave wrong results")
        how = f"{speed.wrong:,} wrong values"
    elif speed.tflops < least * usual.tflops:
        found = finding(Code.SlowGpu, "Matrix multiplication is slow")
        how = f"{speed.tflops:g} TFLOP/s, {speed.tflops / usual.tflops:.0%} of its peers' {usual.tflops:g}"
    elif speed.copy_gbps < least * usual.copy_gbps:
        found = finding(Code.SlowGpu, "Copying within a GPU's memory is slow")
        how = f"{speed.copy_gbps:g} GB/s, {speed.copy_gbps / usual.copy_gbps:.0%} of its peers' {usual.copy_gbps:g}"
    else:
        return None
    traced = found.with_parts([_part(node, speed.name, line["bus"], how, survey)])
    traced.finding.remedy = found.finding.remedy
    return traced


def _part(node: str, name: str, bus: str, how: str, survey: DeviceSurvey) -> Part:
    """Returns the GPU at that address, or else with that index, with its serial and whatever reads oddly."""
    gpus = survey.hosts[node].of_kind("gpu") if node in survey.hosts else []
    at_address = [gpu for gpu in gpus if ":" in bus and (gpu.pci_address or "").startswith(bus)]
    gpu = next(iter(at_address or [each for each in gpus if each.name == name]), None)
    if not gpu:
        return Part(node=node, kind="gpu", name=name, reading=how)
    return gpu.as_part("; ".join([how, *(each.text for each in survey.oddities if each.device == gpu)]))
