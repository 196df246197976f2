"""`make demo`: a benchmark that passes, then a slow link that a scan names. The cluster ends with this program."""

import argparse
import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from testbed import cluster as clusters
from testbed import guides, network, prepare, rails, tools
from testbed.api import Json
from testbed.benchmarks import User, resource
from testbed.nccl import nodes as nccl_nodes
from testbed.nccl.hardware import Hardware
from testbed.shell import REPOSITORY, TestbedError, say, stop_on_signals
from testbed.simulated_nodes import simulated_nodes

_REAL_NODES = 8
_SLOW_NODE = "node3"
_SLOW_RAIL = 1
_RAILS = 2
# Any faster, and pairs that run together slow each other on two cores.
_MEGABITS = 20
_TOO_BUSY = 0.3
_OUTPUT = REPOSITORY / "demo-output"
_REAL = f"The figures are real: CPUs, with {_RAILS} links of {_MEGABITS} Mbit/s for each node."
_ON_NCCL = (
    "NVIDIA's own NCCL connected these 16 ranks and chose their adapters. "
    "The GPUs and adapters are stand-ins, and THE SPEEDS ARE SIMULATED."
)
_SIMULATED = "THE FIGURES ARE SIMULATED: the control plane and the operator are real, but no pod ran."


@dataclass(frozen=True)
class Stage:
    cluster: clusters.Cluster
    test: Json
    scan: Json
    slow_node: str
    set_fault: Callable[[bool], None]

    def follow(self, command: str, body: Json) -> None:
        """Through the command line, which prints its progress and the result."""
        say(f"ncclbench {command}")
        words = [sys.executable, "-m", "ncclbench", command, "--filename=-"]
        subprocess.run(words, input=json.dumps(body), text=True, env=self.cluster.environment, check=False)


def on_real_nodes(stack: ExitStack, with_mpi_operator: bool) -> Stage | None:
    try:
        prepare.for_real_nodes()
        cluster = stack.enter_context(clusters.with_real_nodes(_REAL_NODES, _MEGABITS, _RAILS))
    except TestbedError as error:
        say(f"Simulated nodes stand in, as real ones cannot start: {error}")
        return None
    if with_mpi_operator:
        stack.enter_context(cluster.mpi_operator())
    cluster.install_chart({"platforms": {"rails": rails.platform(_RAILS)}, "nodeActions": {"allow": "Taint"}})

    def throttle(is_slow: bool) -> None:
        megabits = _MEGABITS // 2 if is_slow else _MEGABITS
        network.shape(cluster.nodes[_SLOW_NODE].network, megabits, f"rail{_SLOW_RAIL}")

    return Stage(cluster, rails.test(_RAILS, _MEGABITS), rails.SCAN, _SLOW_NODE, throttle)


def _show_real_nccl(stack: ExitStack, with_mpi_operator: bool) -> tuple[clusters.Cluster, bool]:
    """Applies the README's benchmark to two stand-ins for H100 nodes. Returns whether it passed on NCCL."""
    prepare.for_real_nodes()
    values = nccl_nodes.values()
    cluster = stack.enter_context(clusters.with_real_nodes(2))
    for node in cluster.nodes:
        nccl_nodes.equip(cluster, node, Hardware(gpus=8))
    if with_mpi_operator:
        stack.enter_context(cluster.mpi_operator())
    cluster.install_chart(values)
    manifest = REPOSITORY / "manifests/benchmark.yaml"
    say(f"kubectl apply -f manifests/benchmark.yaml\n{manifest.read_text()}")
    name = cluster.kubectl("apply", "--filename", manifest, "--output=jsonpath={.metadata.name}")
    user = User(cluster)
    status = user.wait(name, seconds=600)
    say("kubectl get nb")
    print(cluster.kubectl("get", "nb"))
    say(f"ncclbench report {name}")
    print(user.cli("report", name).stdout, flush=True)
    say(_ON_NCCL)
    return cluster, status["phase"] == "Passed" and "ncclVersion" in status["environment"]


def _simulated(stack: ExitStack) -> Stage:
    cluster = stack.enter_context(clusters.without_nodes())
    fleet = guides.ExampleFleet(stack.enter_context(simulated_nodes(cluster)))
    cluster.install_chart(guides.VALUES)
    stack.enter_context(cluster.local_operator())
    return Stage(cluster, {}, {}, guides.FAULTY, fleet.set_fault)


def _show(stage: Stage) -> bool:
    """Returns whether both outcomes were the right ones."""
    user = User(stage.cluster)
    stage.follow("run", resource("demo", stage.test))
    say(f"Now one link of {stage.slow_node} runs at half its speed")
    stage.set_fault(True)
    stage.follow("scan", resource("demo", {"template": {"spec": stage.test}} | stage.scan, "NcclScan"))
    stage.set_fault(False)
    _OUTPUT.mkdir(exist_ok=True)
    (_OUTPUT / "scan.html").write_text(user.cli("report", "scan/demo", "-o", "html").stdout)
    (_OUTPUT / "p5-mpijob.yaml").write_text(user.cli("render", "-f", REPOSITORY / "manifests/p5.yaml").stdout)
    bad = User(stage.cluster, kind="NcclScan").status("demo").get("badNodes", ())
    parts = [part for node in bad for part in node.get("parts", ())]
    for part in parts:
        say(f"The scan named {part['name']} of {part['node']}: {part.get('reading')}")
    say(_REAL if stage.cluster.nodes else _SIMULATED)
    say(f"The scan's report is {_OUTPUT}/scan.html. Beside it is the MPIJob for two p5.48xlarge nodes.")
    is_right = user.status("demo").get("phase") == "Passed" and [part["node"] for part in parts] == [stage.slow_node]
    if not is_right:
        say(f"The demo should have passed its benchmark, and then named a link of {stage.slow_node} alone.")
    return is_right


def _busy_share() -> float:
    """Returns the share of the CPUs' time that goes to other programs, and to other guests of the same host."""

    def ticks() -> tuple[int, int]:
        times = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
        return sum(times), times[3] + times[4]  # the last two are idle, and waiting for a disk

    before = ticks()
    time.sleep(2)
    total, idle = (now - then for now, then in zip(ticks(), before, strict=True))
    return 1 - idle / max(total, 1)


def _say_if_busy(share_before: float) -> None:
    if (share := max(share_before, _busy_share())) > _TOO_BUSY:
        say(
            f"This machine is too busy to measure: other programs took {share:.0%} of its CPUs, which makes healthy "
            "links look slow. Stop them and try again, or run `make demo ARGS=--simulated`."
        )


def _say_how_to_reach(cluster: clusters.Cluster) -> None:
    folders = f"{tools.kubernetes('kubectl').parent}:{tools.helm().parent}:{REPOSITORY}/.venv/bin"
    say("Up until Ctrl-C. In another terminal:")
    print(f"  export KUBECONFIG={cluster.kubeconfig} PATH={folders}:$PATH", flush=True)


def _keep(stage: Stage) -> None:
    switch, is_slow = stage.cluster.state / "fault", False
    _say_how_to_reach(stage.cluster)
    print(f"  touch {switch}    # slows a link of {stage.slow_node}; rm repairs it", flush=True)
    if stage.cluster.nodes:
        say("These nodes have no GPUs, so give --platform cpu")
    else:
        say("The operator runs beside this cluster, so `ncclbench doctor` says OperatorNotRunning")
    while True:
        time.sleep(0.5)
        if switch.exists() != is_slow:
            is_slow = not is_slow
            stage.set_fault(is_slow)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--mpi-operator", action="store_true", help="on real nodes, use mpi-operator; builds it with Go"
    )
    parser.add_argument("--keep", action="store_true", help="leave the cluster up until Ctrl-C")
    nodes = parser.add_mutually_exclusive_group()
    nodes.add_argument("--nccl", action="store_true", help="run one benchmark on the real NCCL; needs root and x86-64")
    nodes.add_argument("--simulated", action="store_true", help="use simulated nodes even where real ones can start")
    options = parser.parse_args()
    stop_on_signals()
    is_right = False
    busy_share = _busy_share()
    try:
        with ExitStack() as stack:
            if options.nccl:
                cluster, is_right = _show_real_nccl(stack, options.mpi_operator)
                if options.keep:
                    _say_how_to_reach(cluster)
                    signal.pause()
            else:
                stage = (None if options.simulated else on_real_nodes(stack, options.mpi_operator)) or _simulated(stack)
                is_right = _show(stage)
                if options.keep:
                    _keep(stage)
    except KeyboardInterrupt:
        say("Stopped; the cluster is gone")
        sys.exit(0 if is_right else 1)
    except TestbedError as error:
        print(error, file=sys.stderr)
    if not is_right:
        _say_if_busy(busy_share)
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
