"""What the hosts of one run should have in common, and do not. The run's environment shows only the commonest."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.facts import Facts, parse_setting
from ncclbench.logs.lines import Line
from ncclbench.logs.markers import Launch

_FACTS = {
    "network": "the network",
    "ofi_version": "the version of aws-ofi-nccl",
    "libfabric": "the version of libfabric",
    "nvls_support": "NVLS",
    "tuner": "the tuner",
}
# These name a host's own interfaces, addresses, files and NVLink domain.
_OWN_TO_A_HOST = re.compile(r"IFNAME|HCA|GID|ADDR|FILE|PATH|DIR|CLIQUE|_U?U?ID$|HOSTID|DEBUG")
# The launcher keeps a line for so many hosts, so only among fewer does its absence mean something.
_HOSTS_KEPT = 16
_MOST_FINDINGS = 5


def findings(facts: Facts, launch: Launch) -> list[OutcomeFinding]:
    by_subject: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for subject, value, line in _statements(facts):
        if node := launch.node_of(line.host, line.rank):
            by_subject[subject][node].add(value)
    lines = (line for own in facts.found.values() for _, line in own)
    nodes = list(dict.fromkeys(filter(None, (launch.node_of(line.host, line.rank) for line in lines))))
    first = {launch.node_of(line.host, line.rank) for line in facts.lines("first_rank")} or {min(nodes, default="")}
    for subject, values in by_subject.items():
        # Some variables are read only by the first rank.
        if subject.startswith("NCCL_") and 2 * len(values) < min(len(nodes), _HOSTS_KEPT) and first.isdisjoint(values):
            values.update({node: {"no value"} for node in nodes if node not in values})
    found = (_difference(subject, values) for subject, values in by_subject.items())
    return list(filter(None, found))[:_MOST_FINDINGS]


def _statements(facts: Facts) -> Iterator[tuple[str, str, Line]]:
    """Yields what each line is about, its value, and the line."""
    for name, subject in _FACTS.items():
        for value, line in facts.found.get(name, ()):
            yield subject, value, line
    # A host that finds no tuner by its name may still load one from the network plugin.
    if not facts.lines("plugin"):
        for line in facts.lines("no_tuner"):
            yield "the tuner", "NCCL's own", line
    for text, line in facts.found.get("setting", ()):
        name, value = parse_setting(text)
        if name.startswith("NCCL_") and not _OWN_TO_A_HOST.search(name):
            yield name, value, line


def _difference(subject: str, values: dict[str, set[str]]) -> OutcomeFinding | None:
    nodes_by_value: dict[str, list[str]] = defaultdict(list)
    for node, own in sorted(values.items()):
        if len(own) == 1:
            nodes_by_value[min(own)].append(node)
    if len(nodes_by_value) < 2:
        return None
    groups = sorted(nodes_by_value.items(), key=lambda group: len(group[1]))
    sides = "; ".join(f"{value[:60]} on {listed(nodes)}" for value, nodes in groups[:3])
    # Where the sides are of one size, nothing says which is the odd one.
    odd = [node for _, nodes in groups if len(nodes) < len(groups[-1][1]) for node in nodes]
    return finding(Code.HostsDiffer, f"The hosts differ in {subject}: {sides}", nodes=odd)
