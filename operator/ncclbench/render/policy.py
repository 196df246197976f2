"""What the cluster's admin allows a benchmark. The operator makes pods with its own rights, so it must ask."""

import re
from fnmatch import fnmatchcase

from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import DOMAINS_ANNOTATION, SCAN_LABEL, YIELDED_ANNOTATION
from ncclbench.api.spec import Metadata
from ncclbench.planning.plan import Plan
from ncclbench.platforms.settings import Settings
from ncclbench.render.pods import MULTUS

# Labels and annotations for which runtimes and webhooks give a pod host devices, credentials or another image.
_GRANTING_METADATA = (
    "devices.gke.io/*", "networking.gke.io/*", "cdi.k8s.io/*", "*.nri.io*", "io.kubernetes.*", "io.katacontainers.*",
    "*multus-cni*", "*.security.*.kubernetes.io/*", "*vault*", "iam.amazonaws.com/*", "eks.amazonaws.com/*",
    "azure.workload.identity/*", "aadpodidbinding", "sidecar.istio.io/userVolume*", "sidecar.istio.io/*Image",
    "inject.istio.io/*", "config.linkerd.io/*",
)  # fmt: skip


# We overwrite our other labels and annotations.
_ACTED_ON = (SCAN_LABEL, YIELDED_ANNOTATION, DOMAINS_ANNOTATION)


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def refusals(plan: Plan, settings: Settings, scan_uid: str | None = None) -> list[PlanError]:
    """`scan_uid` is that of the scan that owns the benchmark."""
    found = [check(plan, settings) for check in (_privileges, _image, _size, _pod_metadata)]
    found.append(_our_own_metadata(plan, scan_uid))
    return [refusal for refusal in found if refusal]


def _privileges(plan: Plan, settings: Settings) -> PlanError | None:
    name = plan.pool.platform_name
    if not plan.platform.privileges or settings.allows_privileges(name):
        return None
    message = (
        f"Platform {name} needs {', '.join(plan.platform.privileges)}; an admin can allow that with the chart's "
        f"value allowPrivilegedPlatforms: [{name}]."
    )
    return PlanError(Code.PlatformNotAllowed, message)


def _image(plan: Plan, settings: Settings) -> PlanError | None:
    image, patterns = str(plan.spec.image), settings.allowed_images
    # The platform's own image is the admin's choice already.
    if not patterns or image == plan.platform.image or _matches(image, patterns):
        return None
    message = f"Image {image} is not among the chart's allowedImages: {', '.join(patterns)}."
    return PlanError(Code.ImageNotAllowed, message)


def _size(plan: Plan, settings: Settings) -> PlanError | None:
    if 0 < settings.max_nodes_per_benchmark < plan.spec.node_count:
        message = f"The chart's maxNodesPerBenchmark is {settings.max_nodes_per_benchmark}; lower spec.nodes."
        return PlanError(Code.TooManyNodes, message)
    return None


def _pod_metadata(plan: Plan, settings: Settings) -> PlanError | None:
    own = plan.spec.pod_metadata or Metadata()
    marks = (own.labels or {}) | (own.annotations or {})
    denied = [key for key in marks if _matches(key, [*_GRANTING_METADATA, *settings.denied_pod_metadata])]
    # Multus takes `namespace/name`, or JSON, for a network of another namespace.
    if re.search("[/{]", marks.get(MULTUS, "")):
        denied.append(MULTUS)
    for key in denied:
        if not _matches(key, settings.allowed_pod_metadata):
            message = f"podMetadata may not set {key}; an admin can list it in the chart's allowedPodMetadata."
            return PlanError(Code.MetadataNotAllowed, message)
    return None


def _our_own_metadata(plan: Plan, scan_uid: str | None) -> PlanError | None:
    for field, own in (("podMetadata", plan.spec.pod_metadata), ("jobMetadata", plan.spec.job_metadata)):
        marks = (own.labels or {}) | (own.annotations or {}) if own else {}
        for key in _ACTED_ON:
            if key in marks and (key, marks[key]) != (SCAN_LABEL, scan_uid):
                return PlanError(Code.MetadataNotAllowed, f"{field} may not set {key}, which is the operator's own.")
    return None
