"""`make demo`: from nothing to a finished benchmark, on a cluster that lasts only as long as this program."""

import argparse
import signal
import sys
from contextlib import ExitStack

from ncclbench.api.result import Result
from ncclbench.cli.output import console
from ncclbench.report import terminal
from ncclbench.report.subject import Subject
from testbed import cluster as clusters
from testbed import tools
from testbed.benchmarks import User
from testbed.shell import REPOSITORY, TestbedError, run, say, stop_on_signals
from testbed.simulated_nodes import simulated_nodes

_SIMULATED = "THE FIGURES ARE SIMULATED: the control plane and the operator are real, but no pod ran."


def _real(stack: ExitStack) -> clusters.Cluster | None:
    try:
        return stack.enter_context(clusters.with_real_nodes(2))
    except TestbedError as error:
        say(f"Real nodes cannot start ({error}), so simulated nodes stand in")
        return None


def _simulated(stack: ExitStack) -> clusters.Cluster:
    cluster = stack.enter_context(clusters.without_nodes())
    nodes = stack.enter_context(simulated_nodes(cluster))
    for name in ("simulated1", "simulated2"):
        nodes.add(name, {}, {}, speed=0.047)
    return cluster


def _show(cluster: clusters.Cluster) -> str:
    say("kubectl apply -f manifests/cpu.yaml")
    cluster.kubectl("apply", "--filename", REPOSITORY / "manifests/cpu.yaml")
    status = User(cluster).wait("cpu", seconds=300)
    say("kubectl get nb")
    print(cluster.kubectl("get", "nb"), flush=True)
    console().print(*terminal.show(Subject("cpu", Result.model_validate(status)), titled=False), sep="\n")
    manifest = REPOSITORY / "demo-output/p5-mpijob.yaml"
    manifest.parent.mkdir(exist_ok=True)
    manifest.write_text(run(sys.executable, "-m", "ncclbench", "render", "-f", REPOSITORY / "manifests/p5.yaml"))
    say(f"The MPIJob for two p5.48xlarge nodes is in {manifest.relative_to(REPOSITORY)}")
    say("The figures are real: CPUs, over links shaped to 400 Mbit/s (0.05 GB/s)." if cluster.nodes else _SIMULATED)
    return str(status["phase"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--mpi-operator", action="store_true", help="run through the real mpi-operator; builds it with Go"
    )
    parser.add_argument("--keep", action="store_true", help="leave the cluster up until Ctrl-C")
    parser.add_argument("--simulated", action="store_true", help="use simulated nodes even where real ones can start")
    options = parser.parse_args()
    stop_on_signals()
    phase = None
    try:
        with ExitStack() as stack:
            cluster = (None if options.simulated else _real(stack)) or _simulated(stack)
            if options.mpi_operator and cluster.nodes:
                stack.enter_context(cluster.mpi_operator())
            elif options.mpi_operator:
                say("mpi-operator needs real nodes, so the built-in back end is used")
            cluster.install_chart()
            if not cluster.nodes:
                stack.enter_context(cluster.local_operator())
            phase = _show(cluster)
            if options.keep:
                folders = f"{tools.kubernetes('kubectl').parent}:{tools.helm().parent}:{REPOSITORY}/.venv/bin"
                say("Up until Ctrl-C. In another terminal:")
                print(f"  export KUBECONFIG={cluster.kubeconfig} PATH={folders}:$PATH", flush=True)
                signal.pause()
    except KeyboardInterrupt:
        say("Stopped; the cluster is gone")
    except TestbedError as error:
        sys.exit(str(error))
    sys.exit(0 if phase == "Passed" else 1)


if __name__ == "__main__":
    main()
