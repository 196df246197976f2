"""Sorts a log's lines into runs: each has a table, and the other lines that may explain it."""

import re
from collections import deque
from dataclasses import dataclass, field, replace

from ncclbench.api.collectives import COLLECTIVES, Collective
from ncclbench.api.errors import InputError
from ncclbench.logs import rows
from ncclbench.logs.lines import Line
from ncclbench.logs.markers import Launch, Marker
from ncclbench.logs.table import Device, Table

MAX_ROWS = 200_000
MAX_RUNS = 5_000
MAX_DEVICES = 1_000_000
_MAX_KEPT_LINES = 200_000
_NOISE_AT_EACH_END = 200

_STRUCTURE = re.compile(
    r"""Collective\ test\ starting:\s*(?P<start>\S+)
      | (?P<settings>nThread\s+\d+\s+nGpus\s+\d+)
      | (?P<device>Rank\s+(?P<rank>\d{1,7})\s+(?:Group\s+(?P<group>\d{1,9})\s+)?(?:Pid\s+(?P<pid>\d+)\s+)?
           on\s+(?P<host>\S{1,253})\s+device\s+\d+\s+\[(?P<bus>[^\]]*)\](?P<gpu>.*))
      | (?P<columns>\b(?:size\s+count|bytes\s+N)\s+type\s.*algbw\s+busbw.*)
      | (?P<units>\(B\)\s+\(elements\))
      | (?P<places>(?:out-of-place|in-place)\s*$)
      | Out\ of\ bounds\ values\s*:\s*(?P<checks>\d+(?:\s+\w+)?)
      | Avg\ bus\ bandwidth\s*:\s*(?P<average>\S+(?:\s+FAILED)?)
      | Collective\ test\ concluded:\s*(?P<concluded>\S+)""",
    re.VERBOSE,
)
# The groups of _STRUCTURE that a program prints first, and those that it prints last.
_OPENING = ("start", "settings")
_FOOTER = ("checks", "average", "concluded")
_PROGRAM = re.compile(rf"(?<![a-z_])({'|'.join(COLLECTIVES)})_perf")
SIGN_OF_FAILURE = re.compile(
    r"Test \w* ?(failure|timeout)|non-zero (exit code|status)|Process received signal|exited on signal"
    r"|srun: error: .*(Exited with|Killed|Abort|Bus error|Terminated)|\*\*\* (JOB|STEP) .* CANCELLED"
)
_ATTEMPT_ENDED = re.compile(r"Test \w*\s?(?:failure|timeout)|NCCL WARN|mpirun|prterun|srun:|[Ss]ignal|^-{20}")


@dataclass
class Segment:
    table: Table = field(default_factory=Table)
    marker: Marker | None = None
    """The launcher's announcement of this run."""
    exit: Marker | None = None
    lines: list[Line] = field(default_factory=list)
    """Those that hold a fact or a signature, and the first of the others."""
    last_lines: deque[Line] = field(default_factory=lambda: deque(maxlen=_NOISE_AT_EACH_END))
    footer_at: int | None = None
    """How many of `lines` came before the footer."""
    header_at: int = 0
    """And before the header."""
    rows_at: tuple[int, int] | None = None
    """And before the first and the last row."""
    _known: set[object] = field(default_factory=set)
    _noise: int = 0
    _attempt_ended: bool = False

    @property
    def all_lines(self) -> list[Line]:
        return [*self.lines, *self.last_lines]

    @property
    def is_run(self) -> bool:
        return bool(self.marker or self.table.rows or self.table.seen)

    def below(self, above: "Segment") -> "Segment":
        """A copy that starts with the lines of `above`."""
        lines = above.all_lines
        shift = len(lines)
        return replace(
            self,
            lines=[*lines, *self.lines],
            header_at=self.header_at + shift if self.table.has_header else self.header_at,
            rows_at=(self.rows_at[0] + shift, self.rows_at[1] + shift) if self.rows_at else None,
            footer_at=None if self.footer_at is None else self.footer_at + shift,
        )


@dataclass
class CheckLog:
    marker: Marker
    lines: list[str] = field(default_factory=list)
    """What its program printed."""
    exit: Marker | None = None


@dataclass
class PairLog:
    marker: Marker
    first_segment: int
    first_check: int
    """Its runs and checks are those from these places on, up to the next pair's."""
    exit: Marker | None = None


@dataclass
class Reading:
    segments: list[Segment]
    launch: Launch
    has_debug_lines: bool = False
    checks: list[CheckLog] = field(default_factory=list)
    pairs: list[PairLog] = field(default_factory=list)

    def runs(self) -> list[Segment]:
        """Text above a table, such as NCCL's start-up or a launcher's early attempts, belongs to that table."""
        runs: list[Segment] = []
        for segment in self.segments:
            if runs and not runs[-1].is_run:
                runs[-1] = segment.below(runs[-1])
            else:
                runs.append(segment)
        return runs


class RunSplitter:
    """Takes a log line by line.

    A table is a header, rows and a footer, any of which a paste may lack. A line that cannot belong to the current
    table starts the next, unless it shows that a second copy of the program is printing into this one.
    """

    def __init__(self) -> None:
        self.reading = Reading([Segment()], Launch())
        self.hosts: set[str] = set()
        self.rank: int | None = None
        """The rank that the launcher says printed the current line."""
        self._opener: int | None = None
        self._printer: int | None = None
        self._open_row = ""
        self._in_place_only = False
        self._typed_command: Collective | None = None
        self.rows = self._lines = self._devices = self._lines_of_checks = 0

    @property
    def _segment(self) -> Segment:
        return self.reading.segments[-1]

    @property
    def _last_table(self) -> Table:
        """The one before the current."""
        return self.reading.segments[-2].table if len(self.reading.segments) > 1 else Table()

    def add_marker(self, marker: Marker) -> None:
        if marker.event == "run":
            self._new_segment().marker = marker
        elif marker.event == "exit":
            self._segment.exit = marker
        elif marker.event == "devices":
            self._segment.table.counted = (marker.number("ranks") or 0, marker.number("nodes") or 0)
        elif marker.event == "worker":
            self.reading.launch.workers.append(marker)
        elif marker.event == "reading":
            self._count_line()
            self.reading.launch.readings.append(marker)
        elif marker.event == "spec":
            self._count_line()
            self.reading.launch.spec.append(marker.values.get("part", ""))
        elif marker.event == "check":
            self._count_line()
            self.reading.checks.append(CheckLog(marker))
        elif marker.event == "pair":
            self._count_line()
            self.reading.pairs.append(PairLog(marker, len(self.reading.segments), len(self.reading.checks)))
        elif marker.event == "paired" and self.reading.pairs:
            self.reading.pairs[-1].exit = marker
        elif marker.event == "checked" and self.reading.checks:
            self.reading.checks[-1].exit = marker
        else:
            self.reading.launch.events[marker.event] = marker

    def add_check_line(self, text: str) -> None:
        if self.reading.checks:
            self._count_line()
            self.reading.checks[-1].lines.append(text)

    def _count_line(self) -> None:
        self._lines_of_checks += 1
        if self._lines_of_checks > _MAX_KEPT_LINES:
            raise InputError(f"the log has more than {_MAX_KEPT_LINES:,} lines of checks and readings; split it")

    def add_line(self, line: Line, wanted: bool, key: object = None) -> None:
        """`wanted` lines hold a fact or a signature; of those with the same `key`, one is enough."""
        segment = self._segment
        if not line.is_info and _ATTEMPT_ENDED.search(line.text):
            segment._attempt_ended = True
        if key and key in segment._known:
            return
        if (wanted or segment._noise < _NOISE_AT_EACH_END) and self._lines < _MAX_KEPT_LINES:
            segment._known.add(key)
            if not wanted:
                segment._noise += 1
            self._lines += 1
            segment.lines.append(line)
        else:
            segment.last_lines.append(line)

    def drop_open_row(self) -> None:
        self._open_row = ""

    def add_table_text(self, text: str) -> bool:
        """Takes text that is part of a table, and says whether it was."""
        unlabelled = rows.without_labels(text)
        if lead := rows.LEAD.search(unlabelled):
            self._add_row(lead)
        elif rows.is_continuation(unlabelled):
            if lead := rows.LEAD.search(f"{self._open_row} {unlabelled}" if self._open_row else ""):
                self._add_row(lead)
        elif match := _STRUCTURE.search(" ".join(text.replace("|", " ").split())):
            self._add_structure(match)
        elif text.strip("# \t") in ("...", "…") and not self._segment.table.rows:
            self._segment.table.devices_elided = "columns" not in self._segment.table.seen
        else:
            if "_perf" in text and re.search(r"_perf\w*\s+-", text):
                self._typed_command = _collective_in(text)
            return False
        return True

    def _add_row(self, lead: re.Match[str]) -> None:
        table = self._segment.table
        follows_footer = table.has_footer and not table.copy_evidence
        parsed = rows.parse(lead, None if follows_footer else table.layout)
        self._open_row = "" if parsed else lead.string[lead.start() :][:1000]
        if not parsed:
            return
        if follows_footer:
            table = self._next_table(parsed.text)
        if table.has_header and not table.rows and "units" not in table.seen and self._goes_on_with_last(parsed):
            self._last_table.copy_evidence = table.copy_evidence = parsed.text
        self.rows += 1
        limit_rows(self.rows)
        table.rows.append(parsed)
        segment = self._segment
        here = len(segment.lines)
        first_row = segment.rows_at[0] if segment.rows_at else here
        segment.rows_at = first_row, here

    def _goes_on_with_last(self, parsed: rows.ParsedRow) -> bool:
        """Whether a row in the middle of a header is that of another program, which is still running."""
        last = self._last_table
        return bool(last.rows) and not last.has_footer and parsed.row.size_bytes > last.rows[-1].row.size_bytes

    def _add_structure(self, match: re.Match[str]) -> None:
        kind, text = str(match.lastgroup), " ".join(match.string.split())
        self._open_row = ""
        if kind == "places":
            self._in_place_only = "out-of-place" not in text
        elif kind in _FOOTER:
            self._add_footer(kind, match[kind], text)
        else:
            self._add_header(kind, match, text)

    def _add_header(self, kind: str, match: re.Match[str], text: str) -> None:
        table = self._table_of_header(kind, text)
        if not table.seen:
            self._segment.header_at = len(self._segment.lines)
            self._segment._attempt_ended = False
        table.seen.add(kind)
        self._check_printer(kind, text)
        if kind == "start":
            table.named_collective = _collective_in(match[kind])
        elif kind == "columns":
            table.layout = rows.layout_of(match[kind].split(), self._in_place_only)
        elif kind == "device":
            self._add_device(match, text)
        table.named_collective = table.named_collective or self._typed_command
        self._typed_command = None

    def _table_of_header(self, kind: str, text: str) -> Table:
        table = self._segment.table
        if self._is_retry(kind) or self._follows_a_table(kind):
            return self._next_table(text)
        if kind in _OPENING and kind in table.seen:
            table.copy_evidence = text
        elif kind in _OPENING and not table.has_header and not self._segment.marker:
            return self._next_table(text)
        return table

    def _is_retry(self, kind: str) -> bool:
        """Whether the program opens its header again, after an error ended its last attempt."""
        segment = self._segment
        if kind not in _OPENING or not segment._attempt_ended:
            return False
        if kind == "start":
            return bool(segment.table.seen)
        # The settings follow the start, so they are a retry only if the last attempt had got further than that.
        return "start" in segment.table.seen and len(segment.table.seen) > 1

    def _follows_a_table(self, kind: str) -> bool:
        table = self._segment.table
        if table.has_footer:
            return True
        # Version 1 can print a device line among the rows, and so can a second copy.
        if not table.rows or kind == "device":
            return False
        return kind in _OPENING or not table.copy_evidence

    def _check_printer(self, kind: str, text: str) -> None:
        """Only rank 0 prints, unless each process takes itself for that. A label that counts lines never repeats."""
        if kind == "settings":
            self._opener = self.rank
        elif kind == "columns" and self.rank is not None and self.rank == self._opener:
            if self._printer not in (None, self.rank):
                self._segment.table.copy_evidence = self._segment.table.copy_evidence or text
            self._printer = self.rank

    def _add_device(self, match: re.Match[str], text: str) -> None:
        table = self._segment.table
        gpu = " ".join(match["gpu"].split())[:100]
        device = Device(match["host"], match["pid"], int(match["group"] or 0), gpu, match["bus"][:20])
        if table.devices.setdefault(int(match["rank"]), device) != device:
            table.copy_evidence = text
        if text.endswith("..."):
            table.devices_elided = True
        self.hosts.add(device.host)
        self._devices += 1
        if self._devices > MAX_DEVICES:
            raise InputError(f"the log lists more than {MAX_DEVICES:,} devices; split it")

    def _add_footer(self, kind: str, value: str, text: str) -> None:
        segment = self._segment
        table = segment.table
        if kind == "average" and kind in table.seen:
            self._add_second_average(_average(value), text)
            return
        table.seen.add(kind)
        if segment.footer_at is None:
            segment.footer_at = len(segment.lines)
            segment._known.clear()
        if kind == "checks" and (value.split()[0].strip("0") or "FAILED" in value):
            table.failed_footer = text
        elif kind == "average":
            table.average = _average(value)
            table.missed_own_floor = text if "FAILED" in value else None
        elif kind == "concluded":
            table.named_collective = table.named_collective or _collective_in(value)

    def _add_second_average(self, average: float | None, text: str) -> None:
        """Another program's, unless it is the first quoted again."""
        table, earlier = self._segment.table, self._last_table
        # A copy that starts late splits the first one's table, and both end in its own.
        was_split = earlier.has_header and not earlier.has_footer and earlier.devices.get(0) != table.devices.get(0)
        if was_split and (table.repeats_a_size or average != table.average):
            earlier.copy_evidence = table.copy_evidence = text
        elif table.repeats_a_size and (not average or average != table.average):
            table.copy_evidence = table.copy_evidence or text

    def _next_table(self, text: str) -> Table:
        before = self._segment
        if before.marker and not before.exit:  # the launcher started one program, so this is a copy of it
            before.table.copy_evidence = before.table.copy_evidence or text
            return before.table
        segment = self._new_segment()
        segment.lines = _take_next_start_up(before)
        return segment.table

    def _new_segment(self) -> Segment:
        if len(self.reading.segments) > MAX_RUNS:
            raise InputError(f"the log has more than {MAX_RUNS:,} runs; split it")
        self._open_row = ""
        self.reading.segments.append(Segment())
        return self._segment


def limit_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"the log has more than {MAX_ROWS:,} table rows; split it")


def _average(value: str) -> float | None:
    number = re.match(r"\d{1,15}(\.\d+)?(e[-+]\d\d)?", value)
    return float(number[0]) if number else None


def _take_next_start_up(segment: Segment) -> list[Line]:
    """NCCL's start-up messages after a footer belong to the next table. Signs of failure stay with this one."""
    if segment.footer_at is None:
        return []
    kept, taken, has_begun = [], [], False
    for line in segment.lines[segment.footer_at :]:
        has_begun = has_begun or line.is_info or "CCL version" in line.text
        if has_begun and not SIGN_OF_FAILURE.search(line.text):
            taken.append(line)
        else:
            kept.append(line)
    segment.lines[segment.footer_at :] = kept
    return taken


def _collective_in(text: str) -> Collective | None:
    named = {match[1] for match in _PROGRAM.finditer(text)}
    return next(collective for collective in COLLECTIVES if collective in named) if len(named) == 1 else None
