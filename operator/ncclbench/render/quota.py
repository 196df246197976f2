"""Whether a namespace's ResourceQuotas have room for all workers of a run."""

from collections.abc import Sequence

from ncclbench.api.base import Json, quantity_value
from ncclbench.api.codes import Code
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.planning.plan import Plan
from ncclbench.render import pods


def shortfall(plan: Plan, quotas: Sequence[Json], placed: int = 0) -> OutcomeFinding | None:
    """`placed` of its workers exist, and are counted as used already."""
    wanted, workers = _of_a_worker(plan), plan.spec.node_count
    for quota in quotas:
        if quota["spec"].get("scopes") or quota["spec"].get("scopeSelector"):  # it may not apply to these pods
            continue
        used = quota.get("status", {}).get("used", {})
        for name, hard in quota["spec"].get("hard", {}).items():
            left = quantity_value(hard) - quantity_value(used.get(name, 0))
            if name in wanted and wanted[name] * (workers - placed) > left:
                message = (
                    f"ResourceQuota {quota['metadata']['name']} has room for {int(left / wanted[name]) + placed} of "
                    f"{workers} workers: {name} is limited to {hard}"
                )
                return finding(Code.QuotaExceeded, message)
    return None


def _of_a_worker(plan: Plan) -> dict[str, float]:
    """By the names that a quota can have for them."""
    wanted = {"pods": 1.0, "count/pods": 1.0}
    for part, amounts in pods.unclaimed_resources(plan).items():
        for name, amount in amounts.items():
            wanted[f"{part}.{name}"] = quantity_value(amount)
            if part == "requests" and "/" not in name:
                wanted[name] = quantity_value(amount)
    return wanted
