"""From the log of a job that is over to the benchmark's outcome."""

from datetime import datetime

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs import reader
from ncclbench.platforms.settings import Settings
from ncclbench.verdict.judge import judge_benchmark
from ncclbench.workload import interruptions, status
from ncclbench.workload.state_machine import Decision


def whole_log(launcher_log: bytes, decision: Decision) -> bytes:
    """Where a worker failed by itself, the cause is in its own last words."""
    if decision.job and decision.ending and decision.ending.code == Code.WorkerFailed:
        return launcher_log + b"\n" + interruptions.last_words(decision.job).encode()
    return launcher_log


def finish(
    benchmark: NcclBenchmark, log: bytes, ending: OutcomeFinding | None, settings: Settings, now: datetime
) -> None:
    """Puts the outcome in the benchmark's status."""
    try:
        reading = reader.read_bytes(log)
    except InputError as error:
        message = str(error)[:1].upper() + str(error)[1:]
        reading, ending = reader.read_bytes(b""), finding(Code.LogUnreadable, message, remedy="")
    status.conclude(benchmark, judge_benchmark(reading, benchmark, settings, ending), reading.launch, now)
    benchmark.status.cluster = settings.cluster_name or None
