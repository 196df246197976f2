"""What `ncclbench doctor` concludes from a look at a cluster."""

from dataclasses import dataclass

from ncclbench.api.base import Json, Record, listed
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.result import Finding, Severity
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.platforms import detect
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.render import policy
from ncclbench.render.plan import Plan, make_plan
from ncclbench.verdict.notes import note

INSTALL = "helm install ncclbench charts/ncclbench --namespace ncclbench --create-namespace"


@dataclass(frozen=True)
class Survey:
    nodes: list[Node]
    busy: set[str]
    """The nodes on which a pod holds a GPU."""
    settings: Settings
    has_crds: bool
    operator_ready: bool | None
    """None where we may not look."""
    serves_mpijobs: bool
    serves_compute_domains: bool
    namespace: Json


class PoolReport(Record):
    machine: str
    platform: str
    nodes: int
    free: int
    why: str


class Checkup(Record):
    backend: str
    pools: list[PoolReport]
    findings: list[Finding]


def examine(survey: Survey) -> Checkup:
    wanted = survey.settings.backend
    backend = wanted if wanted != "auto" else "mpijob" if survey.serves_mpijobs else "job"
    findings, reports = _installation(survey, backend), []
    pools = detect.find_pools(survey.nodes, survey.settings.catalogue)
    for pool in pools:
        free, found = _pool(pool, survey)
        reports.append(
            PoolReport(machine=pool.kind, platform=pool.platform_name, nodes=len(pool.nodes), free=free, why=pool.why)
        )
        findings += found
    if not pools:
        remedy = "Install the GPU device plugin; set spec.machine for a pool scaled to zero, or spec.platform to cpu."
        findings.append(_finding("warning", "NoGpuNodes", "No node advertises a GPU", remedy))
    elif sum(len(pool.nodes) > 1 for pool in pools) > 1:
        message = "The GPU nodes are of several kinds"
        findings.append(_finding("info", "AmbiguousMachine", message, "Set spec.machine in each benchmark."))
    return Checkup(backend=backend, pools=reports, findings=findings)


def _finding(severity: Severity, code: str, message: str, remedy: str | None = None) -> Finding:
    return note("Passed", code, message, remedy, severity=severity).finding


def _refused(error: PlanError) -> Finding:
    return note("Error", error.reason, str(error), nodes=error.nodes).finding


def _installation(survey: Survey, backend: str) -> list[Finding]:
    found = []
    if not survey.has_crds:
        found.append(_finding("error", "NotInstalled", "The cluster has no ncclbench CRDs", f"Run `{INSTALL}`."))
    elif survey.operator_ready is False:
        remedy = "Run `kubectl get pods -A -l app.kubernetes.io/name=ncclbench`."
        found.append(_finding("error", "OperatorNotRunning", "No ncclbench operator is ready", remedy))
    elif survey.operator_ready is None:
        message = "You may not list Deployments, so the operator was not checked and its default values are assumed"
        found.append(_finding("info", "OperatorNotChecked", message, "Give its values with --values."))
    if backend == "mpijob" and not survey.serves_mpijobs:
        remedy = "Install mpi-operator, or set the chart's backend to auto."
        found.append(_finding("error", "MpiOperatorMissing", "The cluster does not serve MPIJob v2beta1", remedy))
    return found


def _pool(pool: detect.Pool, survey: Survey) -> tuple[int, list[Finding]]:
    spec = BenchmarkSpec(nodes=min(len(pool.nodes), 2), placement=Placement(node_selector=pool.selector))
    try:
        plan = make_plan(spec, pool.nodes, survey.settings)
    except PlanError as error:
        return 0, [_refused(error)]
    found = [*map(_refused, policy.refusals(plan, survey.settings)), *plan.warnings, *_needs(plan, survey)]
    if without := [node.name for node in pool.nodes if node.gpus < (plan.spec.gpus_per_node or 0)]:
        message = f"Nodes advertise fewer than {plan.spec.gpus_per_node} GPUs: {listed(without)}"
        found.append(note("Passed", "MissingDevices", message, "Check their device plugin.", nodes=without).finding)
    free = [node for node in pool.nodes if node.name not in survey.busy and not plan.why_not_on(node)]
    if len(free) < spec.node_count:
        reasons = sorted({plan.why_not_on(node) or "busy" for node in pool.nodes if node not in free})
        message = f"{len(free)} of {len(pool.nodes)} {pool.kind} nodes are free ({listed(reasons)})"
        found.append(_finding("warning", "NotEnoughNodes", message, "Free some, or add tolerations to the spec."))
    return len(free), found


def _needs(plan: Plan, survey: Survey) -> list[Finding]:
    found, metadata = [], survey.namespace.get("metadata", {})
    level = metadata.get("labels", {}).get("pod-security.kubernetes.io/enforce")
    if level == "restricted" or (level == "baseline" and plan.platform.privileges):
        message = (
            f"Namespace {metadata['name']} enforces Pod Security {level}, which refuses {plan.pool.platform_name} pods"
        )
        needed = "privileged" if plan.platform.privileges else "baseline"
        found.append(_finding("error", "PodSecurityRefused", message, f"Use a namespace at level {needed}."))
    if plan.platform.compute_domain and not survey.serves_compute_domains:
        message = f"{plan.pool.title} needs a ComputeDomain, and the cluster does not serve them"
        found.append(_finding("error", "DraDriverMissing", message, "Install NVIDIA's DRA driver."))
    if not plan.pool.machine.network_gbits:
        message = f"The network rate of {plan.pool.kind} is not known, so its speed will not be judged"
        remedy = "Set spec.hardware.networkGbits, or add the machine in the chart's values."
        found.append(_finding("info", "BandwidthNotJudged", message, remedy))
    return found
