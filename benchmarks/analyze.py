"""`ncclbench analyze` on large logs, over a Python loop that splits each line, and how soon it refuses a huge file."""

import json
import os
import random
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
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


def _repeated_lines(chance: random.Random) -> Iterator[str]:
    """Six templates, in which only the numbers change."""
    for message in _MESSAGES * 20:
        rank, a, b, c = chance.getrandbits(4), *(chance.getrandbits(bits) for bits in (24, 36, 40))
        text = message.format(a=a, b=b, c=c, small=a % 64, rank=rank, gpu=rank % 8)
        yield f"[1,{rank}]<stdout>:w{rank // 8}:{rank + 40}:{a % 999} [{rank % 8}] NCCL INFO {text}\n"


def _distinct_lines(chance: random.Random) -> Iterator[str]:
    """Warnings of which no two have the same words."""
    for rank in range(16):
        words = "".join(chance.choices(string.ascii_lowercase + "    ", k=30)).split()
        yield f"w{rank // 8}:{rank + 40}:77 [{rank % 8}] net.cc:{rank} NCCL WARN {' '.join(words)} failed\n"


def _write_log(path: Path, megabytes: float, noise: Callable[[random.Random], Iterator[str]]) -> None:
    chance = random.Random(0)
    script = "slots=8\nbenchmarks() {\nrun 'index=0 collective=all_reduce' all_reduce_perf -b 8 -e 17179869184 -f 2\n}"
    lines = simulated_logs.whole(simulated_logs.Job("big", script, ["a", "b"]), 485).splitlines(keepends=True)
    with path.open("w") as log:
        for index, line in enumerate(lines, 1):
            log.write(line)
            while log.tell() < index / len(lines) * megabytes * 1e6:
                log.writelines(noise(chance))


def _write_rows(path: Path, count: int) -> None:
    with path.open("w") as log:
        for index in range(count):
            size = 1024 << index % 20
            half = f"{20 + size / 4e5:9.2f} {size / (2e4 + size / 400):7.2f} {size / (2e4 + size / 400):7.2f}      0"
            log.write(f"{size:12} {size // 4:12}     float     sum      -1 {half} {half}\n")


def measured(*arguments: str | Path, exit_status: int = 0) -> tuple[float, float]:
    """The best of three: seconds, and the peak in MiB."""
    runs = []
    for _ in range(3):
        start = time.monotonic()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) == exit_status, f"{arguments} ended with another status"
        runs.append((time.monotonic() - start, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    seconds, memory = {}, {}

    def measure(name: str, *arguments: str | Path, exit_status: int = 0) -> None:
        seconds[name], memory[name] = measured(*arguments, exit_status=exit_status)
        print(f"{name:>40} {seconds[name]:6.2f} s {memory[name]:5.0f} MiB", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        log, analyze = Path(folder, "log"), ("-m", "ncclbench", "analyze")
        for name, megabytes, noise in (
            ("six templates, 200 MB", 200, _repeated_lines),
            ("six templates, 20 MB", 20, _repeated_lines),
            ("distinct warnings, 200 MB", 200, _distinct_lines),
            ("distinct warnings, 7.5 MB", 7.5, _distinct_lines),
        ):
            _write_log(log, megabytes, noise)
            measure(f"split {name}", "-c", _FLOOR, log)
            measure(name, *analyze, log)
        peak = max(memory.values())
        for count in (1900, 19_000):
            _write_rows(log, count)
            measure(f"{count} rows as a table", *analyze, log)
        measure("19000 rows as JSON", *analyze, log, "-o", "json")
        _write_rows(log, 1_000_000)
        measure("refusing rows", *analyze, log, exit_status=2)
        log.write_text("a0: &a0 [x]\n" + "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(20)))
        measure("refusing aliases", "-m", "ncclbench", "render", "-f", log, exit_status=2)

    def ratio(name: str, over: str = "") -> float:
        return round(seconds[name] / seconds[over or f"split {name}"], 2)

    figures = {
        "ratio": ratio("six templates, 200 MB"),
        "distinctRatio": ratio("distinct warnings, 200 MB"),
        "peakRssMiB": round(peak),
        "growth": ratio("six templates, 200 MB", "six templates, 20 MB"),
        "tableRatio": ratio("19000 rows as a table", "19000 rows as JSON"),
        "refusalSeconds": round(max(seconds["refusing rows"], seconds["refusing aliases"]), 1),
        "refusalRssMiB": round(max(memory["refusing rows"], memory["refusing aliases"])),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
