"""200 seeded faults against a real API server, with simulated nodes."""

import argparse
import json
import os
import socket
import sys
from contextlib import nullcontext

from testbed import cluster as clusters
from testbed import tools
from testbed.faults import Storm
from testbed.shell import run, stop_on_signals
from testbed.simulated_nodes import simulated_nodes


def _enter_own_network() -> None:
    """Starts this program again where there is only a loopback, and so nothing can be downloaded."""
    if socket.if_nameindex() != [(1, "lo")]:
        tools.kubernetes("etcd")
        tools.helm()
        tools.mpijob_crd(tools.mpi_operator_version())
        os.execvp("unshare", ["unshare", "--net", *sys.orig_argv])
    run("ip", "link", "set", "lo", "up")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=200)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument("--mpi-operator", action="store_true", help="on the MPIJob back end; needs root")
    options = parser.parse_args()
    if options.mpi_operator:
        _enter_own_network()
    stop_on_signals()
    with (
        clusters.without_nodes() as cluster,
        simulated_nodes(cluster) as nodes,
        cluster.mpi_operator() if options.mpi_operator else nullcontext(lambda: None) as keep_neighbours_up,
    ):
        cluster.install_chart()
        storm = Storm(cluster, nodes, options.seed, keep_neighbours_up)
        storm.run(options.count)
    print(", ".join(f"{times} {fault}" for fault, times in storm.struck.most_common()), *storm.violations, sep="\n")
    print(json.dumps({"faults": options.count, "outcomes": storm.resources, "violations": len(storm.violations)}))


if __name__ == "__main__":
    main()
