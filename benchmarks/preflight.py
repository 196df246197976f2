"""The time of a preflight over that of a bare torchrun under a real Slurm, and its simulated growth with the nodes."""

import json
import sys
import time
from statistics import median

from testbed import pytorch, slurm
from testbed.shell import stop_on_signals
from testbed.simulated_team import SimulatedTeam

_NODES = 4
_MEGABITS = 100
_ROUNDS = 3
_SIZES = (16, 256, 4096)
_ONE_ALL_REDUCE = """import torch, torch.distributed as dist
dist.init_process_group("gloo")
dist.all_reduce(torch.ones(1))
dist.destroy_process_group()
"""


def _timed(cluster: slurm.Slurm, command: str, status: int, text: str = "") -> float:
    start = time.monotonic()
    done = cluster.run("srun", f"--nodes={_NODES}", "sh", "-c", command)
    elapsed = time.monotonic() - start
    assert (done.returncode, text in done.stderr) == (status, True), done.stderr
    return elapsed


def _under_slurm() -> dict[str, float]:
    python = pytorch.python()
    torchrun = (
        f"{python} -m torch.distributed.run --nnodes={_NODES} --node-rank=$SLURM_NODEID --master-addr=node1 one.py"
    )
    preflight = f"{sys.executable} -m ncclbench preflight --python {python} -- true"
    times: dict[str, list[float]] = {"torchrun": [], "healthy": [], "naming": []}
    with slurm.cluster(_NODES, _MEGABITS) as cluster:
        (cluster.state / "one.py").write_text(_ONE_ALL_REDUCE)
        for _ in range(_ROUNDS):
            times["torchrun"].append(_timed(cluster, torchrun, 0))
            times["healthy"].append(_timed(cluster, preflight, 0))
            with cluster.throttled("node3", _MEGABITS // 2):
                times["naming"].append(_timed(cluster, preflight, 1, "1 node is bad: node3"))
    for name, each in times.items():
        print(f"{name:>9}  {'  '.join(f'{seconds:5.1f} s' for seconds in each)}")
    return {f"{name}Ratio": round(median(times[name]) / median(times["torchrun"]), 2) for name in ("healthy", "naming")}


def _waves(size: int) -> int:
    """Returns the most tests that one node ran. Those of one node cannot overlap, and all others can."""
    team = SimulatedTeam(size, {"gpu-0005": "slow rail"})
    concluded = team.preflight()
    assert concluded.excluded == ["gpu-0005"], concluded.answer.line
    waves = max(team.tests_of_pairs.values())
    print(f"{size:5} simulated nodes, one slow: {waves} waves, {team.tests_of_pairs.total() // 2} tests")
    return waves


def main() -> None:
    stop_on_signals()
    ratios = _under_slurm()
    print(json.dumps(ratios | {"waves": {str(size): _waves(size) for size in _SIZES}}))


if __name__ == "__main__":
    main()
