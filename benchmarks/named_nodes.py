"""The operator's peak memory over one run on 4,096 named nodes, which are simulated. `scale` reports it too."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.shell import peak_rss_mib, say, stop_on_signals
from testbed.simulated_nodes import simulated_nodes

_UNNAMED = 100


def measure(count: int = 4096) -> int:
    names = [f"ip-10-0-{index >> 8}-{index & 255}.us-west-2.compute.internal" for index in range(count + _UNNAMED)]
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart()
        say(f"Adding {len(names)} nodes")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(nodes.add, names))
        with cluster.local_operator() as operator:
            status = User(cluster).run("named", 3600, placement={"nodeNames": names[:count]}, startTimeout="1h")
            assert (status["phase"], nodes.jobs[0].nodes) == ("Passed", sorted(names[:count])), status["message"]
            return peak_rss_mib(operator.pid)


if __name__ == "__main__":
    stop_on_signals()
    print(json.dumps({"namedNodesRssMiB": measure(*map(int, sys.argv[1:]))}))
