"""Real PyTorch for the testbed: conda-forge's CPU build, which pods mount from the cache as it takes a gigabyte."""

from functools import cache
from pathlib import Path

from testbed import images, tools
from testbed.api import Json

_PACKAGES = {
    "newest": ("python=3.11", "pytorch 2.10.* cpu_generic*"),
    "oldest": ("python=3.9", "pytorch 2.1.* cpu_generic*", "numpy=1.26"),
}
_FOLDER = Path(__file__).with_name("torch_image")
FAULTS = _FOLDER / "faults"
"""On the PYTHONPATH, this folder lets the variable FAULT make a rank misbehave."""


def python(age: str = "newest") -> Path:
    return tools.conda(*_PACKAGES[age]) / "python3"


@cache
def image(tag: str = "plain") -> images.Image:
    """Debian's base with no MPI, no ssh and no root. `two-links` and `one-link` also choose gloo's interfaces."""
    return images.build(f"localhost/training:{tag}", _FOLDER / f"Dockerfile.{tag}", _FOLDER, images.sandbox().name)


def mounts(age: str = "newest") -> Json:
    """The fields that give a platform's pods PyTorch, in a folder that is not on their PATH."""
    folders = {"conda": python(age).parent.parent, "faults": FAULTS}
    return {
        "volumes": [{"name": name, "hostPath": {"path": str(folder)}} for name, folder in folders.items()],
        "volumeMounts": [{"name": name, "mountPath": f"/opt/{name}", "readOnly": True} for name in folders],
    }


def indexed_job(name: str, nodes: int, command: str, volumes: Json | None = None) -> list[Json]:
    """Returns a Service and a Job with one pod on each node, as a user would write them. Volume NAME is at /NAME."""
    own = volumes or {}
    mounted = mounts()
    container = {
        "name": "train",
        "image": image().name,
        "command": ["/bin/sh", "-c", command],
        "env": [{"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "volumeMounts": [*mounted["volumeMounts"], *({"name": each, "mountPath": f"/{each}"} for each in own)],
    }
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"job-name": name}}}
    pod = {
        "restartPolicy": "Never",
        "subdomain": name,
        "terminationGracePeriodSeconds": 1,
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
        "volumes": [*mounted["volumes"], *({"name": each} | source for each, source in own.items())],
        "containers": [container],
    }
    job = {"completionMode": "Indexed", "completions": nodes, "parallelism": nodes, "backoffLimitPerIndex": 0}
    service = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {"job-name": name}}
    return [
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": service},
        {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name},
            "spec": job | {"template": {"spec": pod}},
        },
    ]
