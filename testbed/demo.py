"""`make demo`: a benchmark that passes, then a slow link that a scan names. The cluster ends with this program."""

import argparse
import json
import random
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from testbed import cluster as clusters
from testbed import prepare, rails, simulated_parts, tools
from testbed.api import Json
from testbed.benchmarks import User, resource
from testbed.shell import REPOSITORY, TestbedError, say, stop_on_signals
from testbed.simulated_hardware import Hardware
from testbed.simulated_nodes import Play, simulated_nodes

_NODES, _SLOW_NODE, _SLOW_RAIL, _RAILS = [f"node{index}" for index in range(1, 5)], "node3", 1, 2
_OUTPUT = REPOSITORY / "demo-output"
_REAL = f"The figures are real: CPUs, with {_RAILS} links of {rails.MEGABITS} Mbit/s for each node."
_SIMULATED = "THE FIGURES ARE SIMULATED: the control plane and the operator are real, but no pod ran."


@dataclass(frozen=True)
class _Stage:
    cluster: clusters.Cluster
    test: Json
    fleet: simulated_parts.Fleet | None = None
    """Where the nodes are simulated."""

    @contextmanager
    def slow_link(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.fleet:
                self.fleet.hardware[_SLOW_NODE] = Hardware(fault="adapter at x8", place=_SLOW_RAIL)
                stack.callback(self.fleet.hardware.update, {_SLOW_NODE: Hardware()})
            else:
                stack.enter_context(self.cluster.throttled(_SLOW_NODE, rails.MEGABITS // 2, f"rail{_SLOW_RAIL}"))
            yield

    def follow(self, command: str, body: Json) -> None:
        """Through the command line, which prints its progress and the result."""
        say(f"ncclbench {command}")
        words = [sys.executable, "-m", "ncclbench", command, "--filename=-"]
        subprocess.run(words, input=json.dumps(body), text=True, env=self.cluster.environment, check=False)


def _real(stack: ExitStack, with_mpi_operator: bool) -> _Stage | None:
    try:
        prepare.for_real_nodes()
        cluster = stack.enter_context(clusters.with_real_nodes(len(_NODES), rails.MEGABITS, _RAILS))
    except TestbedError as error:
        say(f"Real nodes cannot start ({error}), so simulated nodes stand in")
        return None
    if with_mpi_operator:
        stack.enter_context(cluster.mpi_operator())
    cluster.install_chart({"platforms": {"rails": rails.platform(_RAILS)}, "nodeActions": {"allow": "Taint"}})
    return _Stage(cluster, rails.test(_RAILS))


def _simulated(stack: ExitStack) -> _Stage:
    cluster = stack.enter_context(clusters.without_nodes())
    nodes = stack.enter_context(simulated_nodes(cluster))
    fleet = simulated_parts.Fleet(dict.fromkeys(_NODES, Hardware()), 0.5, random.Random(0), noise=0.004)
    for name in _NODES:
        nodes.add(name, simulated_parts.LABELS, {key: f"{count:g}" for key, count in simulated_parts.DEVICES.items()})
    nodes.usual_play = lambda job: Play(fleet.log(job))
    cluster.install_chart({"nodeActions": {"allow": "Taint"}})
    stack.enter_context(cluster.local_operator())
    return _Stage(cluster, {}, fleet)


def _show(stage: _Stage) -> bool:
    """Returns whether both outcomes were the right ones."""
    user = User(stage.cluster)
    stage.follow("run", resource("first", stage.test))
    say(f"Now one link of {_SLOW_NODE} runs at half its speed")
    with stage.slow_link():
        stage.follow("scan", resource("fleet", {"template": {"spec": stage.test}} | rails.SCAN, "NcclScan"))
    _OUTPUT.mkdir(exist_ok=True)
    (_OUTPUT / "scan.html").write_text(user.cli("report", "scan/fleet", "-o", "html").stdout)
    (_OUTPUT / "p5-mpijob.yaml").write_text(user.cli("render", "-f", REPOSITORY / "manifests/p5.yaml").stdout)
    say(_SIMULATED if stage.fleet else _REAL)
    say(f"The scan's report is {_OUTPUT}/scan.html. Beside it is the MPIJob for two p5.48xlarge nodes.")
    bad = User(stage.cluster, kind="NcclScan").status("fleet").get("badNodes", ())
    named = [(node["name"], len(node.get("parts", ()))) for node in bad]
    return user.status("first").get("phase") == "Passed" and named == [(_SLOW_NODE, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--mpi-operator", action="store_true", help="on real nodes, use mpi-operator; builds it with Go"
    )
    parser.add_argument("--keep", action="store_true", help="leave the cluster up until Ctrl-C")
    parser.add_argument("--simulated", action="store_true", help="use simulated nodes even where real ones can start")
    options = parser.parse_args()
    stop_on_signals()
    is_right = False
    try:
        with ExitStack() as stack:
            stage = (None if options.simulated else _real(stack, options.mpi_operator)) or _simulated(stack)
            is_right = _show(stage)
            if options.keep:
                folders = f"{tools.kubernetes('kubectl').parent}:{tools.helm().parent}:{REPOSITORY}/.venv/bin"
                say("Up until Ctrl-C. In another terminal:")
                print(f"  export KUBECONFIG={stage.cluster.kubeconfig} PATH={folders}:$PATH", flush=True)
                signal.pause()
    except KeyboardInterrupt:
        say("Stopped; the cluster is gone")
    except TestbedError as error:
        sys.exit(str(error))
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main()
