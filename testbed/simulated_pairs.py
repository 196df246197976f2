"""What a launcher would print for a job of several pairs, from what it would print for each pair alone."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from testbed import simulated_logs
from testbed.simulated_logs import Job

_PAIR = re.compile(r"pair \d+ '(.*)' (\S+) (\S+) (steps_\d+)")
_OF_THE_JOB = re.compile(r"#ncclbench (begin|waiting|started|worker|reading|end)\b")


@dataclass(frozen=True)
class Play:
    log: str
    exit_code: int | None = 0
    """None keeps the launcher running."""
    seconds: float = 0
    """How long it takes."""


def played(job: Job, play: Callable[[Job], Play]) -> Play:
    """Calls `play` for the job, or for each of its pairs. A pair that does not reach its end ends the job."""
    if "benchmarks() {\n  begin_turn" not in job.script:
        return play(job)
    log = simulated_logs.opening(job)
    readings: dict[str, str] = {}
    seconds = 0.0
    for turn in job.script.partition("benchmarks() {")[2].partition("\n}")[0].split("begin_turn")[1:]:
        pairs = [(marker, nodes, play(_alone(job, nodes, steps))) for marker, *nodes, steps in _PAIR.findall(turn)]
        seconds += max(each.seconds for _, _, each in pairs)
        for marker, nodes, each in pairs:
            lines = _renamed(each.log, [job.nodes.index(node) for node in nodes]).splitlines(keepends=True)
            own = "".join(line for line in lines if not _OF_THE_JOB.match(line))
            log += f"#ncclbench pair {marker}\n{own}"
            readings |= {" ".join(line.split()[2:5]): line for line in lines if line.startswith("#ncclbench reading")}
            end = re.search("#ncclbench end (.*)", each.log)
            if end and re.match("reason=(Completed|CollectiveHung)", end[1]):
                log += f"#ncclbench paired {end[1]}\n"
            if not (end and end[1].startswith("reason=Completed")):
                return Play(log + (f"{end[0]}\n" if end else ""), each.exit_code, seconds)
    return Play(f"{log}{''.join(readings.values())}#ncclbench end reason=Completed\n", 0, seconds)


def _alone(job: Job, nodes: list[str], steps: str) -> Job:
    script = re.sub(r"(?s)benchmarks\(\) \{.*?\n\}", "", job.script, count=1).replace(f"{steps}() {{", "benchmarks() {")
    return replace(job, script=re.sub(r"(?s)steps_\d+\(\) \{.*?\n\}", "", script), nodes=nodes)


def _renamed(log: str, workers: list[int]) -> str:
    return re.sub(r"\bw([01])\b", lambda match: f"w{workers[int(match[1])]}", log)
