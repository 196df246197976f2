"""The speed of each kind of a training job's groups, and the groups that are slower than others like them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from ncclbench.api.base import listed, rounded
from ncclbench.api.codes import Code
from ncclbench.api.result import Run, SlowGroup, Traffic
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.markers import Launch
from ncclbench.verdict.check_findings import MOST_OF_A_KIND
from ncclbench.verdict.statistics import upper_quartile
from ncclbench.verdict.untabled_checks import UntabledCheck

# Groups that run at once compete for links, so they differ more than tests of one link do.
_SHARE_OF_PEERS = 0.7
_MOST_NODES = 32


@dataclass(frozen=True)
class _Group:
    ranks: range
    nodes: Counter[str]
    """How many of its ranks each node has."""
    busbw: float
    wrong: int

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(sorted(self.nodes.values()))

    @property
    def ranks_in_words(self) -> str:
        steps = f" in steps of {self.ranks.step}" if self.ranks.step > 1 else ""
        return f"{self.ranks[0]} to {self.ranks[-1]}{steps}"


def judge(untabled: list[UntabledCheck], launch: Launch, first_run: Run) -> tuple[list[Traffic], list[OutcomeFinding]]:
    # Within a node, ranks on CPUs measure the cores that they share, and no link.
    least_nodes = 2 if first_run.environment and first_run.environment.torch_backend == "gloo" else 1
    by_kind: dict[str, list[re.Match[str]]] = defaultdict(list)
    own = [each for each in untabled if each.name == "groups"]
    for line in (line for each in own for line in each.lines):
        by_kind[line["kind"]].append(line)
    kinds = []
    corrupt = []
    slow = []
    for name, lines in by_kind.items():
        groups = [_group(line, launch) for line in lines]
        kind = _summary(lines[0], groups)
        kind.slow_groups = _slow([each for each in groups if len(each.nodes) >= least_nodes]) or None
        kinds.append(kind)
        corrupt += [_corruption(name, group) for group in groups if group.wrong][:1]
        slow += [_slowness(name, group) for group in kind.slow_groups or ()]
    return kinds, [*corrupt, *slow[:MOST_OF_A_KIND], *filter(None, (each.trouble for each in own))]


def _group(line: re.Match[str], launch: Launch) -> _Group:
    first, stride, count = (int(line[name]) for name in ("first", "stride", "ranks"))
    ranks = range(first, first + stride * count, stride)
    nodes = Counter(launch.node_of(None, rank) or "" for rank in ranks)
    return _Group(ranks, nodes, float(line["busbw"]), int(line["wrong"]))


def _summary(line: re.Match[str], groups: list[_Group]) -> Traffic:
    figures = [group.busbw for group in groups]
    return Traffic(
        kind=line["kind"],
        collective=line["collective"],
        size_bytes=int(line["size"]),
        groups=len(groups),
        ranks=int(line["ranks"]),
        busbw_gbps=rounded(median(figures)),
        slowest_busbw_gbps=min(figures),
    )


def _slow(groups: list[_Group]) -> list[SlowGroup]:
    """A group is held only against those that are spread over their nodes in the same way."""
    by_shape: dict[tuple[int, ...], list[float]] = defaultdict(list)
    for group in groups:
        by_shape[group.shape].append(group.busbw)
    usual = {shape: upper_quartile(figures) for shape, figures in by_shape.items()}
    slow = [group for group in groups if group.busbw < _SHARE_OF_PEERS * usual[group.shape]]
    return [
        SlowGroup(
            ranks=group.ranks_in_words,
            nodes=list(group.nodes)[:_MOST_NODES],
            busbw_gbps=group.busbw,
            peers_busbw_gbps=usual[group.shape],
        )
        for group in sorted(slow, key=lambda group: group.busbw / usual[group.shape])[:MOST_OF_A_KIND]
    ]


def _slowness(kind: str, group: SlowGroup) -> OutcomeFinding:
    share = group.busbw_gbps / group.peers_busbw_gbps
    message = (
        f"The {kind} group of ranks {group.ranks}, on {listed(group.nodes, 4)}, runs at {group.busbw_gbps:g} GB/s, "
        f"{share:.0%} of the other groups' {group.peers_busbw_gbps:g}"
    )
    return finding(Code.SlowGroup, message, nodes=group.nodes)


def _corruption(kind: str, group: _Group) -> OutcomeFinding:
    message = f"The {kind} group of ranks {group.ranks_in_words} returned wrong values"
    return finding(Code.DataCorruption, message, nodes=group.nodes)
