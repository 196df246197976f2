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
