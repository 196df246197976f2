"""The result of one test, as a scan receives it from any executor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from ncclbench.api.base import rounded
from ncclbench.api.benchmark import BenchmarkStatus, Resolved, Software
from ncclbench.api.result import Check, Finding, OddReading, PairOutcome, Part, Phase, Result, is_finished
from ncclbench.findings import table
from ncclbench.scan.evidence import norms


@dataclass(frozen=True, slots=True)
class PairResult:
    """All of a benchmark's result but its rows. A scan may hold thousands at once."""

    nodes: Sequence[str]
    phase: Phase | None = None
    """None, Pending or Running while the test has not ended."""
    reason: str = ""
    message: str = ""
    bandwidth_judged: bool = False
    busbw: float | None = None
    """The bus bandwidth of the first collective."""
    expected_busbw: float | None = None
    latency_us: float | None = None
    others: dict[str, float] = field(default_factory=dict)
    """The bus bandwidth of the further collectives, and of the slower node's NVLink."""
    checks: Sequence[Check] = ()
    findings: Sequence[Finding] = ()
    readings: Sequence[OddReading] = ()
    inventory: Mapping[str, str] = field(default_factory=dict)
    software: Software | None = None
    resolved: Resolved | None = None
    pairs: dict[int, "PairResult"] = field(default_factory=dict)
    """Of a job with several pairs, the result of each that ran to its end, by its place."""

    @classmethod
    def of(cls, result: Result, nodes: Sequence[str]) -> Self:
        first = result.runs[0] if result.runs and result.runs[0].peak_busbw_gbps is not None else None
        status = result if isinstance(result, BenchmarkStatus) else None
        return cls(
            nodes=nodes,
            phase=result.phase,
            reason=result.reason or "",
            message=result.message or "",
            bandwidth_judged=bool(result.bandwidth_judged),
            busbw=first.judged_busbw if first else None,
            expected_busbw=result.expected_busbw_gbps,
            latency_us=first.latency_us if first else None,
            others=_other_figures(result) if first else {},
            checks=result.checks or (),
            findings=result.findings or (),
            readings=result.readings or (),
            inventory=result.inventory or {},
            software=status.software if status else None,
            resolved=status.resolved if status else None,
            pairs={each.index: cls._of_pair(each) for each in result.pairs or ()},
        )

    @classmethod
    def _of_pair(cls, pair: PairOutcome) -> Self:
        alone = Result.model_construct(**{name: value for name, value in pair if name in Result.model_fields})
        alone.expected_busbw_gbps = pair.runs[0].expected_busbw_gbps if pair.runs else None
        return cls.of(alone, pair.nodes)

    @property
    def finished(self) -> bool:
        return is_finished(self.phase)

    @property
    def parts(self) -> list[Part]:
        """The parts to which its findings trace a shortfall."""
        return [part for each in self.findings for part in each.parts or ()]

    @property
    def speaks_against_its_nodes(self) -> bool:
        return self.phase in ("Failed", "Error") and table.entry(self.reason).accuses


def may_have_lost_a_node(phase: str | None, reason: str | None) -> bool:
    """Says whether a test in this state calls for a look at its nodes."""
    return phase == "Error" or table.entry(reason).unplaced


def _other_figures(result: Result) -> dict[str, float]:
    first, *rest = result.runs or []
    measured = [run for run in rest if run.peak_busbw_gbps is not None and run.collective != first.collective]
    figures = {str(run.collective): rounded(run.judged_busbw) for run in measured}
    alone = [each.busbw_gbps for each in result.checks or () if each.name == "nvlink" and each.busbw_gbps is not None]
    if alone:
        figures[norms.NVLINK] = min(alone)
    return figures
