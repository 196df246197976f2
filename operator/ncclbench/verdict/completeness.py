"""Whether a run did all that was asked of it, where no known cause says otherwise."""

from ncclbench.api.base import counted
from ncclbench.api.codes import Code
from ncclbench.api.result import Row, Run
from ncclbench.findings.finding import OutcomeFinding, finding, make_finding
from ncclbench.logs import causes, diagnosis
from ncclbench.logs.lines import Line
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Segment
from ncclbench.logs.table import Table
from ncclbench.verdict.context import Context

_FITS_ANY_GPU = 1 << 30
_VISIBLE_BYTES_PER_US = 50
# A shell and mpirun exit with 128 plus the signal's number. These are Linux's, wherever the log is read.
_SIGNALS = {
    129: "SIGHUP", 130: "SIGINT", 131: "SIGQUIT", 132: "SIGILL", 133: "SIGTRAP", 134: "SIGABRT", 135: "SIGBUS",
    136: "SIGFPE", 137: "SIGKILL", 138: "SIGUSR1", 139: "SIGSEGV", 140: "SIGUSR2", 141: "SIGPIPE", 142: "SIGALRM",
    143: "SIGTERM", 152: "SIGXCPU", 153: "SIGXFSZ", 159: "SIGSYS",
}  # fmt: skip


def unexplained_fault(segment: Segment, run: Run, launch: Launch, context: Context) -> OutcomeFinding | None:
    """What is wrong with a run in which the catalogue finds nothing."""
    table = segment.table
    if table.missed_own_floor:
        message = "The average is below NCCL_TESTS_MIN_BW"
        return finding(Code.LowBandwidth, message, remedy="", evidence=table.missed_own_floor)
    status = segment.exit.number("status") if segment.exit else None
    if status in _SIGNALS:
        return _ended_by_signal(segment, status)
    if status or (status is None and diagnosis.shows_failure(segment)):
        return _unknown_failure(segment, launch, status)
    if table.has_opening and not table.has_footer:
        message = f"The table has a header and {len(table.rows)} rows but no footer, so the run was cut off"
        evidence = table.rows[-1].text if table.rows else None
        return finding(Code.Incomplete, message, remedy="Give the whole log, or run it again.", evidence=evidence)
    if not any(parsed.row.size_bytes and half.time_us for parsed in table.rows for half in parsed.row.halves):
        evidence = _quoted(diagnosis.telling_lines(segment))
        return finding(Code.NoResults, "The run printed no rows of results", evidence=evidence)
    return _too_few_ranks(run, launch, context)


def _quoted(lines: list[Line]) -> str:
    return "\n".join(line.text[:200] for line in lines)


def _ended_by_signal(segment: Segment, status: int) -> OutcomeFinding:
    """Names no node, as the lines that are left are those of the ranks that survived."""
    signal = _SIGNALS[status]
    evidence = f"The run ended with exit status {status}, which stands for {signal}."
    for cause in causes.catalogue().values():
        if signal in cause.signals:
            return make_finding(cause.outcome, cause.code, cause.message, cause.remedy, evidence)
    evidence = f"{evidence}\n{_quoted(diagnosis.telling_lines(segment))}".strip()
    return finding(Code.EndedBySignal, f"A rank was ended by {signal}", evidence=evidence)


def _unknown_failure(segment: Segment, launch: Launch, status: int | None) -> OutcomeFinding:
    lines = diagnosis.telling_lines(segment)
    how = f" with exit status {status}" if status else ""
    nodes = [launch.node_of(line.host, line.rank) for line in lines[:1]]
    message = f"The run failed{how}, for a reason that we do not know"
    return finding(Code.UnknownFailure, message, evidence=_quoted(lines), nodes=nodes)


def _too_few_ranks(run: Run, launch: Launch, context: Context) -> OutcomeFinding | None:
    begin = launch.events.get("begin")
    nodes, slots = (begin.number("nodes"), begin.number("slots")) if begin else (None, None)
    nodes = context.nodes or nodes
    slots = context.spec.gpus_per_node if context.spec else context.ranks_per_node or slots
    if nodes and slots and run.ranks and run.ranks < nodes * slots:
        return finding(Code.TooFewRanks, f"{nodes * slots} ranks were asked for and {run.ranks} took part")
    if nodes and run.nodes and run.nodes < nodes:
        return finding(Code.TooFewRanks, f"{nodes} nodes were asked for and {run.nodes} took part")
    return None


def doubts(segment: Segment, context: Context) -> list[OutcomeFinding]:
    """About a run that has rows and shows no failure."""
    table, spec, found = segment.table, context.spec, []
    if not table.has_footer:
        message = "The rows have no header or footer, so nothing shows that the run finished"
        if segment.marker or spec:
            return [finding(Code.Incomplete, message)]
        found.append(finding(Code.BareRows, message))
    if crash := diagnosis.earlier_failure(segment):
        message = "A command above this table failed, and left no table of its own"
        found.append(finding(Code.EarlierFailure, message, evidence=crash.text))
    has_moved_data = table.ranks() != 1
    if empty := [parsed for parsed in table.rows if _is_empty(parsed.row, has_moved_data)]:
        message = f"Nothing was measured in {counted(len(empty), 'row')}, where a time or a bandwidth is 0 or inf"
        found.append(finding(Code.EmptyRows, message, evidence=empty[-1].text))
    if warnings := diagnosis.unexplained_warnings(segment):
        message = "NCCL printed warnings that we do not know to be harmless"
        found.append(finding(Code.UnexplainedWarnings, message, evidence=_quoted(warnings[:3])))
    if spec and spec.check and not any(any(parsed.checked) for parsed in table.rows):
        found.append(finding(Code.ValuesNotChecked, "The program did not check its values, as was asked", remedy=""))
    # A later release may have resolved an end that this one cannot read.
    if spec and spec.sizes and spec.sizes.min and spec.sizes.max:
        found += _missing_rows(table, spec.sizes.each(), spec.cycles, context.we_chose_the_sizes)
    return found


def _is_empty(row: Row, has_moved_data: bool) -> bool:
    """A slow row's bandwidth prints as 0 too, and so does that of one rank."""
    for half in row.halves if row.size_bytes else ():
        if not half.time_us:
            return True
        if not half.busbw_gbps and row.size_bytes / half.time_us > _VISIBLE_BYTES_PER_US and has_moved_data:
            return True
    return False


def _missing_rows(table: Table, sizes: list[int], cycles: int, we_chose_them: bool) -> list[OutcomeFinding]:
    """nccl-tests leaves out the sizes that do not fit a GPU. Any other gap means that the run is not whole."""
    per_cycle, left_over = divmod(len(table.rows), cycles)
    if per_cycle >= len(sizes):
        return []
    message = f"The table has {len(table.rows)} of the {len(sizes) * cycles} rows that were asked for"
    largest = max(parsed.row.size_bytes for parsed in table.rows)
    lacks_only_the_largest = per_cycle and not left_over and largest <= sizes[per_cycle - 1]
    if lacks_only_the_largest and sizes[per_cycle] > _FITS_ANY_GPU:
        return [] if we_chose_them else [finding(Code.MissingRows, message)]
    return [finding(Code.Incomplete, message)]
