"""One table with the lines around it, and what its figures say of the run."""

import math
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from ncclbench.api.collectives import ELEMENT_BYTES, SHARED, Collective
from ncclbench.logs.rows import Layout, ParsedRow

# Rounding explains deviations far below these. nccl-tests' own limit is in its footer, which a paste may lack.
_DEVIATION_LIMITS = {"half": 0.5, "bfloat16": 0.5}
_DEVIATION_LIMIT = 5e-3


@dataclass(frozen=True)
class Device:
    host: str
    pid: str | None
    group: int
    gpu: str
    bus: str = ""
    """As much of its PCI address as this version prints."""


@dataclass
class Table:
    rows: list[ParsedRow] = field(default_factory=list)
    layout: Layout | None = None
    named_collective: Collective | None = None
    devices: dict[int, Device] = field(default_factory=dict)
    devices_elided: bool = False
    counted: tuple[int, int] | None = None
    """Ranks and nodes, where the launcher counted device lines that it could not keep."""
    seen: set[str] = field(default_factory=set)
    """The kinds of header and footer line that it has."""
    average: float | None = None
    failed_footer: str | None = None
    missed_own_floor: str | None = None
    """The footer line, where NCCL_TESTS_MIN_BW was not met."""
    copy_evidence: str | None = None
    """A line that shows a second copy of the program printing into the same table."""

    @property
    def has_header(self) -> bool:
        return bool(self.seen & {"start", "settings", "device", "columns", "units"})

    @property
    def has_opening(self) -> bool:
        """Whether its header is more than the titles of the columns, which people keep when they cut rows out."""
        return bool(self.seen & {"start", "settings", "device"})

    @property
    def repeats_a_size(self) -> bool:
        return len({parsed.row.size_bytes for parsed in self.rows}) < len(self.rows)

    @property
    def has_footer(self) -> bool:
        return bool(self.seen & {"checks", "average", "concluded"})

    @property
    def datatype(self) -> str | None:
        return _only({row.datatype for row in self.rows})

    @property
    def op(self) -> str | None:
        return _only({row.op for row in self.rows} - {"none"})

    @property
    def peak(self) -> float | None:
        return max((parsed.row.busbw for parsed in self.rows), default=None)

    @property
    def wrong(self) -> int | None:
        counts = [half.wrong for parsed in self.rows for half in parsed.row.halves if half.wrong is not None]
        return min(sum(counts), 2**53) if counts else None

    def corruption(self) -> str | None:
        """The line that shows wrong values."""
        for parsed in self.rows:
            limit = _DEVIATION_LIMITS.get(parsed.datatype, _DEVIATION_LIMIT)
            deviates = parsed.deviation > limit and ("checks" not in self.seen or math.isinf(parsed.deviation))
            if deviates or any(half.wrong for half in parsed.row.halves):
                return parsed.text
        return self.failed_footer

    def cycles(self) -> list[list[ParsedRow]]:
        """The sweeps through the sizes; one, where they differ in type, operation or root."""
        if len({(row.datatype, row.op, row.root) for row in self.rows}) != 1:
            return [self.rows] if self.rows else []
        one_size = len({parsed.row.size_bytes for parsed in self.rows}) == 1
        cycles = [self.rows[:1]]
        for before, after in pairwise(self.rows):
            if after.row.size_bytes < before.row.size_bytes or one_size:
                cycles.append([])
            cycles[-1].append(after)
        return cycles

    def copies(self) -> str | None:
        """The line that shows several programs printing into this table, as when they were built without MPI."""
        restarts = self.cycles()[1:]
        rows = [(each.row.size_bytes, each.datatype, each.op, each.root) for each in self.rows if each.row.size_bytes]
        if len(repeats := [len(list(alike)) for _, alike in groupby(rows)]) > 2 and min(repeats) > 1:
            return self.copy_evidence or self.rows[-1].text
        if len({cycle[0].row.size_bytes for cycle in restarts}) > 1 and median(map(len, restarts)) <= 4:
            return self.copy_evidence or restarts[0][0].text
        return self.copy_evidence

    def collective(self) -> Collective | None:
        return self.named_collective or self._collective_by_figures()

    def listed_devices(self) -> list[Device]:
        """All devices, or none where the log holds only part of the list."""
        if self.devices_elided or self.counted or max(self.devices, default=0) + 1 != len(self.devices):
            return []
        group = [device.group for device in self.devices.values()].count(self.devices[0].group)
        fewest, most = self._rank_range()
        return list(self.devices.values()) if group >= fewest or fewest > most else []

    def ranks(self) -> int | None:
        if self.counted:
            return self.counted[0]
        fewest, most = self._rank_range()
        decided = fewest == most and fewest > max(self.devices, default=0)
        return len(self.listed_devices()) or (fewest if decided else None)

    def nodes(self) -> int | None:
        if self.counted:
            return self.counted[1]
        return len({device.host for device in self.listed_devices()}) or (1 if self.ranks() == 1 else None)

    def _bus_factor(self) -> tuple[float, float]:
        bounds = [row.bus_factor for row in self.rows] or [(0.0, math.inf)]
        return max(low for low, _ in bounds), min(high for _, high in bounds)

    def _shares(self) -> int | None:
        """Size over the bytes of `count` elements: the ranks, where count is one rank's share."""
        ratios = [
            parsed.row.size_bytes / (parsed.count * ELEMENT_BYTES[parsed.datatype])
            for parsed in self.rows
            if parsed.count and parsed.datatype in ELEMENT_BYTES
        ]
        return int(ratios[-1]) if ratios and ratios[-1].is_integer() else None

    def _rank_range(self) -> tuple[int, float]:
        """The ranks of one group that the figures allow."""
        shares, (low, high) = self._shares(), self._bus_factor()
        collective = self.collective()
        if shares and shares > 1 and collective != "alltoallv" and (collective in SHARED or not collective):
            return shares, shares
        if high < 0.4:
            return 1, 1
        if collective != "all_reduce" or low >= 2:
            return 1, math.inf
        return math.ceil(2 / (2 - low)), math.floor(2 / (2 - high)) if high < 2 else math.inf

    def _collective_by_figures(self) -> Collective | None:
        if not self.rows:
            return None
        last, shares = self.rows[-1], self._shares()
        lowest_factor, highest_factor = self._bus_factor()
        if last.reduces and last.has_root:
            return "reduce"
        if not shares or highest_factor < 0.4:  # on one rank they all look alike
            return None
        if last.has_root:
            return "broadcast" if shares == 1 else None
        return _of_whole_buffers(last, lowest_factor) if shares == 1 else _of_shares(last)


def _of_whole_buffers(row: ParsedRow, lowest_bus_factor: float) -> Collective | None:
    """The collectives with no root whose count is that of the whole buffer."""
    if lowest_bus_factor > 1 or (row.reduces and (row.root is None or row.checked == (True, True))):
        return "all_reduce"
    return "sendrecv" if row.checked == (True, False) or not row.op else None


def _of_shares(row: ParsedRow) -> Collective | None:
    """Those whose count is one rank's share."""
    if row.reduces:
        return "reduce_scatter"
    if row.op is None and row.root == -1:
        return "hypercube"
    by_checks: dict[tuple[bool, ...], Collective] = {(True, False): "alltoall", (True, True): "all_gather"}
    return by_checks.get(row.checked)


def _only(values: set[str] | set[str | None]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
