"""A benchmark as a script for Slurm's sbatch. It has the launcher of the pods, and so prints the same log."""

import base64
import json
import re
from dataclasses import replace
from math import ceil
from shlex import quote
from typing import Literal

from ncclbench.api import masking
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.launch import commands, script, steps, topology_file, torch_program
from ncclbench.launch.commands import Command
from ncclbench.logs import markers
from ncclbench.planning import libraries
from ncclbench.planning.plan import Plan
from ncclbench.planning.runs import effective
from ncclbench.platforms.vendors import VENDORS

Container = Literal["pyxis", "apptainer"]
# Stands for the software of the hosts, of which planning then assumes nothing.
NO_IMAGE = "the-hosts"
_ONLY_IN_KUBERNETES = ("resources", "podMetadata", "jobMetadata", "imagePullPolicy", "imagePullSecrets")
# A pod's interfaces say nothing of a host's.
_OF_A_POD = ("NCCL_SOCKET_IFNAME", *(vendor.visible_devices for vendor in VENDORS.values()))
_NODE_NAME = re.compile(r"[\w.-]+", re.ASCII)
_MINUTES_TO_START = 15
_TORCH_VARIABLES = (
    "RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID WORLD_SIZE=$SLURM_NTASKS MASTER_ADDR=$first_node "
    'MASTER_PORT=$((20000 + (SLURM_JOB_ID * 97 + SLURM_STEP_ID) % 9000)) NCCLBENCH_HOST="$SLURMD_NODENAME"'
)


def as_planned(spec: BenchmarkSpec, container: Container | None) -> BenchmarkSpec:
    """Returns the spec to plan, and refuses what a script cannot do of it."""
    names = (spec.placement and spec.placement.node_names) or []
    if spec.image and not container:
        raise PlanError(Code.InvalidSpec, "spec.image needs --container pyxis or --container apptainer.")
    if spec.pairs:
        raise PlanError(Code.InvalidSpec, "spec.pairs cannot be used with Slurm; `ncclbench preflight` tests pairs.")
    if names and (len(names) != spec.node_count or not all(map(_NODE_NAME.fullmatch, names))):
        raise PlanError(Code.InvalidSpec, "With Slurm, spec.placement.nodeNames must be the plain names of all nodes.")
    return spec if container else spec.model_copy(update={"image": NO_IMAGE})


def ignored_fields(spec: BenchmarkSpec) -> list[str]:
    asked = spec.dump()
    placement = [f"placement.{name}" for name in asked.get("placement", ()) if name != "nodeNames"]
    return [*(name for name in _ONLY_IN_KUBERNETES if name in asked), *placement]


class _Srun:
    def layout(self, plan: Plan, nodes: int, only_one_rank: bool = False) -> str:
        each = 1 if only_one_rank else plan.spec.gpus_per_node or 1
        return f"--nodes={nodes} --ntasks={nodes * each} --ntasks-per-node={each}"

    def words(self, plan: Plan, command: Command) -> list[str]:
        if plan.spec.runs_torch:
            python = str((plan.spec.env or {}).get("NCCLBENCH_PYTHON", "python3"))
            return [python, "-m", "ncclbench.pytorch.main", "rank", *commands.torch_words(plan, command)]
        return [f"{plan.spec.tests_path or plan.platform.tests_path}/{command.program}", *command.flags]


def text(plan: Plan, name: str, container: Container | None) -> str:
    if plan.platform.sidecars or plan.platform.env_script:
        message = (
            f"Platform {plan.spec.platform} needs Kubernetes; set spec.platform to infiniband or tcp, and spec.env."
        )
        raise PlanError(Code.InvalidSpec, message)
    env = {key: value for key, value in plan.platform.env.items() if key not in _OF_A_POD or "^" in str(value)}
    platform = plan.platform.model_copy(update={"env": env, "host_network": True, "lists_visible_devices": False})
    plan = replace(plan, pool=replace(plan.pool, platform=platform))
    own = {"usual_layout": _Srun().layout(plan, plan.spec.node_count), "libraries": ""}
    basics = [script.settings(plan, own), script.file("common.sh"), script.file("slurm_state.sh")]
    mpi = "none" if plan.spec.runs_torch else "${NCCLBENCH_MPI:-pmix}"
    parts = [
        "#!/bin/sh",
        *_directives(plan, name),
        *basics,
        f"mpi={mpi}",
        *_spec_markers(plan),
        *_setups(plan, container),
        steps.benchmarks(plan, _Srun()),
        _container_start(plan, container),
        script.file("srun.sh"),
        *script.launcher_parts(plan),
        f"run_on_slurm {quote(_worker(plan, basics))}",
    ]
    return "\n".join(parts) + "\n"


def _directives(plan: Plan, name: str) -> list[str]:
    """Each value is a number, or a name that has been checked."""
    spec = plan.spec
    options = {
        "job-name": name,
        "output": f"{name}-%j.log",
        "nodes": spec.node_count,
        "ntasks-per-node": spec.gpus_per_node,
        "gpus-per-node": spec.gpus_per_node if plan.platform.vendor else None,
        "nodelist": ",".join(plan.placement.node_names or ()),
        "time": ceil(spec.timeout_seconds / 60) + _MINUTES_TO_START,
    }
    return [*(f"#SBATCH --{key}={value}" for key, value in options.items() if value), "#SBATCH --exclusive --no-kill"]


def _spec_markers(plan: Plan) -> list[str]:
    """With the spec in its log, `analyze` knows what was asked for and what is expected."""
    told = {"spec": plan.spec.dump(), "weChoseTheSizes": plan.we_chose_the_sizes}
    return [f"echo {quote(line)}" for line in markers.of_spec(json.dumps(masking.document(told)))]


def _setups(plan: Plan, container: Container | None) -> list[str]:
    """Returns a function for each variant. Its variables are set inside the container, where they beat the image's."""
    functions = []
    for position, setup in steps.setups(plan).items():
        words = steps.variables(plan, setup)
        mca = {f"OMPI_MCA_{key}": value for key, value in plan.platform.mca.items()}
        if not words.keys().isdisjoint(("OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude")):
            mca = {key: value for key, value in mca.items() if "btl_tcp_if" not in key}
        words = {key: quote(f"{key}={value}") for key, value in mca.items()} | words
        if plan.platform.pci_topology and "NCCL_TOPO_FILE" not in (setup.env or {}):
            words["NCCL_TOPO_FILE"] = f'NCCL_TOPO_FILE="$0/{topology_file.NAME}"'
        lines = [*_require_libraries(plan, position), f"export {' '.join(words.values())}"]
        if plan.spec.runs_torch:
            lines.append(f'export {_TORCH_VARIABLES} PYTHONPATH="$0/{torch_program.NAME}${{PYTHONPATH:+:$PYTHONPATH}}"')
        lines.append(f'exec {" ".join(map(quote, plan.platform.rank_prefix))} /bin/sh "$0/rank" "$@"')
        rank = quote("first_node=$1\nshift\n" + "\n".join(lines))
        first_node = '"$(awk \'{ print $1; exit }\' "$hostfile")"'
        start = f'ranks {_in_container(plan, container)} /bin/sh -c {rank} "$state" {first_node} "$@"'
        functions.append(f"setup_{position}() {{ {start}; }}")
    return functions


def _require_libraries(plan: Plan, position: int) -> list[str]:
    """The loader would carry on without one, and the stock library would be measured."""
    run = next(each for each in plan.runs if each.position == position)
    paths = map(quote, libraries.required_paths(effective(plan.spec, run.variant)))
    return [f'[ -e {path} ] || {{ echo "error while loading shared libraries: "{path}; exit 127; }}' for path in paths]


def _in_container(plan: Plan, container: Container | None) -> str:
    """Returns what stands between srun's own flags and the command."""
    image = str(plan.spec.image)
    is_a_file = image.startswith(("/", "./")) or "://" in image
    if container == "pyxis":
        registry, slash, path = image.partition("/")
        is_a_registry = slash and not is_a_file and ("." in registry or ":" in registry)
        source = quote(f"--container-image={f'{registry}#{path}' if is_a_registry else image}")
        return f'{source} --container-name="ncclbench-$SLURM_JOB_ID" --container-mounts="$state:$state"'
    if container == "apptainer":
        gpus = {"nvidia": "--nv", "amd": "--rocm"}.get(str(plan.platform.vendor), "")
        return f'apptainer exec {gpus} --bind "$state" {quote(image if is_a_file else f"docker://{image}")}'
    return ""


def _container_start(plan: Plan, container: Container | None) -> str:
    if not container:
        return "prepare_container() { :; }"
    folders = f"on_each_node /bin/sh -c {quote(script.file('slurm_state.sh'))}"
    return f"prepare_container() {{ {folders} && on_each_node {_in_container(plan, container)} true; }}"


def _worker(plan: Plan, basics: list[str]) -> str:
    """It runs on the host, outside any container, where it reads the devices."""
    program = base64.encodebytes(torch_program.archive()).decode()
    parts = [
        *basics,
        # Its timer would keep srun waiting.
        'trap \'rm -rf "$state"; trap "" TERM; kill 0\' EXIT',
        "export NCCLBENCH_NODE=$SLURMD_NODENAME",
        f"base64 -d >$state/{torch_program.NAME} <<'END.'\n{program}END." if plan.spec.runs_torch else "",
        "serve() { exec sleep 2147483647; }",
        script.worker_part(plan),
        "worker >/dev/null 2>&1",
    ]
    return "\n".join(filter(None, parts))
