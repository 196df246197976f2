"""The outcome of one run of one collective."""

from dataclasses import dataclass

from ncclbench.api.base import listed
from ncclbench.api.collectives import COLLECTIVES
from ncclbench.api.result import Outcome, Run
from ncclbench.api.sweep import BASELINE
from ncclbench.logs import diagnosis, facts
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Segment
from ncclbench.logs.table import Table
from ncclbench.verdict import endings, libraries, speed
from ncclbench.verdict.context import Context
from ncclbench.verdict.notes import Note, note

# Whatever led to them, a finished run with one of these has shown that the nodes or the fabric fall short.
_PROOFS_OF_FAULT = ("TcpFallback", "DataCorruption")
_FITS_ANY_GPU = 1 << 30


@dataclass(frozen=True)
class JudgedRun:
    run: Run
    notes: list[Note]
    """Root cause first."""


def judge_run(segment: Segment, launch: Launch, context: Context, ending: Note | None) -> JudgedRun:
    """`ending` is what stopped the job, if it stopped it during this run."""
    found = facts.gather([*segment.lines, *segment.last_lines])
    run = _measured(segment, found, context)
    nodes = run.nodes or context.nodes
    ending, setup = ending or endings.overrun(segment), context.setup(run.variant)
    asked = {name: str(value) for name, value in (setup.env or {}).items()}
    causes = diagnosis.diagnose(segment, found, nodes, context.platform.fabric if context.platform else None, asked)
    if ending:
        causes = [each for each in causes if each.cause.tier not in endings.FALLOUT_TIERS]
    notes = [_cause(each, segment, launch, found) for each in causes]
    faults, advice = [n for n in notes if n.outcome != "Passed"], [n for n in notes if n.outcome == "Passed"]
    if ending and endings.explains_itself(ending):
        faults = [ending, *(fault for fault in faults if fault.code == "DataCorruption")]
    elif ending:
        faults.append(ending)
    faults = faults or _unexplained(segment, run, launch, context)
    named = {fault.code for fault in faults}
    for each in libraries.check(run, found, context, setup):
        (advice if each.outcome == "Passed" else faults).extend([each] * (each.code not in named))
    if not faults:
        doubts = _doubts(segment, context)
        layers = (context.platform.env if context.platform else {}, setup.env or {}, found.settings)
        env = {name: str(value) for layer in layers for name, value in layer.items()}
        whole = all(each.outcome == "Passed" for each in doubts)
        of_speed = speed.check(run, segment.table, found, context, env) if whole else []
        # A variant is tried to learn its speed, so a low one is no fault.
        checks = (of_speed if run.variant in (None, BASELINE) else []) + doubts
        faults = [each for each in checks if each.outcome != "Passed"]
        advice += [each for each in checks if each.outcome == "Passed"]
    run.phase, run.reason = (_outcome(faults, segment), faults[0].code) if faults else ("Passed", None)
    return JudgedRun(run, faults + advice)


def _measured(segment: Segment, found: facts.Facts, context: Context) -> Run:
    table = segment.table
    announced = segment.marker.values.get("collective") if segment.marker else None
    if announced in COLLECTIVES:
        table.named_collective = COLLECTIVES[COLLECTIVES.index(announced)]
    elif not table.collective():
        table.named_collective = context.collective
    stated = found.values("nodes")
    nodes = table.nodes() or (None if segment.marker else context.nodes) or max(map(int, stated), default=None)
    cycles = table.cycles()
    whole = [cycle for cycle in cycles if cycle[-1].row.size_bytes == cycles[0][-1].row.size_bytes]
    return Run(
        collective=table.collective(),
        variant=segment.marker.values.get("variant") if segment.marker else None,
        phase="Error",
        datatype=table.datatype,
        op=table.op,
        nodes=nodes or None,
        ranks=table.ranks(),
        peak_busbw_gbps=table.peak,
        worst_cycle_busbw_gbps=min(max(each.row.busbw for each in cycle) for cycle in whole) if whole[1:] else None,
        latency_us=speed.latency_us(table),
        avg_busbw_gbps=table.average,
        wrong=table.wrong,
        environment=facts.environment(found, table, nodes),
        rows=[parsed.row for parsed in table.rows],
    )


def _cause(found: diagnosis.Diagnosis, segment: Segment, launch: Launch, logged: facts.Facts) -> Note:
    cause = found.cause
    hosts: dict[int | None, str] = {rank: device.host for rank, device in segment.table.devices.items()}
    places = (launch.node_of(line.host or hosts.get(line.rank), line.rank) for line in found.lines)
    nodes = list(dict.fromkeys(filter(None, places)))
    message = cause.message + libraries.details(cause.code, found.lines[0].text, logged)
    message += f" (seen on {listed(nodes)})" if nodes else ""
    return note(cause.outcome, cause.code, message, cause.remedy, found.lines[0].text, nodes)


def _outcome(faults: list[Note], segment: Segment) -> Outcome:
    codes = [fault.code for fault in faults]
    proven = "DataCorruption" in codes or (segment.table.rows and set(codes) & set(_PROOFS_OF_FAULT))
    return "Failed" if proven and "MpiNotBuilt" not in codes else faults[0].outcome


def _unexplained(segment: Segment, run: Run, launch: Launch, context: Context) -> list[Note]:
    """What is wrong with a run in which the catalogue finds nothing."""
    table = segment.table
    if table.missed_own_floor:
        return [note("Failed", "LowBandwidth", "The average is below NCCL_TESTS_MIN_BW", None, table.missed_own_floor)]
    status = segment.exit.number("status") if segment.exit else None
    if status or (status is None and diagnosis.shows_failure(segment)):
        lines = diagnosis.telling_lines(segment)
        message = f"The run failed{f' with exit status {status}' if status else ''}, for a reason that we do not know"
        remedy = "Read the evidence and the whole log; NCCL_DEBUG=INFO shows more."
        nodes = (launch.node_of(line.host, line.rank) for line in lines[:1])
        return [note("Error", "UnknownFailure", message, remedy, "\n".join(line.text[:200] for line in lines), nodes)]
    if table.has_header and not table.has_footer:
        message = f"The table has a header and {len(table.rows)} rows but no footer, so the run was cut off"
        evidence = table.rows[-1].text if table.rows else None
        return [note("Error", "Incomplete", message, "Give the whole log, or run it again.", evidence)]
    if not any(parsed.row.size_bytes for parsed in table.rows):
        evidence = "\n".join(line.text[:200] for line in diagnosis.telling_lines(segment))
        remedy = "Check that the program is nccl-tests and that its whole output is in the log."
        return [note("Error", "NoResults", "The run printed no rows of results", remedy, evidence)]
    return _too_few(run, launch, context)


def _too_few(run: Run, launch: Launch, context: Context) -> list[Note]:
    begin = launch.events.get("begin")
    nodes = context.nodes or (begin.number("nodes") if begin else None)
    slots = context.spec.gpus_per_node if context.spec else begin.number("slots") if begin else None
    remedy = "Use an image whose nccl-tests were built with MPI=1, against the Open MPI that launches them."
    if nodes and slots and run.ranks and run.ranks < nodes * slots:
        return [note("Error", "TooFewRanks", f"{nodes * slots} ranks were asked for and {run.ranks} took part", remedy)]
    if nodes and run.nodes and run.nodes < nodes:
        return [note("Error", "TooFewRanks", f"{nodes} nodes were asked for and {run.nodes} took part", remedy)]
    return []


def _doubts(segment: Segment, context: Context) -> list[Note]:
    table, spec, notes = segment.table, context.spec, []
    if not table.has_footer:
        message = "The rows have no header or footer, so nothing shows that the run finished"
        if segment.marker or spec:
            return [note("Error", "Incomplete", message, endings.RUN_AGAIN)]
        notes.append(note("Passed", "BareRows", message, "Give the whole log."))
    if crash := diagnosis.earlier_failure(segment):
        message = "A command above this table failed, and left no table of its own"
        notes.append(note("Passed", "EarlierFailure", message, "Check that no run is missing.", crash.text))
    if spec and spec.check and not any(any(parsed.checked) for parsed in table.rows):
        notes.append(note("Passed", "ValuesNotChecked", "The program did not check its values, as was asked"))
    return notes + (_missing_rows(table, spec.sizes.each(), spec.cycles) if spec and spec.sizes else [])


def _missing_rows(table: Table, sizes: list[int], cycles: int) -> list[Note]:
    """nccl-tests leaves out the sizes that do not fit a GPU. Any other gap means that the run is not whole."""
    each, rest = divmod(len(table.rows), cycles)
    if each >= len(sizes):
        return []
    message = f"The table has {len(table.rows)} of the {len(sizes) * cycles} rows that were asked for"
    largest = max(parsed.row.size_bytes for parsed in table.rows)
    if each and not rest and largest <= sizes[each - 1] and sizes[each] > _FITS_ANY_GPU:
        return [
            note("Passed", "MissingRows", message, "Lower spec.sizes.max: sizes that do not fit a GPU are left out.")
        ]
    return [note("Error", "Incomplete", message, endings.RUN_AGAIN)]
