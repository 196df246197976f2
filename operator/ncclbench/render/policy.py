"""What the cluster's admin allows a benchmark. The operator makes pods with its own rights, so it must ask."""

from ncclbench.api.errors import PlanError
from ncclbench.platforms.settings import Settings
from ncclbench.render.plan import Plan


def refusals(plan: Plan, settings: Settings) -> list[PlanError]:
    name, found = plan.pool.platform_name, []
    if plan.platform.privileges and not settings.allows_privileges(name):
        message = (
            f"Platform {name} needs {', '.join(plan.platform.privileges)}; an admin can allow that with the chart's "
            f"value allowPrivilegedPlatforms: [{name}]."
        )
        found.append(PlanError("PlatformNotAllowed", message))
    return found
