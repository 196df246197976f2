"""A short test of real nodes that have one shaped link for each rank."""

from testbed.api import Json

# Slow enough that two busy cores keep every link full.
MEGABITS = 10
# The nodes share those cores, so their figures differ more than real ones.
SCAN = {"tolerancePercent": 25}


def platform(rails: int) -> Json:
    return {"extends": "cpu", "env": {"NCCL_SOCKET_IFNAME": ",".join(f"eth{rail + 1}" for rail in range(rails))}}


def test(rails: int, megabits: int = MEGABITS) -> Json:
    return {
        "platform": "rails",
        "gpusPerNode": rails,
        "hardware": {"networkGbits": rails * megabits / 1000},
        "sizes": {"min": rails * 128 << 10, "max": rails * 128 << 10},
        "iterations": 2,
        "warmupIterations": 1,
        "check": False,
    }
