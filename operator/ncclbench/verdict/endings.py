"""What the launcher's markers and the cluster say of how a job ended."""

from ncclbench.api.base import listed
from ncclbench.logs.segments import Reading, Segment
from ncclbench.verdict.context import Context
from ncclbench.verdict.notes import Note, note

RUN_AGAIN = "Run it again."
TIMEOUT = note(
    "Error",
    "Timeout",
    "The ranks had not finished at the timeout",
    "Raise spec.timeout if rows were still coming; if none were, the run hung, so try fewer nodes.",
)
# These say that a job stopped but not why, so a cause in the log comes before them.
_SYMPTOMS = ("Timeout", "StartTimeout", "WorkerFailed")
# From this tier on, a cause is what stopping the ranks looks like.
FALLOUT_TIERS = range(80, 100)


def interruption(reading: Reading, context: Context) -> Note | None:
    launch = reading.launch
    end = launch.events.get("end")
    reason = end.values.get("reason") if end else None
    if reason == "Completed":
        return None
    if reason == "Timeout":
        return TIMEOUT
    if reason == "LibraryMissing":
        lacking = {
            each.values.get("node"): each.values["missing"] for each in launch.workers if "missing" in each.values
        }
        message = (
            f"{listed(sorted(set(lacking.values())))} is missing on {listed(map(str, lacking))}, so nothing was run"
        )
        remedy = "Correct the path in libraryPath, preload or mscclpp, or use an image that has it."
        return note("Error", "LibraryMissing", message, remedy, nodes=sorted(map(str, lacking)))
    # What held the ranks up is past if they have started since.
    if (context.interruption and not (context.interruption.is_past and "started" in launch.events)) or not end:
        return context.interruption
    node = launch.node_of(end.values.get("host"), None)
    if reason == "StartTimeout":
        remedy = "Raise spec.startTimeout, or look at the events of its pod."
        return note("Error", "StartTimeout", f"Worker {node} did not answer in time", remedy)
    if reason == "WorkerLost":
        remedy = "Look at the events of that node, then run again."
        return note("Error", "WorkerLost", f"The worker on {node} went away during the run", remedy, nodes=[node])
    return note("Error", "LauncherStopped", "The launcher was stopped before it finished", RUN_AGAIN)


def overrun(segment: Segment) -> Note | None:
    if not (seconds := segment.exit and segment.exit.number("overran")):
        return None
    return note(
        "Error", "Timeout", f"It was stopped after {seconds} s", "Raise sweep.variantTimeout if it was only slow."
    )


def explains_itself(ending: Note) -> bool:
    return ending.code not in _SYMPTOMS


def gap(reading: Reading) -> Note | None:
    """Whether the launcher's log lacks any of the runs that it announced."""
    runs = [segment for segment in reading.segments if segment.marker]
    begin = reading.launch.events.get("begin")
    if not begin and (runs or reading.launch.events.keys() & {"started", "end"}):
        remedy = "Give the whole log; on a node, the kubelet's containerLogMaxSize must be 10Mi or more."
        return note("Error", "LogTruncated", "The start of the launcher's log is missing", remedy)
    if begin and sum(bool(segment.exit) for segment in runs) < (begin.number("runs") or 0):
        return note("Error", "LogTruncated", "The launcher's log stops before its last run ended", RUN_AGAIN)
    return None
