"""What the launcher's markers and the cluster say of how a job ended."""

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.diagnosis import TIER_OF_FINISHED_RUNS
from ncclbench.logs.markers import Launch, Marker
from ncclbench.logs.segments import Reading, Segment
from ncclbench.verdict.context import Context

TIMEOUT = finding(Code.Timeout, "The ranks had not finished at the timeout")
# From this tier on, a cause is what stopping the ranks looks like.
FALLOUT_TIERS = range(80, TIER_OF_FINISHED_RUNS)
_LOSSES = (Code.WorkerLost, Code.WorkerEvicted, Code.WorkerDeleted)


def interruption(reading: Reading, context: Context) -> OutcomeFinding | None:
    launch, by_cluster = reading.launch, context.interruption
    end = launch.events.get("end")
    if not end:
        return by_cluster
    reason = end.values.get("reason")
    if reason == Code.Completed:
        return None
    if reason == Code.Timeout:
        return TIMEOUT
    if reason == Code.CollectiveHung:
        return finding(Code.CollectiveHung, f"The ranks made no progress for {end.number('seconds')} s")
    if reason == Code.LibraryMissing:
        return _library_missing(launch)
    # What held the ranks up is past if they have started since.
    if by_cluster and not (by_cluster.is_past and "started" in launch.events):
        return by_cluster
    return _launcher_gave_up(launch, end)


def of_each_run(
    ending: OutcomeFinding | None, runs: list[Segment], checks: list[Segment]
) -> list[OutcomeFinding | None]:
    """The job's ending for each run that it stopped, and None for the others."""
    endings: list[OutcomeFinding | None] = [None] * len(runs)
    if not checks and not _ended_well(runs[-1]):
        endings[-1] = ending
    # The ranks may notice a lost worker before the launcher does, which then begins one more step.
    previous = len(runs) - 1 if checks else len(runs) - 2
    is_loss = ending and ending.code in _LOSSES
    if is_loss and previous >= 0 and not any(each.table.has_footer for each in (*runs[previous:], *checks)):
        endings[previous] = ending
    return endings


def _ended_well(run: Segment) -> bool:
    """mpirun may exit with 0 on the launcher's signal, so the table must be whole too."""
    return run.exit is not None and run.exit.number("status") == 0 and run.table.has_footer


def _library_missing(launch: Launch) -> OutcomeFinding:
    paths = {
        str(each.values.get("node")): each.values["missing"] for each in launch.workers if "missing" in each.values
    }
    message = f"{listed(sorted(set(paths.values())))} is missing on {listed(paths)}, so nothing was run"
    remedy = "Correct the path in libraryPath, preload or mscclpp, or use an image that has it."
    return finding(Code.LibraryMissing, message, remedy=remedy, nodes=sorted(paths))


def _launcher_gave_up(launch: Launch, end: Marker) -> OutcomeFinding:
    reason, node = end.values.get("reason"), launch.node_of(end.values.get("host"), None)
    if reason == Code.StartTimeout:
        remedy = "Raise spec.startTimeout, or look at the events of its pod."
        return finding(Code.StartTimeout, f"Worker {node} did not answer in time", remedy=remedy)
    if reason == Code.WorkerLost:
        remedy = "Look at the events of that node, then run again."
        return finding(Code.WorkerLost, f"The worker on {node} went away during the run", remedy=remedy, nodes=[node])
    return finding(Code.LauncherStopped, "The launcher was stopped before it finished")


def overrun(segment: Segment) -> OutcomeFinding | None:
    seconds = segment.exit.number("overran") if segment.exit else None
    if not seconds:
        return None
    remedy = "Raise sweep.variantTimeout if it was only slow."
    return finding(Code.Timeout, f"It was stopped after {seconds} s", remedy=remedy)


def explains_itself(ending: OutcomeFinding) -> bool:
    return not table.entry(ending.code).symptom


def gap(reading: Reading) -> OutcomeFinding | None:
    """Whether the launcher's log lacks any of the runs that it announced."""
    runs = [segment for segment in reading.segments if segment.marker]
    begin = reading.launch.events.get("begin")
    if not begin and (runs or reading.launch.events.keys() & {"started", "end"}):
        remedy = "Give the whole log; on a node, the kubelet's containerLogMaxSize must be 10Mi or more."
        return finding(Code.LogTruncated, "The start of the launcher's log is missing", remedy=remedy)
    ended = [segment for segment in runs if segment.exit]
    if begin and len(ended) < (begin.number("runs") or 0):
        return finding(Code.LogTruncated, "The launcher's log stops before its last run ended")
    # Only the launcher's last line shows that no check was still to come.
    if begin and "checks" in begin.values and "end" not in reading.launch.events:
        return finding(Code.LogTruncated, "The launcher's log stops before its checks ended")
    return None


def short_soak(reading: Reading, context: Context) -> OutcomeFinding | None:
    """Returns a fault if a soak's runs all ended well, and the launcher does not say that their time was up."""
    if not (context.spec and context.spec.duration and all(map(_ended_well, reading.runs()))):
        return None
    soaked = reading.launch.events.get("soaked")
    if soaked and soaked.number("collectives") == len(context.spec.collectives):
        return None
    return finding(Code.Incomplete, f"Nothing shows that the run went on for {context.spec.duration}")
