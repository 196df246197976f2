"""What each runner cannot do of a spec."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.parallelism import GroupKind
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.platforms.schema import Platform

_LACKING_IN_TORCH = {
    "collectives": ("alltoallv", "hypercube"),
    "datatype": ("uint32", "uint64", "f8e4m3", "f8e5m2"),
    "op": ("mulsum",),
}
_PREFIX_OF_TESTS = "NCCL_TESTS_"


def check(spec: BenchmarkSpec, platform: Platform) -> None:
    """Refuses a field that the spec's runner would ignore."""
    for refusal in _refusals_of_torch(spec, platform) if spec.runs_torch else _refusals_of_nccl_tests(spec):
        raise PlanError(Code.NotForThisRunner, refusal)


def _refusals_of_nccl_tests(spec: BenchmarkSpec) -> Iterator[str]:
    if any("compute" in (checks or ()) for checks in (spec.checks, *(pair.checks for pair in spec.pairs or ()))):
        yield "The compute check runs in PyTorch; set spec.runner to torch, or take it out of spec.checks."
    if spec.parallelism:
        yield "spec.parallelism is measured through PyTorch; set spec.runner to torch, or remove it."


def _refusals_of_torch(spec: BenchmarkSpec, platform: Platform) -> Iterator[str]:
    if not spec.image:
        yield "Runner torch measures inside your own image; set spec.image to one with Python and PyTorch."
    for field, value in (("testsPath", spec.tests_path), ("extraArgs", spec.extra_args)):
        if value:
            yield f"spec.{field} is for nccl-tests, which runner torch does not use; remove it."
    asked: dict[str, Sequence[str]] = {"collectives": spec.collectives, "datatype": [spec.datatype], "op": [spec.op]}
    for field, lacking in _LACKING_IN_TORCH.items():
        for name in (each for each in asked[field] if each in lacking):
            yield f"Runner torch has no {name}; change spec.{field}."
    if spec.op == "avg" and ("int" in spec.datatype or not platform.vendor):
        yield "Runner torch averages only floating-point types, and only on GPUs; change spec.op."
    for env in (spec.env, *(variant.env for variant in spec.variants)):
        for name in (each for each in env or () if each.startswith(_PREFIX_OF_TESTS)):
            yield f"Only nccl-tests reads {name}, and runner torch does not use it; remove it from spec.env or sweep."


def group_kinds(spec: BenchmarkSpec) -> list[GroupKind]:
    """Returns the kinds of group to measure, for a resolved spec."""
    if not spec.parallelism:
        return []
    assert spec.sizes and spec.gpus_per_node
    try:
        kinds = spec.parallelism.kinds(spec.node_count * spec.gpus_per_node)
    except ValueError as error:
        raise PlanError(Code.InvalidSpec, f"In spec.parallelism, {error}; change it, or spec.nodes.") from error
    largest = spec.sizes.each()[-1]
    return [replace(kind, size_bytes=min(kind.size_bytes, largest)) for kind in kinds]
