"""What `ncclbench doctor` concludes from a look at a cluster."""

import re
from itertools import zip_longest

from ncclbench.api.base import Json, Record, listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BAD_NODE
from ncclbench.api.result import Finding
from ncclbench.doctor import admission, helm_values, tolerations
from ncclbench.doctor.facts import ClusterSurvey, DryRun
from ncclbench.findings.finding import finding, finding_of
from ncclbench.planning.plan import Plan
from ncclbench.platforms import detect
from ncclbench.render import policy

INSTALL = "helm install ncclbench charts/ncclbench --namespace ncclbench --create-namespace"
_TRAINING_IMAGE = re.compile("torch|train|nemo|megatron|deepspeed|vllm|sglang|rayproject")


class PoolReport(Record):
    machine: str
    platform: str
    nodes: int
    free: int
    largest_run: int = 0
    """The most of the free nodes that share a zone or rack, as the workers of one benchmark must."""
    why: str


class Checkup(Record):
    backend: str
    pools: list[PoolReport]
    findings: list[Finding]
    values: Json | None = None
    """The Helm values that would fix what they can."""


def examine(survey: ClusterSurvey) -> Checkup:
    attempts, pools = survey.attempts(), survey.pools
    findings = [*_installation(survey), *_of_taints(survey)]
    for attempt, dry_run in zip_longest(attempts, survey.dry_runs):
        own = _of_attempt(attempt, dry_run or DryRun(), survey)
        findings += [_as_warning(each) if _is_stray(each, attempts) else each for each in own]
    if not (pools or survey.spec):
        findings.append(finding(Code.NoGpuNodes, "No node advertises a GPU").with_severity("warning"))
    elif not survey.spec and len([pool for pool in pools if len(pool.nodes) > 1]) > 1:
        findings.append(finding(Code.AmbiguousMachine, "The GPU nodes are of several kinds").with_severity("info"))
    return Checkup(
        backend=survey.backend.name,
        pools=[_report(pool, survey) for pool in pools],
        findings=list({(each.code, each.message): each for each in findings}.values()),
        values=helm_values.that_help([each for each in attempts if isinstance(each, Plan)], survey) or None,
    )


def _is_stray(found: Finding, attempts: list[Plan | PlanError]) -> bool:
    """GPUs that are meant for other work are no fault of a cluster that has nodes to benchmark."""
    return found.code in (Code.ImageMismatch, Code.SharedGpus) and any(isinstance(each, Plan) for each in attempts)


def _as_warning(found: Finding) -> Finding:
    return found.model_copy(update={"severity": "warning"})


def _report(pool: detect.Pool, survey: ClusterSurvey) -> PoolReport:
    report = PoolReport(machine=pool.kind, platform=pool.platform_name, nodes=len(pool.nodes), free=0, why=pool.why)
    if isinstance(plan := survey.plan_on(pool), Plan):
        free = [node for node in pool.nodes if not survey.is_busy(node) and not plan.why_not_on(node)]
        report.free, report.largest_run = len(free), max(plan.room({}).by_domain(free).values(), default=0)
    return report


def _installation(survey: ClusterSurvey) -> list[Finding]:
    found, backend = [], survey.backend
    if not survey.has_crds:
        found.append(finding(Code.NotInstalled, "The cluster has no ncclbench CRDs", remedy=f"Run `{INSTALL}`."))
    elif survey.operator_ready is False:
        found.append(finding(Code.OperatorNotRunning, "No ncclbench operator is ready"))
    elif survey.operator_ready is None:
        message = "You may not list Deployments, so the operator was not checked and its default values are assumed"
        found.append(finding(Code.OperatorNotChecked, message))
    if backend.name not in survey.backends and (missing := backend.not_installed()):
        found.append(missing)
    findings = [each.finding for each in found]
    if survey.lacks_controller:  # a warning, as it may hold its Lease under another name
        message = f"The cluster serves {backend.kind}s, and no controller renews the Lease {backend.lease}"
        findings.append(finding(Code.MpiOperatorNotRunning, message).with_severity("warning"))
    return findings


def _of_taints(survey: ClusterSurvey) -> list[Finding]:
    is_used = any(taint["key"] == BAD_NODE for node in survey.nodes for taint in node.taints)
    marks = [BAD_NODE] if is_used or survey.settings.node_actions.allow == "Taint" else []
    gpu_nodes = [node for pool in survey.pools for node in pool.nodes]
    return tolerations.findings(survey.daemon_sets, [*marks, *survey.startup_taints], gpu_nodes)


def _of_attempt(attempt: Plan | PlanError, dry_run: DryRun, survey: ClusterSurvey) -> list[Finding]:
    if isinstance(attempt, PlanError):
        return [finding_of(attempt).finding]
    return [
        *(finding_of(refusal).finding for refusal in policy.refusals(attempt, survey.settings)),
        *attempt.warnings,
        *_of_image(attempt),
        *admission.findings(attempt, dry_run, survey),
        *_of_nodes(attempt, survey),
        *_of_room(attempt, survey),
    ]


def _of_image(plan: Plan) -> list[Finding]:
    image = str(plan.spec.image)
    if plan.spec.runs_torch or plan.image or image == plan.platform.image:
        return []
    found = finding(
        Code.ImageNotChecked, f"Image {image} must hold nccl-tests, Open MPI and sshd, which was not checked"
    )
    is_for_training = _TRAINING_IMAGE.search(image) and "ccl" not in image
    return [found.with_severity("warning" if is_for_training else "info")]


def _of_nodes(plan: Plan, survey: ClusterSurvey) -> list[Finding]:
    found, pool = [], plan.pool
    if not plan.platform.vendor:
        return []
    if plan.platform.compute_domain and not survey.serves_compute_domains:
        message = f"{pool.title} needs a ComputeDomain, and the cluster does not serve them"
        found.append(finding(Code.DraDriverMissing, message, remedy="Install NVIDIA's DRA driver.").finding)
    if not (pool.machine.network_gbits or (plan.spec.hardware and plan.spec.hardware.network_gbits)):
        message = f"The network rate of {pool.kind} is not known, so its speed is judged only if its adapters tell it"
        remedy = "Set spec.hardware.networkGbits, or add the machine in the chart's values."
        found.append(finding(Code.BandwidthNotJudged, message, remedy=remedy).finding)
    if without := [node.name for node in pool.nodes if node.gpus < (plan.spec.gpus_per_node or 0)]:
        message = f"Nodes advertise fewer than {plan.spec.gpus_per_node} GPUs: {listed(without)}"
        found.append(finding(Code.MissingDevices, message, nodes=without).with_severity("warning"))
    if name := helm_values.missing_runtime_class(plan, survey):
        message = f"Pods on {pool.kind} nodes get a GPU driver only with RuntimeClass {name}, unless it is the default"
        found.append(finding(Code.NoRuntimeClass, message).finding)
    return found


def _of_room(plan: Plan, survey: ClusterSurvey) -> list[Finding]:
    if not (shortfall := plan.room(survey.holders).shortfall()):
        return []
    message = f"{plan.pool.kind}: {shortfall.finding.message}" if plan.platform.vendor else shortfall.finding.message
    found = finding(Code.NotEnoughNodes, message, remedy=shortfall.finding.remedy, nodes=shortfall.finding.nodes or ())
    return [found.with_severity("warning")]
