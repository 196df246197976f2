"""Chooses among all that went wrong in a job the one thing with which it began."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ncclbench.api.codes import Code
from ncclbench.api.diagnosis import Diagnosis, Layer
from ncclbench.findings import table
from ncclbench.logs import diagnosis
from ncclbench.training import crashes, hangs, known_causes, traces, wording
from ncclbench.training.known_causes import Known
from ncclbench.training.origin import Origin
from ncclbench.training.places import Places
from ncclbench.training.signs import Raised, Signs, Wait

# The causes below this tier of the catalogue cannot follow from the end of another rank, unless they are the network's.
_TIER_OF_OWN_FAULTS = 40
_TIER_OF_SYMPTOMS = 90
_OF_A_GPU = re.compile(r"CUDA|CUBLAS|CUDNN|cuDNN|HIP")
_LAYERS: dict[str, Layer] = {Code.ProcessKilled: "job", Code.WorkerLost: "unknown", Code.UnknownFailure: "unknown"}
_NEVER_STARTED = (Code.Unschedulable, Code.ImagePullFailed, Code.ContainerNotStarted, Code.NodeRefusedPod)
_STEPS: dict[str, str] = {
    Code.Unschedulable: "Free the GPUs that the pod asks for, or change its requests and selectors.",
    Code.ImagePullFailed: "Correct the pod's image, or its imagePullSecrets.",
    Code.ContainerNotStarted: "Correct what the evidence names in the pod's template.",
    Code.WorkerEvicted: "Run it again, with a higher priorityClassName if it was preempted.",
    Code.WorkerLost: "Look at the events and the dmesg of that host.",
}


def explain(signs: Signs) -> Diagnosis:
    places = Places(signs)
    raised = crashes.fatal_exceptions(signs, places)
    has_failed = bool(raised or signs.waits or signs.events or any(each.status for each in signs.exits))
    known, facts = known_causes.find(signs, places, raised, has_failed)
    waits = hangs.by_rank(signs, places)
    stopping = [each for each in known if not each.was_survived]
    origin = next(filter(None, _likeliest_first(signs, places, raised, stopping, waits)), None)
    slowing = sorted(
        (each.origin for each in known if each.was_survived), key=lambda each: each.code != Code.TcpFallback
    )
    # A failing GPU needs a repair, whatever else ended the job.
    of_gpus = [each.origin for each in stopping if each.origin.layer == "gpu"]
    others = [each for each in (*of_gpus, *slowing) if not origin or each.code != origin.code]
    if not origin and others and others[0].code in (Code.TcpFallback, Code.GpuDirectDisabled):
        origin = others.pop(0)
    waiting = {*waits, *traces.waiting(signs.traces)}
    return wording.diagnosis(origin, others, waiting, signs, places, facts)


def _likeliest_first(
    signs: Signs, places: Places, raised: list[Raised], known: list[Known], waits: dict[int, Wait]
) -> Iterator[Origin | None]:
    """Yields what may have begun it. Each kind can cause those after it, and none of those before it."""
    own = [each for each in raised if not diagnosis.names_a_cause(each.text)]
    signed = [each for each in known if not each.is_from_clues and each.tier < _TIER_OF_SYMPTOMS]
    if plain := [each for each in own if not _OF_A_GPU.search(each.text)]:
        yield crashes.of_exceptions(plain, places)
    yield from (_at_its_line(each.origin, raised) for each in signed if _is_own_fault(each))
    yield crashes.of_exceptions(own, places) if own else None
    yield _of_events(signs, places, (*_NEVER_STARTED, Code.WorkerEvicted, Code.WorkerLost))
    yield crashes.of_kills(signs, places)
    yield _of_events(signs, places, (Code.ProcessKilled,))
    yield from (each.origin for each in signed if each.origin.culprits and each.origin.layer != "network")
    yield hangs.of_mismatch(signs, places, waits)
    yield from (each.origin for each in signed)
    clues = [each.origin for each in known if each.is_from_clues and each.origin.code != Code.WorkerLost]
    if raised:
        yield from clues
        yield crashes.of_exceptions(raised, places)
    yield hangs.of_awaited(signs, places, waits)
    of_reports = [traces.of_dumps(signs, places, set(waits)), traces.of_ras(signs, places)]
    yield from (each for each in of_reports if each and each.culprits)
    yield crashes.of_silent_exits(signs, places)
    if not any(each.code == Code.JobStopped for each in signs.events) or _has_timed_out(signs):
        yield hangs.of_silence(signs, places, waits)
    yield from of_reports
    if not _has_timed_out(signs):
        yield from clues
        yield _of_events(signs, places, (Code.JobStopped,))
    if any(each.kind != "error" for each in signs.waits):
        yield hangs.unexplained(signs, places, waits)
    yield from (each.origin for each in known)
    yield _unknown(signs)


def _is_own_fault(known: Known) -> bool:
    return known.tier <= _TIER_OF_OWN_FAULTS and known.origin.layer != "network"


def _has_timed_out(signs: Signs) -> bool:
    return any(each.kind == "timeout" for each in signs.waits)


def _at_its_line(origin: Origin, raised: list[Raised]) -> Origin:
    lines = (each.code_line for each in raised if each.text[:60] == origin.evidence[:60])
    if origin.layer == "job" and (code_line := next(filter(None, lines), None)):
        return replace(origin, what=f"{origin.what}, at {code_line}")
    return origin


def _of_events(signs: Signs, places: Places, codes: tuple[Code, ...]) -> Origin | None:
    for code in codes:
        if events := [each for each in signs.events if each.code == code]:
            culprits = [places.culprit(each.process, each.text) for each in events if each.process]
            what = table.entry(code).meaning.partition(". ")[0]
            return Origin(code, _LAYERS.get(code, "setup"), what, events[0].text, culprits, next_step=_STEPS.get(code))
    return None


def _unknown(signs: Signs) -> Origin | None:
    evidence = [each.text for each in signs.waits]
    evidence += [each.text for each in signs.exits if each.status]
    evidence += [each.text for each in signs.events]
    evidence += [each.text for each in signs.echoes if each.is_fatal or each.is_near_the_end]
    if not evidence:
        return None
    step = "Run it with NCCL_DEBUG=INFO and PYTHONFAULTHANDLER=1, and give the whole log of every rank."
    return Origin(
        Code.UnknownFailure,
        "unknown",
        "The job failed, and these logs do not show where it began",
        evidence[0],
        next_step=step,
    )
