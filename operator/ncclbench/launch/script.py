"""The shell scripts that the pods run: this benchmark's settings and steps, over the files in scripts/."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from shlex import quote

from ncclbench.api.base import seconds
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.devices import rules
from ncclbench.launch import paths, runner, steps, topology_file
from ncclbench.logs import hints, markers
from ncclbench.planning import libraries, stalls
from ncclbench.planning.plan import Plan
from ncclbench.planning.runs import effective

# Linux takes at most 128 KiB in one argument.
_MAX_SCRIPT_BYTES = 127 << 10
# Below the 30 s for which the launcher waits.
_READING_SECONDS = 20
# What scripts/devices.sh reports besides the readings of devices/readings.yaml.
_OWN_READINGS = ("path", "interface", "seconds", "tool_hung", "process")


def worker(plan: Plan) -> list[str]:
    """Returns the command of a worker that has a launcher pod beside it."""
    return _command(_settings(plan), *_basics(plan), worker_part(plan), "worker")


def launcher(plan: Plan, hostfile: str) -> list[str]:
    """Returns the command of that launcher, which finds the workers' addresses in a file."""
    return launcher_with(plan, f"hostfile={hostfile}\nlauncher")


def indexed_worker(plan: Plan, job: str, service: str) -> list[str]:
    """Returns the command of each pod of an Indexed Job, whose first also launches. Pod N is JOB-N.SERVICE."""
    start = f"""if [ "$JOB_COMPLETION_INDEX" != 0 ]; then
  worker
  exit
fi
worker >$state/worker.log 2>&1 &
hostfile=$state/hostfile
awk -v "nodes=$nodes" -v "slots=$slots" \\
  'BEGIN {{ for (i = 0; i < nodes; i++) print "{job}-" i ".{service} slots=" slots }}' >$hostfile
launcher"""
    return launcher_with(plan, start, also_worker=True)


def launcher_with(plan: Plan, start: str, also_worker: bool = False) -> list[str]:
    """Returns the launcher's command.

    `start` is the back end's own shell code: it sets `hostfile`, and calls `launcher` or `worker`.
    """
    roles = [worker_part(plan)] if also_worker else []
    return _command(_settings(plan), steps.functions(plan), *_basics(plan), *roles, *launcher_parts(plan), start)


def launcher_parts(plan: Plan) -> list[str]:
    parts = [_launcher()]
    if plan.group_kinds or any(each.checks for each in (plan, *plan.of_pairs)):
        parts.append(file("checks.sh"))
    if plan.of_pairs:
        parts.append(file("pairs.sh"))
    return parts


def _basics(plan: Plan) -> list[str]:
    chosen = runner.of(plan)
    return list(filter(None, [file("common.sh"), chosen.preamble(plan), file(chosen.script)]))


def _command(*parts: str) -> list[str]:
    script = "\n".join(part.rstrip("\n") for part in parts) + "\n"
    if len(script.encode()) > _MAX_SCRIPT_BYTES:
        raise PlanError(
            Code.SpecTooLarge, "The ranks' settings do not fit in a command; shorten spec.env or spec.sweep."
        )
    # Kubernetes expands $(NAME) and $$ in a command, and leaves any other $ alone.
    return ["/bin/sh", "-c", re.sub(r"\$(?=[$(])", "$$", script)]


@cache
def file(name: str) -> str:
    """Returns a file of scripts/ without comments and indentation, which every pod would otherwise carry."""
    lines = (line.strip() for line in (files(__package__) / "scripts" / name).read_text().splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("# "))


def _written(name: str, text: str) -> str:
    return f"cat >$state/{name} <<'END.'\n{text}\nEND.\n"


def worker_part(plan: Plan) -> str:
    topology = plan.platform.pci_topology
    own = _written(topology_file.NAME, topology_file.text(topology)) if topology else ""
    reader = "".join(_written(name, text) for name, text in reader_files(not plan.platform.host_network).items())
    return own + reader + _written("rank", file("rank.sh")) + file("worker.sh")


def reader_files(has_its_own_network: bool, limit_seconds: int = _READING_SECONDS) -> dict[str, str]:
    """Returns, by name, the script that reads a node's devices and the file that it needs beside it."""
    everything = rules.by_name().values()
    values: dict[str, object] = {"limit": limit_seconds, "own_network": "yes" if has_its_own_network else ""}
    for source in ("rdma", "ethernet", "pci", "nvidia", "amd"):
        values[source] = " ".join(rule.path for rule in everything if rule.source == source)
    values["counters"] = " ".join(rule.name for rule in everything if rule.counts)
    values["others"] = " ".join([*_OWN_READINGS, *(rule.name for rule in everything if not rule.counts)])
    return {"devices": f"{_assignments(values)}\n{file('devices.sh')}", "compare.awk": file("compare.awk")}


@cache
def _launcher() -> str:
    return (
        _written("trim.awk", file("trim.awk"))
        + _written("alike.awk", file("alike.awk"))
        # Between bars, as some end in a space.
        + _written("info_hints", "\n".join(f"|{hint}|" for hint in hints.info_hints()))
        + _written("other_hints", "\n".join(f"|{hint}|" for hint in hints.other_hints()))
        + file("launcher.sh")
    )


def _settings(plan: Plan) -> str:
    chosen = runner.of(plan)
    return settings(plan, chosen.settings(plan) | {"keys": paths.secret(chosen.key_name)})


def settings(plan: Plan, own: Mapping[str, object]) -> str:
    """Returns the shell variables that the scripts read, with `own` over them."""
    spec = plan.spec
    platform = plan.platform
    needed = (path for run in plan.runs for path in libraries.required_paths(effective(spec, run.variant)))
    values = {
        "nodes": spec.nodes,
        "slots": spec.gpus_per_node,
        "runs": len(plan.runs) * max(len(plan.of_pairs), 1),
        "rows": plan.rows,
        "start_timeout": seconds(spec.start_timeout),
        "timeout": spec.timeout_seconds,
        "variant_timeout": seconds(spec.sweep.variant_timeout) if spec.sweep and spec.sweep.variant_timeout else "",
        "libraries": " ".join(dict.fromkeys(needed)),
        "port": platform.ssh_port,
        "about": markers.pairs(
            platform=spec.platform,
            machine=spec.machine,
            checks=len(plan.checks) + bool(plan.group_kinds) or None,
            pairs=len(plan.of_pairs) or None,
        ),
        "driver_file": platform.accelerator.driver_version_file if platform.accelerator else "/dev/null",
        "driver_device": platform.accelerator.driver_device if platform.accelerator else "/dev/null",
        "driver_library": platform.accelerator.driver_library if platform.accelerator else "",
        "stall_timeout": plan.stall_seconds,
        "next_row": stalls.next_row(spec),
        "serials": " ".join(name for name, rule in rules.by_name().items() if rule.is_serial),
    }
    return _assignments({**values, **own})


def _assignments(values: Mapping[str, object]) -> str:
    return " ".join(f"{name}={quote(str(value))}" for name, value in values.items())
