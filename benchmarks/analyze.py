"""`ncclbench analyze` on 200 MB of debug lines, over a Python loop that splits each line."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from testbed import simulated_logs

_FLOOR = "import sys\nfor line in open(sys.argv[1]): line.split()"
_MESSAGES = (
    "AllReduce: opCount {a:x} sendbuff 0x7f{b:010x} recvbuff 0x7e{c:010x} count {a} datatype 7 op 0 root 0",
    "Channel {small:02}/0 : {rank}[{gpu}] -> {small}[{gpu}] [send] via NET/Libfabric/{gpu}/GDRDMA",
    "{a} Bytes -> Algo {gpu} proto 1 time {b}.{small}",
    "transport/net.cc:{small} Cuda Alloc Size {a} pointer 0x7f{c:010x}",
    "New proxy recv connection {a} from local rank {gpu}, transport 2",
    "Mem Realloc old size {a}, new size {b} pointer 0x{c:x}",
)


def _write_log(path: Path, megabytes: int) -> None:
    chance = random.Random(0)
    script = "slots=8\nrun 'index=0 collective=all_reduce' all_reduce_perf -b 8 -e 17179869184 -f 2"
    lines = simulated_logs.whole(simulated_logs.Job("big", script, ["a", "b"]), 485).splitlines(keepends=True)
    with path.open("w") as log:
        for index, line in enumerate(lines, 1):
            log.write(line)
            while log.tell() < index / len(lines) * megabytes * 1e6:
                for message in _MESSAGES * 20:
                    rank, a, b, c = chance.getrandbits(4), *(chance.getrandbits(bits) for bits in (24, 36, 40))
                    text = message.format(a=a, b=b, c=c, small=a % 64, rank=rank, gpu=rank % 8)
                    log.write(f"[1,{rank}]<stdout>:w{rank // 8}:{rank + 40}:{a % 999} [{rank % 8}] NCCL INFO {text}\n")


def _measure(*arguments: str | Path) -> tuple[float, float]:
    """The best of three: seconds, and the peak in MiB."""
    runs = []
    for _ in range(3):
        start = time.monotonic()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, "the log was not read as Passed"
        runs.append((time.monotonic() - start, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.log"), Path(folder, "large.log")
        _write_log(small, 20)
        _write_log(large, 200)
        figures = {
            "split, 200 MB": _measure("-c", _FLOOR, large),
            "analyze, 200 MB": _measure("-m", "ncclbench", "analyze", large),
            "analyze, 20 MB": _measure("-m", "ncclbench", "analyze", small),
        }
    for name, (seconds, memory) in figures.items():
        print(f"{name:>16} {seconds:6.2f} s {memory:5.0f} MiB")
    (floor, _), (seconds, memory), (tenth, _) = figures.values()
    print(
        json.dumps(
            {"ratio": round(seconds / floor, 2), "peakRssMiB": round(memory), "growth": round(seconds / tenth, 1)}
        )
    )


if __name__ == "__main__":
    main()
