"""How long a run that cannot be placed whole keeps GPUs without measuring. The nodes are simulated."""

import json
import time
from dataclasses import dataclass

from testbed import cluster as clusters
from testbed.api import Json
from testbed.benchmarks import User
from testbed.shell import stop_on_signals
from testbed.simulated_nodes import P5_LABELS, SimulatedNodes, simulated_nodes

# Long enough to see a run that would take its GPUs again and again.
_WATCH_SECONDS = 240
_ZONE_RUNS = 6


@dataclass
class _Case:
    user: User
    held: float = 0
    """In all, over every attempt."""

    @property
    def status(self) -> Json:
        return self.user.status("run")


def _start(cluster: clusters.Cluster, nodes: SimulatedNodes, name: str, zones: str, /, **spec: object) -> _Case:
    """On nodes of its own, one for each letter of `zones`."""
    for index, zone in enumerate(zones):
        nodes.add(f"{name}-{index}", P5_LABELS | {"case": name, "topology.kubernetes.io/zone": zone})
    user = User.in_new_namespace(cluster, name)
    user.apply("run", **{"placement": {"nodeSelector": {"case": name}}} | spec)
    return _Case(user)


def main() -> None:
    stop_on_signals()
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart()
        with cluster.local_operator():
            cases = [
                _start(cluster, nodes, "too-large", "aaaa", nodes=5),
                _start(cluster, nodes, "mistyped", "aa", placement={"nodeNames": ["mistyped-0", "mistiped-1"]}),
                *(_start(cluster, nodes, f"two-zones-{index}", "aabbbb", nodes=3) for index in range(_ZONE_RUNS)),
            ]
            _watch(cases)
            for case in cases:
                print(f"{case.user.namespace:12} {case.held:4.0f} s  {case.status['phase']}: {case.status['message']}")
            passed = sum(case.status["phase"] == "Passed" for case in cases)
    print(json.dumps({"heldSeconds": round(max(case.held for case in cases)), "twoZonesPassed": passed}))


def _watch(cases: list[_Case]) -> None:
    start = last = time.monotonic()
    while last - start < _WATCH_SECONDS:
        time.sleep(0.5)
        holding = [case for case in cases if case.user.held_nodes()]
        now = time.monotonic()
        for case in holding:
            case.held += now - last
        last = now


if __name__ == "__main__":
    main()
