"""How often `diagnose` names a wrong rank or none, on real and simulated jobs, and what a large job costs it."""

import json
import pickle
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.analyze import measured
from ncclbench.cli import files
from ncclbench.training.explain import explain
from ncclbench.training.reading.files import read
from testbed import slurm, training
from testbed.shell import stop_on_signals
from testbed.simulated_jobs import FAULTS, Job

_JOBS_BY_RANKS = {16: 160, 64: 320, 512: 80, 4096: 8, 16_384: 2}
_FLOOR = "import sys\nfor name in sys.argv[1:]:\n  for line in open(name): line.split()"


def _outcome(folder: Path, ranks: set[int], host: str) -> str:
    """`ranks` are those that may be named, and they are on `host`."""
    culprits = explain(read(files.within([str(folder)]), files.opened)).culprits
    if any(each.rank not in (None, *ranks) or each.host not in (None, host) or not ranks for each in culprits):
        return "wrong"
    return "named" if culprits else "missed" if ranks else "rightly nobody"


def _real() -> Counter[str]:
    chance = random.Random(0)
    outcomes: Counter[str] = Counter()
    with slurm.cluster(3, 100) as cluster:
        for fault in training.REASONS:
            rank = chance.randrange(3 * training.RANKS_PER_NODE)
            folder = training.run(cluster, fault, fault, rank, is_merged=chance.random() < 0.5)
            outcome = _outcome(folder, {rank}, f"host-{rank // training.RANKS_PER_NODE + 1}")
            print(f"real, rank {rank}: {fault:10} {outcome}", flush=True)
            outcomes[outcome] += 1
    return outcomes


def _simulated(ranks: int, count: int) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for seed in range(count):
        chance = random.Random(f"{ranks} {seed}")
        job = Job(ranks, FAULTS[(seed + 3) % len(FAULTS)], chance, cut_share=chance.choice((0, 0.1)))
        with tempfile.TemporaryDirectory() as folder:
            job.write(Path(folder), is_merged=chance.random() < 0.5, with_dumps=ranks <= 512 and chance.random() < 0.3)
            outcome = _outcome(Path(folder), job.culprits, job.host(job.culprit))
        has_no_third_host = job.fault == "link" and ranks == 16
        outcomes["rightly nobody" if has_no_third_host and outcome == "missed" else outcome] += 1
    print(f"{ranks:6} simulated ranks: {dict(outcomes)}", flush=True)
    return outcomes


def _cost() -> dict[str, float]:
    command = ("-m", "ncclbench", "diagnose")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Job(4096, "stuck", random.Random(0)).write(folder / "logs", is_merged=False, with_dumps=False)
        logs = list(folder.glob("logs/*"))
        floor, _ = measured("-c", _FLOOR, *logs)
        seconds, memory = measured(*command, folder / "logs", exit_status=3)
        megabytes = sum(log.stat().st_size for log in logs) / 1e6
        print(f"4,096 ranks, {megabytes:.0f} MB: {seconds:.2f} s over {floor:.2f} s, {memory:.0f} MiB")
        (folder / "large_0").write_bytes(pickle.dumps({"entries": bytes(100 << 20)}))
        (folder / "deep_0").write_bytes(b"\x80\x02" + b"]" * 10**6 + b"a" * (10**6 - 1) + b".")
        refusal = max(measured(*command, folder / dump, exit_status=2)[0] for dump in ("large_0", "deep_0"))
    return {"ratio": round(seconds / floor, 2), "peakRssMiB": round(memory), "refusalSeconds": round(refusal, 2)}


def main() -> None:
    stop_on_signals()
    cost = _cost()
    outcomes = sum((_simulated(ranks, count) for ranks, count in _JOBS_BY_RANKS.items()), Counter[str]())
    if "--simulated" not in sys.argv:
        outcomes += _real()
    missed = 100 * outcomes["missed"] / (outcomes.total() - outcomes["rightly nobody"])
    print(json.dumps({"wrongCulprits": outcomes["wrong"], "missedPercent": round(missed, 1)} | cost))


if __name__ == "__main__":
    main()
