"""`ncclbench preflight`"""

import os
import shutil
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from ncclbench.api import masking
from ncclbench.api.base import seconds
from ncclbench.api.errors import InputError
from ncclbench.api.scan import ScanSpec
from ncclbench.cli import executors, files, options, output
from ncclbench.logs.lines import printable
from ncclbench.preflight import membership
from ncclbench.report.folder import ResultFolder
from ncclbench.report.subject import Subject
from ncclbench.verdict import context

if TYPE_CHECKING:
    from ncclbench.preflight.outcome import Outcome

_TERMINATION_LOG = Path("/dev/termination-log")
_NOT_FOUND = 127
_NOT_EXECUTABLE = 126
_BY_A_SIGNAL = 128


def preflight(
    command: Annotated[list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="The job.")] = None,
    python: Annotated[str | None, typer.Option(help="The Python that has the job's PyTorch.")] = None,
    spares: Annotated[int, typer.Option(min=0, help="So many of the nodes are more than the job needs.")] = 0,
    strict: Annotated[bool, typer.Option("--strict", help="Do not start a job that could not be tested.")] = False,
    # The peers, where no launcher's variables tell them
    nodes: options.Nodes = None,
    node_rank: Annotated[int | None, typer.Option(min=0, help="This node's place, from 0.")] = None,
    master_addr: Annotated[str | None, typer.Option(help="The address of node 0.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port at which node 0 listens.")] = None,
    node_name: Annotated[str | None, typer.Option(help="Default: Slurm's, or NODE_NAME, or the host's.")] = None,
    # The test
    machine: options.Machine = None,
    platform: options.Platform = None,
    gpus_per_node: options.GpusPerNode = None,
    max_size: options.MaxSize = None,
    network_gbits: options.NetworkGbits = None,
    min_busbw: options.MinBusbw = None,
    min_percent: options.MinPercent = None,
    tolerance_percent: Annotated[float | None, typer.Option(help="How far a pair may be below its peers.")] = None,
    values: files.Values = None,
    # Time and output
    start_timeout: Annotated[str, typer.Option(help="For all nodes to arrive.")] = "10m",
    stall_timeout: Annotated[str, typer.Option(help="With no progress for this long, a test has hung.")] = "2m",
    timeout: Annotated[str, typer.Option(help="For all tests of pairs.")] = "30m",
    output_dir: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help=f"For the result. Default: {executors.RESULTS}/preflight.")
    ] = None,
    form: output.ReportForm = "table",
) -> None:
    """Test the nodes of a job from inside it, and then run its command. Start it once on each node."""
    from ncclbench.preflight import outcome, session

    template = {
        "machine": machine,
        "platform": platform,
        "gpusPerNode": gpus_per_node,
        "sizes": {"max": max_size},
        "hardware": {"networkGbits": network_gbits},
        "expect": options.expect(min_busbw, min_percent, None, False),
        "startTimeout": start_timeout,
        "stallTimeout": stall_timeout,
    }
    flags = {"template": {"spec": template}, "tolerancePercent": tolerance_percent, "timeout": timeout}
    spec = options.parse(ScanSpec, options.given(flags))
    settings = files.settings(values)
    settings.allow_privileged_platforms = ["*"]
    context.require_known(settings.catalogue, machine, platform)
    hostname = socket.gethostname()
    full_hostname = socket.getfqdn() if "JOB_COMPLETION_INDEX" in os.environ else hostname
    given = membership.Flags(nodes, node_rank, master_addr, port, node_name)
    own = membership.find(os.environ, given, hostname, full_hostname)
    if spares and (command or spares >= own.nodes):
        raise typer.BadParameter("--spares takes no command, and fewer than all nodes; start the job on nodes.txt next")
    name = f"preflight-{own.slurm_job}" if own.slurm_job else "preflight"
    saver = _Saver(ResultFolder(output_dir or executors.RESULTS / name), own, seconds(start_timeout))
    if own.rank == 0 and own.is_first_on_its_node:
        saver.clear()
    request = session.Request(
        membership=own,
        spec=spec,
        settings=settings,
        policy=outcome.Policy(spares, strict, own.slurm_job is not None),
        python=python or _usual_python(),
        start_seconds=seconds(start_timeout),
        stall_seconds=seconds(stall_timeout),
        save_log=saver.add_log,
        save=saver.save,
    )
    # As the first process of a container, it would otherwise ignore this.
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda number, _: os._exit(_BY_A_SIGNAL + number))
    answer, concluded = session.take_part(request)
    line = printable(masking.text(answer.line))
    if concluded and not command:
        output.print_subjects([Subject(name, concluded.status)], form)
    print(line, file=sys.stderr, flush=True)
    if command and answer.starts_the_job:
        _become(command)
    with suppress(OSError), _TERMINATION_LOG.open("r+") as message:  # only a pod has it
        message.write(line)
    # With no command, as in an init container, the exit status is what lets the job start.
    raise typer.Exit(0 if answer.starts_the_job else answer.status)


def _usual_python() -> str:
    """Returns our own if it has PyTorch, and else the PATH's, as ncclbench may have an environment to itself."""
    return sys.executable if find_spec("torch") else shutil.which("python3") or sys.executable


@dataclass
class _Saver:
    """A folder that cannot be written to holds no job up."""

    folder: ResultFolder
    own: membership.Membership
    start_seconds: int
    _is_prepared: bool = False

    def __post_init__(self) -> None:
        self._began = time.time()

    def clear(self) -> None:
        """An earlier answer must not outlive a preflight that is killed."""
        with suppress(InputError):
            self._prepare()

    def add_log(self, name: str, log: bytes) -> None:
        with suppress(InputError):
            self._prepare()
            self.folder.add_log(name, log)

    def save(self, concluded: "Outcome") -> None:
        result = self.folder.result
        # A node that came too late finds no leader, and must not replace the answer that names itself.
        is_named = {self.own.name, self.own.name_of(self.own.rank)} & set(self.folder.listed("exclude.txt"))
        if is_named and result.exists() and result.stat().st_mtime > self._began - self.start_seconds:
            return
        try:
            self._prepare()
            self.folder.save(concluded.status.dump())
            self.folder.add_list("exclude.txt", concluded.excluded)
            self.folder.add_list("nodes.txt", concluded.chosen)
        except InputError as error:
            files.warn(f"The result was not saved in {error}.")

    def _prepare(self) -> None:
        if not self._is_prepared:
            self.folder.prepare(may_replace=True)
            self._is_prepared = True


def _become(command: list[str]) -> NoReturn:
    """Replaces this process, and undoes what Python has changed of its signals and its variables."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    try:
        os.execvpe(command[0], command, {name: value for name, _, value in entries if name})
    except OSError as error:
        print(f"ncclbench: {printable(command[0])}: {error.strerror}", file=sys.stderr)
        sys.exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE)
