"""Runs one test in one rank. The arguments are the back end, the test's name, and its flags."""

import os
import sys
import traceback

from ncclbench.pytorch.ranks import compute, groups, sizes, software
from ncclbench.pytorch.ranks.world import SetupError, World, host

# As nccl-tests.
_WRONG_VALUES = 7


def main(arguments: list[str]) -> int:
    backend, test, *flags = arguments
    try:
        if test == "devices":
            print(software.devices())
            return 0
        world = World(backend)
        if test == "compute":
            is_right = compute.run(world)
        elif test == "groups":
            is_right = groups.run(world, flags)
        else:
            is_right = sizes.run(world, test, flags)
        world.leave()
    except Exception as error:
        _report(error)
        return 1
    return 0 if is_right else _WRONG_VALUES


def _report(error: Exception) -> None:
    """Prints each line of the error with its host, as NCCL's own last words come on a later one."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    what = str(error) if isinstance(error, SetupError) else f"{type(error).__name__} in {place.name}: {error}"
    for line in what.splitlines():
        sys.stderr.write(f"[{host()}:{os.getpid()}] {line}\n")
