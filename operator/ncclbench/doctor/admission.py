"""What the namespace would do to a plan's pods: its policies, its limits, its quota and its queue."""

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Finding
from ncclbench.doctor.facts import ClusterSurvey, DryRun, Queue
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.planning import resources
from ncclbench.planning.plan import Plan
from ncclbench.render import pods, quota
from ncclbench.workload import start_blockers


def findings(plan: Plan, dry_run: DryRun, survey: ClusterSurvey) -> list[Finding]:
    found = [
        _pod_security(plan, survey),
        quota.shortfall(plan, survey.quotas),
        *(start_blockers.refusal(message).note for message in dry_run.refusals),
        resources.throttling(dry_run.cpu_limit, plan.spec.gpus_per_node or 1),
    ]
    if not dry_run.is_allowed:
        found.append(finding(Code.PodsNotChecked, "You may not create pods here, so they were not tried"))
    first_of_each: dict[str, Finding] = {}
    for each in filter(None, found):
        first_of_each.setdefault(each.code, each.finding)
    return [*first_of_each.values(), *(_of_queue(plan, survey.queue) if survey.queue else ())]


def _pod_security(plan: Plan, survey: ClusterSurvey) -> OutcomeFinding | None:
    """From the namespace's label, which needs no right to create pods."""
    metadata, privileges = survey.namespace.get("metadata", {}), plan.platform.privileges
    level = metadata.get("labels", {}).get("pod-security.kubernetes.io/enforce")
    if level != "restricted" and not (level == "baseline" and privileges):
        return None
    message = (
        f"Namespace {metadata['name']} enforces Pod Security {level}, which refuses {plan.pool.platform_name} pods"
    )
    remedy = f"Use a namespace at level {'privileged' if privileges else 'baseline'}."
    return finding(Code.PodSecurityRefused, message, remedy=remedy)


def _of_queue(plan: Plan, queue: Queue) -> list[Finding]:
    if queue.covered is None:
        return [finding(Code.QueueCannotAdmit, f"LocalQueue {queue.name} or its ClusterQueue does not exist").finding]
    if lacking := sorted(pods.unclaimed_resources(plan).get("requests", {}).keys() - queue.covered):
        # A warning, as Kueue can be set to ignore some resources.
        message = f"The ClusterQueue behind {queue.name} does not list {listed(lacking, 6)}, which the workers ask for"
        return [finding(Code.QueueCannotAdmit, message).with_severity("warning")]
    return []
