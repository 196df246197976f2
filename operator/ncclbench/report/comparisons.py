"""What changed between two results, and their comparison in each format."""

from dataclasses import dataclass, replace

from ncclbench.api.base import format_size, listed
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.result import Result
from ncclbench.api.scan import ScanStatus
from ncclbench.report import formats, junit
from ncclbench.report.subject import Subject
from ncclbench.report.tables import Cell, Grid
from ncclbench.verdict.comparison import Comparison, Difference

_NO_SETTINGS = ("finishedAt", "nodes", "env")
# So that it fits in a comment on a pull request.
_MOST_CHANGES_OF_TURNS = 30


@dataclass(frozen=True)
class Compared:
    before: Subject
    after: Subject
    found: Comparison

    @property
    def title(self) -> str:
        return f"A: {self.before.name}, B: {self.after.name}"

    def grids(self, with_sizes: bool = True) -> list[Grid]:
        """Returns the most telling first."""
        found = self.found
        grids = [_of_changes("Parts that changed", found.parts), _of_figures(found), _of_ranges(found)]
        grids += [_of_changes("What changed", found.changes), *([_of_sizes(found)] if with_sizes else ())]
        return [grid for grid in grids if grid.rows]


def _of_changes(title: str, changes: list[Difference] | None) -> Grid:
    return Grid(title, ["changed", "A", "B"], [[each.name, each.before, each.after] for each in changes or ()])


def with_changes(before: Subject, after: Subject, found: Comparison) -> Compared:
    # Only one runner shows all of a rank's variables, so against the other they would all look new.
    with_rank_env = all("torchVersion" in each.facts for each in (before, after))
    old = _settings(before, with_rank_env)
    new = _settings(after, with_rank_env)
    changes = [
        Difference(name=name, before=old.get(name), after=new.get(name))
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    old_hosts, new_hosts = _hosts(before), _hosts(after)
    if old_hosts and new_hosts and old_hosts != new_hosts:
        only_old, only_new = listed(sorted(old_hosts - new_hosts), 8), listed(sorted(new_hosts - old_hosts), 8)
        changes.insert(0, Difference(name="hosts", before=only_old or None, after=only_new or None))
    message = (
        f"{found.message} What changed: {listed((each.name for each in changes), 6)}." if changes else found.message
    )
    return Compared(before, after, found.model_copy(update={"changes": changes or None, "message": message}))


def of_turns(baseline: Subject, candidate: Subject, found: Comparison) -> Compared:
    """Returns the outcome of `ab`, with what differs between the last run of each side."""
    if not (baseline.runs and candidate.runs):
        return Compared(baseline, candidate, found)
    compared = with_changes(baseline, candidate, found)
    changes = (compared.found.changes or [])[:_MOST_CHANGES_OF_TURNS]
    return replace(compared, found=compared.found.model_copy(update={"changes": changes or None}))


def _settings(subject: Subject, with_rank_env: bool) -> dict[str, str]:
    status, resolved = subject.status, None
    if isinstance(status, BenchmarkStatus | ScanStatus):
        resolved = status.resolved if isinstance(status, BenchmarkStatus) else status.pair
    found = {name: value for name, value in subject.facts.items() if name not in _NO_SETTINGS and "(set)" not in name}
    if with_rank_env and isinstance(status, Result) and status.environment:
        found = found | (status.environment.rank_env or {}) | (status.environment.settings or {})
    if resolved:
        spec = resolved.spec
        found |= {name: str(value) for name, value in (spec.env or {}).items()}
        lists = {"image": [spec.image or ""], "libraryPath": spec.library_path, "preload": spec.preload}
        found |= {name: ":".join(entries) for name, entries in lists.items() if entries}
    return found


def _hosts(subject: Subject) -> set[str]:
    if isinstance(subject.status, BenchmarkStatus | ScanStatus):
        return {node.name for node in subject.status.nodes or ()}
    return set(subject.hosts)


def _verdict(change_percent: float, dropped: bool) -> list[Cell]:
    return [f"{change_percent:+z.1f}%", "dropped" if dropped else ""]


def _of_sizes(found: Comparison) -> Grid:
    rows: list[list[Cell]] = []
    for each in found.sizes or ():
        figures = [each.before_time_us, each.after_time_us, each.before_busbw_gbps, each.after_busbw_gbps]
        rows.append(
            [each.collective, format_size(each.size_bytes), *figures, *_verdict(each.change_percent, each.dropped)]
        )
    return Grid("Sizes", ["collective", "size", "A (us)", "B (us)", "A (GB/s)", "B (GB/s)", "speed", ""], rows)


def _of_ranges(found: Comparison) -> Grid:
    rows: list[list[Cell]] = []
    for each in found.ranges or ():
        ends = [format_size(each.min_bytes), format_size(each.max_bytes)]
        rows.append([each.collective, *ends, *_verdict(each.change_percent, each.dropped)])
        if each.error_percent is not None:
            rows[-1][-2] = f"{rows[-1][-2]} ± {each.error_percent:g}"
    return Grid("Ranges", ["collective", "from", "to", "speed", ""], rows)


def _of_figures(found: Comparison) -> Grid:
    rows: list[list[Cell]] = [
        [f"{each.name} ({each.unit})", each.before, each.after, *_verdict(each.change_percent, each.dropped)]
        for each in found.figures or ()
    ]
    return Grid("Figures", ["figure", "A", "B", "speed", ""], rows)


def as_markdown(compared: Compared) -> str:
    found = compared.found
    head = formats.markdown_head(compared.title, found.phase, found.reason, found.message)
    return "\n\n".join([*head, *map(formats.markdown_table, compared.grids())]) + "\n"


def as_junit(compared: Compared) -> str:
    found = compared.found
    cases = [junit.Case("outcome", found.phase, f"{found.reason}: {found.message}")]
    for band in found.ranges or ():
        name = f"{band.collective or 'run'} {format_size(band.min_bytes)} to {format_size(band.max_bytes)}"
        cases.append(_case(name, band.dropped, {"changePercent": band.change_percent}))
    for size in found.sizes or ():
        figures = {"beforeBusbwGBps": size.before_busbw_gbps, "afterBusbwGBps": size.after_busbw_gbps}
        name = f"{size.collective or 'run'} at {format_size(size.size_bytes)}"
        cases.append(_case(name, size.dropped, figures | {"changePercent": size.change_percent}))
    for each in found.figures or ():
        figures = {"before": each.before, "after": each.after, "changePercent": each.change_percent}
        cases.append(_case(each.name, each.dropped, figures))
    cases += [junit.Case(node, "bad", "It is bad only in the second scan.") for node in found.new_bad_nodes or ()]
    notes = [
        f"{each.name}: {each.before or 'none'} -> {each.after or 'none'}"
        for each in (*(found.parts or ()), *(found.changes or ()))
    ]
    return junit.text([junit.Suite(compared.title, cases, notes, compared.after)])


def _case(name: str, dropped: bool, figures: dict[str, float]) -> junit.Case:
    return junit.Case(name, "Failed" if dropped else "Passed", f"{-figures['changePercent']:g}% slower", figures)
