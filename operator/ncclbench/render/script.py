"""The shell scripts that the pods run: this benchmark's settings and mpirun lines, over the files in scripts/."""

import re
from functools import cache
from importlib.resources import files
from shlex import quote

from ncclbench.api.base import seconds, size_bytes
from ncclbench.api.errors import PlanError
from ncclbench.logs import hints
from ncclbench.render import environment
from ncclbench.render.plan import Plan
from ncclbench.render.runs import PlannedRun, planned_runs

KEYS_PATH = "/etc/ncclbench/ssh"
STATE_PATH = "/ncclbench"
_MPIJOB_HOSTFILE = "/etc/mpi/hostfile"
# Linux takes at most 128 KiB in one argument.
_MAX_SCRIPT_BYTES = 127 << 10
_FOR_MPIRUN = ("OMPI_", "PRTE_", "PMIX_")


def worker(plan: Plan) -> list[str]:
    return _command(_settings(plan), _file("common.sh"), _worker(), "worker")


def launcher(plan: Plan) -> list[str]:
    hostfile = f"hostfile={_MPIJOB_HOSTFILE}"
    return _command(_settings(plan), _benchmarks(plan), _file("common.sh"), _launcher(), hostfile, "launcher")


def worker_and_launcher(plan: Plan, job: str) -> list[str]:
    """For the built-in back end, where the first worker also launches."""
    start = f"""if [ "$JOB_COMPLETION_INDEX" != 0 ]; then
  worker
  exit
fi
worker >$state/worker.log 2>&1 &
hostfile=$state/hostfile
awk -v "nodes=$nodes" -v "slots=$slots" \\
  'BEGIN {{ for (i = 0; i < nodes; i++) print "{job}-" i ".{job} slots=" slots }}' >$hostfile
launcher"""
    return _command(_settings(plan), _benchmarks(plan), _file("common.sh"), _worker(), _launcher(), start)


def _command(*parts: str) -> list[str]:
    script = "\n".join(part.rstrip("\n") for part in parts) + "\n"
    if len(script.encode()) > _MAX_SCRIPT_BYTES:
        raise PlanError("SpecTooLarge", "The ranks' settings do not fit in a command; shorten spec.env.")
    # Kubernetes expands $(NAME) and $$ in a command, and leaves any other $ alone.
    return ["/bin/sh", "-c", re.sub(r"\$(?=[$(])", "$$", script)]


@cache
def _file(name: str) -> str:
    """Without comments and indentation, which every pod would otherwise carry."""
    lines = (line.strip() for line in (files(__package__) / "scripts" / name).read_text().splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("# "))


def _written(name: str, text: str) -> str:
    return f"cat >$state/{name} <<'END.'\n{text}\nEND.\n"


def _worker() -> str:
    return _written("rank", _file("rank.sh")) + _file("worker.sh")


@cache
def _launcher() -> str:
    return (
        _written("trim.awk", _file("trim.awk"))
        # Between bars, as some end in a space.
        + _written("info_hints", "\n".join(f"|{hint}|" for hint in hints.info_hints()))
        + _written("other_hints", "\n".join(f"|{hint}|" for hint in hints.other_hints()))
        + _file("launcher.sh")
    )


def _settings(plan: Plan) -> str:
    spec, platform = plan.spec, plan.platform
    values = {
        "nodes": spec.nodes,
        "slots": spec.gpus_per_node,
        "runs": len(planned_runs(spec)),
        "start_timeout": seconds(spec.start_timeout),
        "timeout": seconds(spec.timeout),
        "mpirun": platform.mpirun,
        "port": platform.ssh_port,
        "about": f"platform={spec.platform}" + (f" machine={spec.machine}" if spec.machine else ""),
        "keys": KEYS_PATH,
        "driver_file": platform.accelerator.driver_version_file if platform.accelerator else "/dev/null",
    }
    return " ".join(f"{name}={quote(str(value))}" for name, value in values.items())


def _benchmarks(plan: Plan) -> str:
    spec, platform = plan.spec, plan.platform
    assert spec.nodes and spec.gpus_per_node
    vendor = platform.accelerator
    devices = ",".join(map(str, range(spec.gpus_per_node)))
    visible = {vendor.visible_devices: devices} if vendor and platform.lists_visible_devices else {}
    env = environment.layered(
        visible, platform.env, spec.env or {}, environment.in_front("LD_LIBRARY_PATH", spec.library_path)
    )
    words = {name: environment.shell_word(name, entries) for name, entries in env.items()}
    mca = {name: value for name, value in platform.mca.items() if f"OMPI_MCA_{name}" not in env}
    prelude = [f"export {word}" for name, word in words.items() if name.startswith(_FOR_MPIRUN)]
    if "OMPI_MCA_btl_tcp_if_include" in env or "btl_tcp_if_include" in mca:  # Open MPI refuses to have both
        mca.pop("btl_tcp_if_exclude", None)
        prelude.append("unset OMPI_MCA_btl_tcp_if_exclude")
    options = [
        f"exec {quote(platform.mpirun)} --allow-run-as-root --tag-output" + ' --hostfile "$hostfile"',
        f"-np {spec.nodes * spec.gpus_per_node} -N {spec.gpus_per_node} --bind-to {quote(platform.bind_to)}",
        " ".join(f"--mca {quote(name)} {quote(value)}" for name, value in mca.items()),
        *(f"-x {word}" for word in words.values()),
        f"-x NCCLBENCH_{words['LD_LIBRARY_PATH']}",
        " ".join(map(quote, platform.rank_prefix)),
        _through_env_script(platform.env_script, [words[name] for name in spec.env or () if name != "LD_LIBRARY_PATH"]),
        '/bin/sh $state/rank "$@"',
    ]
    mpirun = "\n  ".join([*prelude, " \\\n    ".join(filter(None, options))])
    runs = "\n  ".join(_run(plan, index, run) for index, run in enumerate(planned_runs(spec)))
    return f"ranks() {{\n  {mpirun}\n}}\nbenchmarks() {{\n  {runs}\n}}"


def _through_env_script(path: str | None, own_words: list[str]) -> str:
    """The user's variables are set again after it, so that they win."""
    if not path:
        return ""
    return f"""/bin/bash -c '. "$0" >/dev/null || exit; exec env "$@"' {quote(path)} {" ".join(own_words)}"""


def _run(plan: Plan, index: int, run: PlannedRun) -> str:
    spec, vendor = plan.spec, plan.platform.accelerator
    assert spec.sizes and spec.sizes.min and spec.sizes.max
    program = f"{plan.platform.tests_path}/{run.collective}{vendor.binary_suffix if vendor else '_perf'}"
    # Byte counts, which every version reads alike.
    flags = (
        f"-b {size_bytes(spec.sizes.min)} -e {size_bytes(spec.sizes.max)} -f {spec.sizes.factor} -g 1 "
        f"-c {int(spec.check)} -n {spec.iterations} -w {spec.warmup_iterations} -d {spec.datatype} -o {spec.op}"
    )
    if spec.cycles > 1:  # older versions lack the flag
        flags += f" -N {spec.cycles}"
    return f"run 'index={index} collective={run.collective}' {quote(program)} {flags}"
