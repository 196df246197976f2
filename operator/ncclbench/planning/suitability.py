"""What would break a run once its GPUs are taken: shared GPUs, or an image that does not suit the nodes or the spec."""

from dataclasses import dataclass, replace

from ncclbench.api.base import listed, version_numbers
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.platforms import gpus
from ncclbench.platforms.detect import Pool
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.schema import Image
from ncclbench.platforms.settings import Settings

# The first nccl-tests with each. Source: the tags of NVIDIA/nccl-tests.
_CYCLES_SINCE = "2.13.10"
_FP8_SINCE = "2.15.0"
_ALLTOALLV_SINCE = "2.19.0"


@dataclass(frozen=True)
class Unfit:
    code: Code
    why: str
    """Follows "the node has"."""


def with_image_for_its_gpus(pool: Pool, settings: Settings) -> Pool:
    image = settings.contents_of(pool.platform.image)
    model = pool.machine.model
    if image and image.otherwise and model and model.target and not image.has_code_for(model.target):
        return replace(pool, platform=pool.platform.model_copy(update={"image": image.otherwise}))
    return pool


def check_image(spec: BenchmarkSpec, pool: Pool, image: Image | None) -> None:
    if image and (lack := _lacks_for_machine(image, pool) or _lacks_for_spec(image, spec)):
        message = f"Image {spec.image or pool.platform.image} {lack}"
        raise PlanError(Code.ImageMismatch, finding(Code.ImageMismatch, message).sentence)


def _lacks_for_machine(image: Image, pool: Pool) -> str | None:
    model = pool.machine.model
    cpu = pool.platform.architecture
    vendor = pool.platform.accelerator
    if vendor and not model and not pool.nodes:
        model = gpus.of_instance_type(pool.title, vendor)
    if model and model.target and not image.has_code_for(model.target):
        return f"has no code for the {model.name} ({model.target}), only for {', '.join(image.gpus)}"
    if cpu and image.cpus and cpu not in image.cpus:
        return f"is not built for {cpu}"
    return None


def _lacks_for_spec(image: Image, spec: BenchmarkSpec) -> str | None:
    wanted = {
        "alltoallv": _ALLTOALLV_SINCE if "alltoallv" in spec.collectives else None,
        "cycles above 1": _CYCLES_SINCE if spec.cycles > 1 else None,
        "duration": _CYCLES_SINCE if spec.duration else None,
        spec.datatype: _FP8_SINCE if spec.datatype.startswith("f8") else None,
    }
    for what, since in () if spec.runs_torch else wanted.items():
        if since and image.tests_version and version_numbers(image.tests_version) < version_numbers(since):
            return f"has nccl-tests {image.tests_version} or older, and {what} needs {since}"
    return None


def why_unfit(node: Node, pool: Pool, image: Image | None, asked: int | None = None) -> Unfit | None:
    """Returns why a node cannot take part, if it cannot.

    One rank on each node can live with time slices. NCCL refuses two ranks on one GPU, and any part of MIG's.
    """
    if not pool.platform.vendor:
        return None
    shared = gpus.sharing(node, pool.machine)
    can_serve = asked and asked <= gpus.whole(node) if shared == "MIG" else asked == 1
    if shared and not can_serve:
        return Unfit(Code.SharedGpus, f"GPUs that are divided by {shared}")
    return _image_misfit(node, image) if image else None


def _image_misfit(node: Node, image: Image) -> Unfit | None:
    model = gpus.model(node)
    target = gpus.target(node) or (model.target if model else None)
    if target and not image.has_code_for(target):
        name = model.name if model else node.gpu_product or "a GPU"
        return Unfit(Code.ImageMismatch, f"{name} ({target}), and the image has code for {', '.join(image.gpus)}")
    driver = gpus.driver_version(node) or ""
    major = driver.partition(".")[0]
    if image.min_driver and major.isdecimal() and int(major) < image.min_driver:
        return Unfit(Code.ImageMismatch, f"driver {driver}, and the image needs {image.min_driver} or later")
    return None


def left_out(spec: BenchmarkSpec, pool: Pool, image: Image | None) -> dict[str, Unfit]:
    """Returns the nodes that cannot take part. By name. Refuses the run where too few nodes remain."""
    found = {node.name: why for node in pool.nodes if (why := why_unfit(node, pool, image, spec.gpus_per_node))}
    if found and len(pool.nodes) - len(found) < spec.node_count:
        cause = _about(found)[0]
        raise PlanError(Code(cause.code), cause.sentence, nodes=cause.finding.nodes)
    return found


def warnings(pool: Pool, unfit: dict[str, Unfit]) -> list[Finding]:
    """Returns the warnings about the nodes that are left out. `pool` holds the nodes that remain."""
    found = [each.with_severity("info") for each in _about(unfit, "; the run goes elsewhere")]
    if pool.platform.vendor and (shared := [node.name for node in pool.nodes if gpus.sharing(node, pool.machine)]):
        message = f"Other pods may share the GPUs of {listed(shared)}, and slow the run"
        found.append(finding(Code.SharedGpus, message, remedy="", nodes=shared).with_severity("warning"))
    return found


def _about(unfit: dict[str, Unfit], then: str = "") -> list[OutcomeFinding]:
    by_cause: dict[Unfit, list[str]] = {}
    for name, cause in unfit.items():
        by_cause.setdefault(cause, []).append(name)
    return [
        finding(cause.code, f"{listed(names)} {'have' if names[1:] else 'has'} {cause.why}{then}", nodes=names)
        for cause, names in list(by_cause.items())[:5]
    ]
