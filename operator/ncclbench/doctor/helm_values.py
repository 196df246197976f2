"""The chart's values that would remove what `ncclbench doctor` has found."""

from ncclbench.api.base import Json
from ncclbench.backends import candidates
from ncclbench.doctor.facts import ClusterSurvey
from ncclbench.planning.plan import Plan

# They add a runtime for the GPUs and leave the default one alone. Each starts its nodes' provider IDs with its name.
_KEEP_THEIR_RUNTIME = ("k3s://", "rke2://")


def that_help(plans: list[Plan], survey: ClusterSurvey) -> Json:
    settings = survey.settings
    values: Json = {}
    needed = [plan.pool.platform_name for plan in plans if plan.platform.privileges]
    if refused := [name for name in dict.fromkeys(needed) if not settings.allows_privileges(name)]:
        values["allowPrivilegedPlatforms"] = [*settings.allow_privileged_platforms, *refused]
    if survey.lacks_controller or survey.backend.name not in survey.backends:
        values["backend"] = candidates("auto")[-1].name
    for plan in plans:
        if name := missing_runtime_class(plan, survey):
            values.setdefault("platforms", {})[plan.pool.platform_name] = {"runtimeClassName": name}
    return values


def missing_runtime_class(plan: Plan, survey: ClusterSurvey) -> str | None:
    name = plan.platform.vendor
    if plan.placement.runtime_class_name or plan.claims or name not in survey.runtime_classes:
        return None
    return name if any((node.provider_id or "").startswith(_KEEP_THEIR_RUNTIME) for node in plan.pool.nodes) else None
