"""What the cluster's admin allows a benchmark. The operator makes pods with its own rights, so it must ask."""

import re
from fnmatch import fnmatchcase

from ncclbench.api.errors import PlanError
from ncclbench.api.spec import Metadata
from ncclbench.platforms.settings import Settings
from ncclbench.render.plan import Plan
from ncclbench.render.pods import MULTUS

# Labels and annotations for which runtimes and webhooks give a pod host devices, credentials or another image.
_GRANTING_METADATA = (
    "devices.gke.io/*", "networking.gke.io/*", "cdi.k8s.io/*", "*.nri.io*", "io.kubernetes.*", "io.katacontainers.*",
    "*multus-cni*", "*.security.*.kubernetes.io/*", "*vault*", "iam.amazonaws.com/*", "eks.amazonaws.com/*",
    "azure.workload.identity/*", "aadpodidbinding", "sidecar.istio.io/userVolume*", "sidecar.istio.io/*Image",
    "inject.istio.io/*", "config.linkerd.io/*",
)  # fmt: skip


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def refusals(plan: Plan, settings: Settings) -> list[PlanError]:
    name, found = plan.pool.platform_name, []
    if plan.platform.privileges and not settings.allows_privileges(name):
        message = (
            f"Platform {name} needs {', '.join(plan.platform.privileges)}; an admin can allow that with the chart's "
            f"value allowPrivilegedPlatforms: [{name}]."
        )
        found.append(PlanError("PlatformNotAllowed", message))
    # The platform's own image is the admin's choice already.
    image, patterns = str(plan.spec.image), settings.allowed_images
    if patterns and image != plan.platform.image and not _matches(image, patterns):
        message = f"Image {image} is not among the chart's allowedImages: {', '.join(patterns)}."
        found.append(PlanError("ImageNotAllowed", message))
    if 0 < settings.max_nodes_per_benchmark < plan.spec.node_count:
        message = f"The chart's maxNodesPerBenchmark is {settings.max_nodes_per_benchmark}; lower spec.nodes."
        found.append(PlanError("TooManyNodes", message))
    own = plan.spec.pod_metadata or Metadata()
    marks = (own.labels or {}) | (own.annotations or {})
    denied = [key for key in marks if _matches(key, [*_GRANTING_METADATA, *settings.denied_pod_metadata])]
    # Multus takes `namespace/name`, or JSON, for a network of another namespace.
    denied += [key for key, value in marks.items() if key == MULTUS and re.search("[/{]", value)]
    if denied := [key for key in denied if not _matches(key, settings.allowed_pod_metadata)]:
        message = f"podMetadata may not set {denied[0]}; an admin can list it in the chart's allowedPodMetadata."
        found.append(PlanError("MetadataNotAllowed", message))
    return found
