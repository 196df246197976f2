"""What `ncclbench doctor` concludes from a look at a cluster."""

from dataclasses import dataclass

from ncclbench.api.base import Json, Record, listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.backends import candidates
from ncclbench.backends.protocol import Backend
from ncclbench.findings.finding import finding, finding_of
from ncclbench.platforms import detect
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.render import policy
from ncclbench.render.plan import Plan, make_plan

INSTALL = "helm install ncclbench charts/ncclbench --namespace ncclbench --create-namespace"


@dataclass(frozen=True)
class ClusterSurvey:
    nodes: list[Node]
    busy: set[str]
    """The nodes on which a pod holds a GPU."""
    settings: Settings
    has_crds: bool
    operator_ready: bool | None
    """None where we may not look."""
    backends: set[str]
    """The names of those whose kind the cluster serves."""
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


def examine(survey: ClusterSurvey) -> Checkup:
    allowed = candidates(survey.settings.backend)
    backend = next((each for each in allowed if each.name in survey.backends), allowed[0])
    findings, reports = _installation(survey, backend), []
    pools = detect.find_pools(survey.nodes, survey.settings.catalogue)
    for pool in pools:
        free, found = _pool(pool, survey)
        reports.append(
            PoolReport(machine=pool.kind, platform=pool.platform_name, nodes=len(pool.nodes), free=free, why=pool.why)
        )
        findings += found
    if not pools:
        findings.append(finding(Code.NoGpuNodes, "No node advertises a GPU").with_severity("warning"))
    elif len([pool for pool in pools if len(pool.nodes) > 1]) > 1:
        findings.append(finding(Code.AmbiguousMachine, "The GPU nodes are of several kinds").with_severity("info"))
    return Checkup(backend=backend.name, pools=reports, findings=findings)


def _refused(error: PlanError) -> Finding:
    return finding_of(error).finding


def _installation(survey: ClusterSurvey, backend: Backend) -> list[Finding]:
    found = []
    if not survey.has_crds:
        found.append(finding(Code.NotInstalled, "The cluster has no ncclbench CRDs", remedy=f"Run `{INSTALL}`."))
    elif survey.operator_ready is False:
        found.append(finding(Code.OperatorNotRunning, "No ncclbench operator is ready"))
    elif survey.operator_ready is None:
        message = "You may not list Deployments, so the operator was not checked and its default values are assumed"
        found.append(finding(Code.OperatorNotChecked, message))
    if backend.name not in survey.backends and (missing := backend.not_installed()):
        found.append(missing)
    return [each.finding for each in found]


def _pool(pool: detect.Pool, survey: ClusterSurvey) -> tuple[int, list[Finding]]:
    spec = BenchmarkSpec(nodes=min(len(pool.nodes), 2), placement=Placement(node_selector=pool.selector))
    try:
        plan = make_plan(spec, pool.nodes, survey.settings)
    except PlanError as error:
        return 0, [_refused(error)]
    found = [*map(_refused, policy.refusals(plan, survey.settings)), *plan.warnings, *_needs(plan, survey)]
    if without := [node.name for node in pool.nodes if node.gpus < (plan.spec.gpus_per_node or 0)]:
        message = f"Nodes advertise fewer than {plan.spec.gpus_per_node} GPUs: {listed(without)}"
        found.append(finding(Code.MissingDevices, message, nodes=without).with_severity("warning"))
    free = [node for node in pool.nodes if node.name not in survey.busy and not plan.why_not_on(node)]
    if len(free) < spec.node_count:
        reasons = sorted({plan.why_not_on(node) or "busy" for node in pool.nodes if node not in free})
        message = f"{len(free)} of {len(pool.nodes)} {pool.kind} nodes are free ({listed(reasons)})"
        remedy = "Free some, or add tolerations to the spec."
        found.append(finding(Code.NotEnoughNodes, message, remedy=remedy).with_severity("warning"))
    return len(free), found


def _needs(plan: Plan, survey: ClusterSurvey) -> list[Finding]:
    found, metadata = [], survey.namespace.get("metadata", {})
    level = metadata.get("labels", {}).get("pod-security.kubernetes.io/enforce")
    if level == "restricted" or (level == "baseline" and plan.platform.privileges):
        message = (
            f"Namespace {metadata['name']} enforces Pod Security {level}, which refuses {plan.pool.platform_name} pods"
        )
        needed = "privileged" if plan.platform.privileges else "baseline"
        found.append(finding(Code.PodSecurityRefused, message, remedy=f"Use a namespace at level {needed}.").finding)
    if plan.platform.compute_domain and not survey.serves_compute_domains:
        message = f"{plan.pool.title} needs a ComputeDomain, and the cluster does not serve them"
        found.append(finding(Code.DraDriverMissing, message, remedy="Install NVIDIA's DRA driver.").finding)
    if not plan.pool.machine.network_gbits:
        message = f"The network rate of {plan.pool.kind} is not known, so its speed will not be judged"
        remedy = "Set spec.hardware.networkGbits, or add the machine in the chart's values."
        found.append(finding(Code.BandwidthNotJudged, message, remedy=remedy).finding)
    return found
