"""Which job a process belongs to and what its place is, from the variables that its launcher has set."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ncclbench.api.errors import InputError
from ncclbench.api.scan import MAX_SCAN_NODES
from ncclbench.preflight import slurm

# For each fact its variables, by precedence: those of torchrun, of Kubeflow Trainer and PyTorchJob, and of a plain Job.
_RANK = ("GROUP_RANK", "PET_NODE_RANK", "NODE_RANK", "JOB_COMPLETION_INDEX", "RANK")
_NODES = ("GROUP_WORLD_SIZE", "PET_NNODES", "NNODES", "WORLD_SIZE")
_LEADER = ("PET_MASTER_ADDR", "MASTER_ADDR")
_MASTER_PORT = ("PET_MASTER_PORT", "MASTER_PORT")
_NAME = ("SLURMD_NODENAME", "NODE_NAME", "K8S_NODE_NAME", "NCCLBENCH_NODE")
_IDENTITY = ("SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT", "TORCHELASTIC_RUN_ID")
_USUAL_MASTER_PORT = 29500
# Away from the job's own port. The leader takes the first that is free.
_PORT_OFFSETS = (101, 102, 103)
_LARGEST_PORT = 65535
# Below the ports that Linux hands out by itself.
_SLURM_PORTS = range(20000, 29000, len(_PORT_OFFSETS))


@dataclass(frozen=True)
class Flags:
    """What the user has given, which beats any variable."""

    nodes: int | None = None
    rank: int | None = None
    leader: str | None = None
    port: int | None = None
    name: str | None = None


@dataclass(frozen=True)
class Membership:
    rank: int
    nodes: int
    leader: str
    """The address of the node with rank 0."""
    ports: list[int]
    name: str
    token: bytes = field(repr=False)
    is_first_on_its_node: bool = True
    """Further processes on a node only wait for the answer."""
    names: list[str] = field(default_factory=list)
    """Of all nodes, where the launcher tells them."""
    slurm_job: str | None = None
    gpus: int | None = None
    """How many the launcher says that this node has."""

    def name_of(self, rank: int) -> str:
        """Returns what to call a node that has not said its own name."""
        if self.names:
            return self.names[rank]
        if stem := re.match(r"([a-z].*-)0(?:\.|$)", self.leader):
            if rank and stem[1].endswith("-master-"):
                return f"{stem[1].removesuffix('master-')}worker-{rank - 1}"
            return f"{stem[1]}{rank}"
        return f"node-rank-{rank}" if rank else self.leader


@dataclass(frozen=True)
class _Place:
    rank: int | None
    nodes: int | None
    leader: str | None
    master_port: int
    local_rank: int | None = None
    names: list[str] = field(default_factory=list)


def find(env: Mapping[str, str], flags: Flags, hostname: str, full_hostname: str) -> Membership:
    """`full_hostname` has the pod's domain, which only an Indexed Job needs."""
    is_a_step = "SLURM_STEP_NODELIST" in env and "GROUP_RANK" not in env
    place = _in_a_step(env) if is_a_step else _by_variables(env, full_hostname)
    rank = place.rank if flags.rank is None else flags.rank
    nodes = flags.nodes or place.nodes
    if rank is None and nodes is None:
        if (_number(env, "SLURM_JOB_NUM_NODES") or 1) > 1:
            raise InputError("this is one process in a job of several nodes; start it with srun --ntasks-per-node=1")
        if _first(env, (*_NODES, "PET_RDZV_ENDPOINT")):
            raise InputError("an elastic job has no fixed nodes; give --nodes, --node-rank and --master-addr")
        nodes = 1
    if nodes == 1:
        rank = rank or 0
    leader = flags.leader or place.leader or ("localhost" if nodes == 1 else None)
    if rank is None or nodes is None or leader is None:
        lacking = {"--node-rank": rank, "--nodes": nodes, "--master-addr": leader}
        names = " and ".join(flag for flag, value in lacking.items() if value is None)
        raise InputError(f"the launcher's variables do not say enough of this job; give {names}")
    if not rank < nodes <= MAX_SCAN_NODES:
        raise InputError(f"node rank {rank} does not fit a job of {nodes} nodes, of at most {MAX_SCAN_NODES:,}")
    identity = [nodes, *(env.get(name) for name in _IDENTITY)]
    if place.leader and not flags.leader:
        # Some launchers tell the first node only that it is itself the master.
        identity.append((hostname if place.leader == "localhost" else place.leader).partition(".")[0])
    return Membership(
        rank=rank,
        nodes=nodes,
        leader=leader,
        ports=[flags.port] if flags.port else _ports(place.master_port),
        name=flags.name or _first(env, _NAME) or hostname,
        token=(env.get("NCCLBENCH_TOKEN") or repr(identity)).encode(),
        is_first_on_its_node=not place.local_rank,
        names=place.names if len(place.names) == nodes else [],
        slurm_job=env.get("SLURM_JOB_ID"),
        gpus=_number(env, "SLURM_GPUS_ON_NODE"),
    )


def _in_a_step(env: Mapping[str, str]) -> _Place:
    names = slurm.hosts(env["SLURM_STEP_NODELIST"])
    port = _SLURM_PORTS[(_number(env, "SLURM_JOB_ID") or 0) % len(_SLURM_PORTS)]
    return _Place(_number(env, "SLURM_NODEID"), len(names), names[0], port, _number(env, "SLURM_LOCALID"), names)


def _by_variables(env: Mapping[str, str], full_hostname: str) -> _Place:
    leader = _first(env, _LEADER)
    if not leader and "JOB_COMPLETION_INDEX" in env:
        pod, dot, domain = full_hostname.partition(".")
        leader = f"{pod.rpartition('-')[0]}-0.{domain}" if dot else None
    local_rank = _number(env, "LOCAL_RANK") if "GROUP_RANK" in env else None
    port = _number(env, *_MASTER_PORT) or _USUAL_MASTER_PORT
    return _Place(_number(env, *_RANK), _number(env, *_NODES), leader, port, local_rank)


def _ports(master_port: int) -> list[int]:
    has_room_above = master_port + _PORT_OFFSETS[-1] <= _LARGEST_PORT
    return [master_port + offset if has_room_above else master_port - offset for offset in _PORT_OFFSETS]


def _first(env: Mapping[str, str], names: tuple[str, ...]) -> str | None:
    return next((env[name].strip() for name in names if env.get(name)), None)


def _number(env: Mapping[str, str], *names: str) -> int | None:
    """Returns the first that is a number. An elastic job has a range of nodes, which is none."""
    value = _first(env, names)
    return int(value) if value and value.isdecimal() else None
