"""A scan of 256 simulated nodes, three of them bad, through a real API server and scheduler."""

import json
import time
from collections import Counter

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.shell import stop_on_signals
from testbed.simulated_nodes import P5_LABELS, simulated_nodes

_BAD = {"n017": 380.0, "n100": 120.0, "n255": 300.0}


def main() -> None:
    stop_on_signals()
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart()
        for index in range(256):
            leaf = {"topology.k8s.aws/network-node-layer-3": f"leaf-{index // 16}"}
            nodes.add(f"n{index:03}", P5_LABELS | leaf, speed=_BAD.get(f"n{index:03}", 485))
        with cluster.local_operator():
            start = time.monotonic()
            status = User(cluster, kind="NcclScan").run("fleet", 1800)
            seconds, requests = time.monotonic() - start, cluster.operator_requests()
    for (_, resource, verb), count in Counter(requests).most_common(8):
        print(f"{count:6} {verb} {resource}")
    print(status["message"])
    found = {node["name"] for node in status.get("badNodes", ())}
    result = {
        "missed": len(_BAD.keys() - found),
        "accused": len(found - _BAD.keys()),
        "tests": status["progress"]["tests"],
    }
    print(json.dumps(result | {"seconds": round(seconds), "requests": len(requests)}))


if __name__ == "__main__":
    main()
