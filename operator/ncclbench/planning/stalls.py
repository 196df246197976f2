"""How long the ranks may make no progress before the run counts as hung."""

from ncclbench.api.base import seconds, size_bytes
from ncclbench.api.collectives import bus_factor
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.planning import sizing
from ncclbench.platforms.detect import Pool
from ncclbench.platforms.schema import Image

_LEAST_SECONDS = 180
_RANKS_STARTED_PER_SECOND = 32
# The driver compiles NCCL's kernels, in silence, for a GPU that the image has no code for.
_COMPILING_SECONDS = 900
# How many times longer than foreseen a row may take.
_MARGIN_OF_FIRST_ROW = 20
_MARGIN_OF_NEXT_ROW = 3


def timeout_seconds(spec: BenchmarkSpec, pool: Pool, image: Image | None) -> int:
    """Returns how long the ranks may make no progress.

    For a resolved spec. The default covers the start, the warm-up and the first row.
    """
    if spec.stall_timeout:
        return seconds(spec.stall_timeout)
    assert spec.sizes and spec.sizes.min and spec.gpus_per_node
    ranks = spec.node_count * spec.gpus_per_node
    gpu = pool.machine.model
    speeds = (
        sizing.assumed_busbw(sizing.assumed_shape(name, spec, pool, spec.gpus_per_node)) for name in spec.collectives
    )
    seconds_per_byte = bus_factor("all_reduce", ranks) / (min(speeds) * 1e9)
    first_row = size_bytes(spec.sizes.min) * sizing.operations_per_row(spec) * seconds_per_byte
    # Before its first row nccl-tests warms up, in silence, each size from the smallest in steps of two.
    warm_up = 2 * spec.sizes.each()[-1] * (spec.warmup_iterations or 0) * seconds_per_byte
    total = _LEAST_SECONDS + ranks // _RANKS_STARTED_PER_SECOND
    total += int(_MARGIN_OF_FIRST_ROW * first_row + _MARGIN_OF_NEXT_ROW * warm_up)
    if image and image.has_ptx and not (gpu and gpu.target and image.has_code_for(gpu.target, compiled=True)):
        total += _COMPILING_SECONDS
    return 60 * round(total / 60)


def next_row(spec: BenchmarkSpec) -> int:
    """Returns a factor for the time of the next row.

    The next row may take this many times as long as one operation of the last.
    """
    assert spec.sizes
    return _MARGIN_OF_NEXT_ROW * spec.sizes.factor * sizing.operations_per_row(spec)
