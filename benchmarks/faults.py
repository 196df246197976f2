"""200 seeded faults against a real API server, with simulated nodes."""

import json
import sys

from testbed import cluster as clusters
from testbed.faults import Storm
from testbed.shell import stop_on_signals
from testbed.simulated_nodes import simulated_nodes


def main(count: int = 200, seed: int = 0) -> None:
    stop_on_signals()
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart()
        storm = Storm(cluster, nodes, seed)
        storm.run(count)
    print(", ".join(f"{times} {fault}" for fault, times in storm.struck.most_common()), *storm.violations, sep="\n")
    print(json.dumps({"faults": count, "outcomes": storm.resources, "violations": len(storm.violations)}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
