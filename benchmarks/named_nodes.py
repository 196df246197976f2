"""The operator's peak memory over one run on 4,096 named nodes, which are simulated. `scale` reports it too."""

import json
import sys
import time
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
            user = User(cluster)
            user.apply("named", placement={"nodeNames": names[:count], "schedulerName": "none"})
            _bind(cluster, names[:count])
            status = user.wait("named", seconds=1800)
            assert (status["phase"], nodes.jobs[0].nodes) == ("Passed", sorted(names[:count])), status["message"]
            return peak_rss_mib(operator.pid)


def _bind(cluster: clusters.Cluster, names: list[str]) -> None:
    """The real scheduler takes half an hour on two cores for so many workers, which must all avoid each other."""
    path, free = "/api/v1/namespaces/default/pods", list(names)
    while free:
        time.sleep(1)
        for pod in cluster.api.items(path, fieldSelector="spec.nodeName=", limit="200"):
            binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": free.pop()}}
            cluster.api.request("POST", f"{path}/{pod['metadata']['name']}/binding", binding)


if __name__ == "__main__":
    stop_on_signals()
    print(json.dumps({"namedNodesRssMiB": measure(*map(int, sys.argv[1:]))}))
