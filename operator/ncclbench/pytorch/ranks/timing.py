"""Times a collective as nccl-tests does (src/common.cu, BenchTime)."""

import time

from ncclbench.pytorch.ranks.collectives import Collective
from ncclbench.pytorch.ranks.world import World


def nanoseconds(collective: Collective, world: World, warm_ups: int, iterations: int, has_a_root: bool = False) -> int:
    """Returns this rank's time for one operation. All are enqueued at once, and waited for once."""
    collective.fill()
    world.synchronize()
    world.barrier()
    # These also line the ranks up, more exactly than the barrier can.
    for _ in range(warm_ups):
        collective.run()
    world.synchronize()
    # Gloo's sender returns once the kernel has its bytes.
    must_wait = has_a_root and not world.is_on_gpus
    if must_wait:
        world.barrier()
    start = time.perf_counter_ns()
    for _ in range(iterations):
        collective.run()
    world.synchronize()
    if must_wait:
        world.barrier()
    return max((time.perf_counter_ns() - start) // iterations, 1)
