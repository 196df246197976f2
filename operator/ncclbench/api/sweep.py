"""The libraries under test, and the variants of a sweep."""

from itertools import product
from math import prod
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ncclbench.api.base import AbsolutePath, Duration, Env, EnvName, EnvValue, Model, env_names_rule, rules

MAX_VARIANTS = 128
BASELINE = "baseline"
_MAX_GRID_NAMES = 8
_MAX_NAME = 160
_TOO_MANY = f"a sweep must have from 1 to {MAX_VARIANTS} variants"
# flagos-ai/FlagCX, flagcx/adaptor/tuner.
_PRESETS: dict[str, dict[str, list[str | int]]] = {
    "algorithms": {"NCCL_ALGO": ["Ring", "Tree", "NVLS", "NVLSTree"], "NCCL_PROTO": ["LL", "LL128", "Simple"]},
    "flagcx": {
        "NCCL_ALGO": ["Ring", "Tree"],
        "NCCL_PROTO": ["LL", "LL128", "Simple"],
        "NCCL_NTHREADS": [128, 256],
        "NCCL_MIN_NCHANNELS": [16, 32],
        "NCCL_P2P_NVL_CHUNKSIZE": [1024, 2048],
    },
}
Paths = Annotated[list[AbsolutePath], Field(max_length=32)]


class Fallback(Model):
    nccl_library: AbsolutePath | None = None
    """The file of NCCL or RCCL. Default: the one on the library path."""
    operations: list[Literal["all", "all_reduce", "all_gather", "broadcast", "reduce_scatter"]] | None = Field(
        None, max_length=5
    )
    """The collectives that always go to it. Default: all. With an empty list, only what MSCCL++ cannot do."""


class Mscclpp(Model):
    library: AbsolutePath
    """The file libmscclpp_nccl.so in the image."""
    fallback: Fallback | None = None
    """Lets MSCCL++ hand collectives to NCCL or RCCL. Without it, those that it lacks fail."""


class Variant(Model):
    name: str = Field(pattern=r"^[A-Za-z0-9][-A-Za-z0-9_.=,+ ]*$", max_length=63)
    """The variant's name in the result."""
    env: Env | None = None
    """Variables that are set over the benchmark's."""
    library_path: Paths | None = None
    """Folders that are searched before the benchmark's."""
    preload: Paths | None = None
    """Libraries that are loaded before the benchmark's."""
    mscclpp: Mscclpp | None = None
    """The MSCCL++ to use in place of the benchmark's."""


def _points(grid: dict[str, list[str | int]]) -> int:
    return prod(map(len, grid.values())) if grid else 0


def _cel_count() -> str:
    """CEL cannot fold a list, so the grid's lengths are padded and multiplied one by one."""
    lengths = f"self.env.map(name, size(self.env[name])) + {[1] * _MAX_GRID_NAMES}"
    points = " * ".join(f"n[{index}]" for index in range(_MAX_GRID_NAMES))
    presets = {name: _points(grid) for name, grid in _PRESETS.items()}
    return (
        f"(has(self.env) && size(self.env) > 0 ? [{lengths}].map(n, {points})[0] : 0)"
        f" + (has(self.preset) ? {presets}[self.preset] : 0) + (has(self.variants) ? size(self.variants) : 0)"
    )


class Sweep(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (f"[{_cel_count()}].all(count, count >= 1 && count <= {MAX_VARIANTS})", _TOO_MANY),
            (f"!has(self.variants) || self.variants.all(each, each.name != '{BASELINE}')", f"{BASELINE} is reserved"),
        )
    )

    preset: Literal["algorithms", "flagcx"] | None = None
    """A ready grid: 4 algorithms by 3 protocols, or the 48 points that FlagCX's tuner tries."""
    env: dict[EnvName, Annotated[list[EnvValue], Field(min_length=1, max_length=MAX_VARIANTS)]] | None = Field(
        None, max_length=_MAX_GRID_NAMES, json_schema_extra=env_names_rule()
    )
    """A grid: each combination of these values is a variant."""
    variants: list[Variant] | None = Field(
        None,
        max_length=MAX_VARIANTS,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    """Named variants, which run after those of the grids. Unlike those, each is judged as the baseline is."""
    baseline_runs: int = Field(4, ge=2, le=20, strict=True)
    """How often the baseline runs, first and between the variants, to measure the noise."""
    variant_timeout: Duration | None = None
    """How long one collective of a variant may take. Default: ten times the baseline's time, and at least 20s."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        names = [variant.name for variant in self.variants or ()]
        if len({*names, BASELINE}) <= len(names):
            raise ValueError(f"variants must differ in name, and {BASELINE} is reserved")
        if not 1 <= sum(map(_points, self._grids)) + len(names) <= MAX_VARIANTS:
            raise ValueError(_TOO_MANY)
        return self

    @property
    def _grids(self) -> list[dict[str, list[str | int]]]:
        # In the order that the API server gives a map back in.
        return [grid for grid in (_PRESETS.get(self.preset or ""), dict(sorted((self.env or {}).items()))) if grid]

    def each(self) -> list[Variant]:
        variants: dict[str, Variant] = {}
        taken = {variant.name for variant in self.variants or ()}
        for grid in self._grids:
            for values in product(*grid.values()):
                env = dict(zip(grid, values, strict=True))
                name = ",".join(f"{key}={value}" for key, value in env.items())
                if len(name) > _MAX_NAME or name in variants or name in taken:
                    name = f"{name[:_MAX_NAME]}#{len(variants) + 1}"
                variants[name] = Variant.model_construct(name=name, env=env)
        return [*variants.values(), *(self.variants or ())]
