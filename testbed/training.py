"""Real torchrun jobs that fail, on the hosts of a real Slurm."""

from pathlib import Path

from testbed import pytorch
from testbed.slurm import Slurm

SCRIPT = Path(__file__).parent / "torch_image/train.py"
RANKS_PER_NODE = 2
# By each fault of the script, what a diagnosis should call it.
REASONS = {
    "exception": "JobException",
    "memory": "HostOutOfMemory",
    "killed": "ProcessKilled",
    "segfault": "Segfault",
    "absent": "RankAbsent",
    "stuck": "RankAbsent",
    "left": "RankAbsent",
    "diverged": "CollectiveMismatch",
}


def torchrun(nodes: int, node_rank: str, master: str, script: str | Path) -> str:
    """Returns the arguments of Python."""
    peers = f"--nnodes={nodes} --node-rank={node_rank} --master-addr={master}"
    return f"-m torch.distributed.run {peers} --nproc-per-node={RANKS_PER_NODE} {script}"


def run(cluster: Slurm, name: str, fault: str, rank: int, is_merged: bool = False, **variables: str) -> Path:
    """Returns the folder with its logs: one for each node, or one for all."""
    folder = cluster.state / name
    folder.mkdir()
    nodes = len(cluster.nodes)
    command = f"{pytorch.python()} {torchrun(nodes, '$SLURM_NODEID', 'node1', SCRIPT)}"
    output = ["--label", f"--output={folder}/job.out"] if is_merged else [f"--output={folder}/%N.out"]
    variables |= {"FAULT": fault, "FAULT_RANK": str(rank), "GLOO_SOCKET_IFNAME": "eth0"}
    cluster.run("srun", f"--nodes={nodes}", "--wait=12", *output, "sh", "-c", command, **variables)
    return folder
