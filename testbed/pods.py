"""What the testbed needs to know of a benchmark's pods. It does not ask the code under test."""

from testbed.api import Json


def is_launcher(pod: Json) -> bool:
    metadata = pod["metadata"]
    index = metadata.get("annotations", {}).get("batch.kubernetes.io/job-completion-index")
    return bool(index == "0" or metadata["labels"].get("ncclbench.dev/role") == "launcher")


def phase(pod: Json) -> str:
    return str(pod["status"]["phase"])


def has_ended(pod: Json) -> bool:
    containers = pod["status"].get("containerStatuses", ())
    return phase(pod) in ("Succeeded", "Failed") or any("terminated" in each["state"] for each in containers)
