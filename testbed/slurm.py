"""A real Slurm, Debian's, on this machine. Each node has its own network, host name, processes and /tmp."""

import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from testbed import network, real_nodes, tools
from testbed.control_plane import HUB_ADDRESS
from testbed.shell import background, say, until

_PACKAGES = {
    "slurmctld": "slurmctld",
    "slurmd": "slurmd",
    "srun": "slurm-client",
    "munged": "munge",
    "orted": "openmpi-bin",
    "/usr/share/doc/libpmix-dev": "libpmix-dev",
    "tc": "iproute2",
}


@dataclass
class Slurm:
    state: Path
    """Every node sees it, as a shared file system."""
    hub: network.Namespace
    nodes: dict[str, network.Namespace]
    megabits: int

    def command(self, *words: str | Path) -> list[str]:
        """Returns a command as a user would run it on the login node."""
        return _on_a_host(self.state, self.hub, "login", *words)

    def run(self, *words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(*words), capture_output=True, text=True, env=os.environ | variables, check=False
        )

    @contextmanager
    def throttled(self, node: str, megabits: int) -> Iterator[None]:
        network.shape(self.nodes[node], megabits)
        try:
            yield
        finally:
            network.shape(self.nodes[node], self.megabits)


def _on_a_host(state: Path, namespace: network.Namespace, name: str, *words: str | Path) -> list[str]:
    isolate = ["unshare", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"]
    script = ["sh", str(Path(__file__).with_name("slurm_host.sh")), str(state), name]
    return [*namespace.enter, *isolate, *script, *map(str, words)]


def install() -> None:
    tools.install_debian_packages(_PACKAGES)


@contextmanager
def cluster(count: int, megabits: int) -> Iterator[Slurm]:
    """Needs root. The nodes are node1 and so on, on hosts with other names, and on two leaf switches."""
    real_nodes.check_possible()
    install()
    say(f"Starting Slurm with {count} nodes")
    with ExitStack() as stack:
        state = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ncclbench-", dir="/var/tmp")))
        state.chmod(0o755)
        hub, _ = network.start_hub(stack, state)
        _configure(state, count)
        munge = [f"--socket={state}/munge", f"--key-file={state}/munge.key", f"--pid-file={state}/munge.pid"]
        munge.append(f"--seed-file={state}/munge.seed")
        stack.enter_context(background(["munged", "--foreground", "--force", *munge], state / "munged.log"))
        until((state / "munge").exists, "munged")
        stack.enter_context(background(_on_a_host(state, hub, "login", "slurmctld", "-D"), state / "slurmctld.log"))
        started = Slurm(state, hub, {}, megabits)
        for index in range(1, count + 1):
            own = network.Namespace(stack, state)
            network.connect(hub, own, index, count)
            network.shape(own, megabits)
            command = _on_a_host(state, own, f"host-{index}", "slurmd", "-D", "-N", f"node{index}")
            stack.enter_context(background(command, state / f"node{index}.log"))
            started.nodes[f"node{index}"] = own
        until(lambda: started.run("sinfo", "-h", "-t", "idle", "-o", "%D").stdout.strip() == str(count), "Slurm", 60)
        yield started


def _configure(state: Path, count: int) -> None:
    (state / "munge.key").write_bytes(secrets.token_bytes(128))
    (state / "munge.key").chmod(0o600)
    indexes = range(1, count + 1)
    hosts = [f"{network.node_address(index)} host-{index} node{index}" for index in indexes]
    (state / "hosts").write_text("\n".join(["127.0.0.1 localhost", f"{HUB_ADDRESS} login", *hosts, ""]))
    settings = f"""ClusterName=testbed
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket={state}/munge
StateSaveLocation={state}/saved
SlurmdSpoolDir=/tmp/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
TopologyPlugin=topology/tree
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
KillWait=2
PartitionName=all Nodes=ALL Default=YES
"""
    nodes = "".join(f"NodeName=node{index} NodeHostname=host-{index} CPUs=8\n" for index in indexes)
    (state / "slurm.conf").write_text(settings + nodes)
    half = count // 2
    (state / "topology.conf").write_text(
        f"SwitchName=leaf1 Nodes=node[1-{half}]\nSwitchName=leaf2 Nodes=node[{half + 1}-{count}]\n"
        "SwitchName=spine Switches=leaf[1-2]\n"
    )
    (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n")
