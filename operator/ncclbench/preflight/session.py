"""One process's whole part in a preflight."""

import resource
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ncclbench.api import conditions
from ncclbench.api.scan import ScanSpec
from ncclbench.platforms.settings import Settings
from ncclbench.preflight import outcome, slurm
from ncclbench.preflight.bench import Bench
from ncclbench.preflight.check import Check, Findings
from ncclbench.preflight.member import LeaderLostError, Member
from ncclbench.preflight.membership import Membership
from ncclbench.preflight.messages import Answer
from ncclbench.preflight.outcome import Outcome, Policy
from ncclbench.preflight.team import Team

_SCONTROL_SECONDS = 20


@dataclass(frozen=True)
class Request:
    membership: Membership
    spec: ScanSpec
    settings: Settings
    policy: Policy
    python: str
    start_seconds: int
    stall_seconds: int
    save_log: Callable[[str, bytes], None]
    save: Callable[[Outcome], None]
    """Called before any node has the answer, so that the files are there when the first one exits."""


def take_part(request: Request) -> tuple[Answer, Outcome | None]:
    """Returns the answer, and with it the whole outcome in the process that worked it out."""
    own = request.membership
    with tempfile.TemporaryDirectory(prefix="ncclbench-", ignore_cleanup_errors=True) as folder:
        member = Member(own, request.python, Path(folder))
        try:
            if own.rank == 0 and own.is_first_on_its_node:
                concluded = _lead(request, member)
                return concluded.answer, concluded
            return member.take_part(own.leader, own.ports, time.monotonic() + request.start_seconds), None
        except LeaderLostError as error:
            others = [own.name_of(rank) for rank in range(1, own.nodes)]
            found = Findings([member.leader_name, *others], lost={member.leader_name: str(error)})
            concluded = _dated(outcome.conclude(found, request.policy))
            request.save(concluded)
            return concluded.answer, None
        finally:
            member.close()


def _lead(request: Request, member: Member) -> Outcome:
    own = request.membership
    everyone = list(map(own.name_of, range(own.nodes)))
    try:
        team = Team(own)
    except OSError as error:
        return _dated(
            outcome.broken(everyone, f"Port {own.ports[-1]} cannot be used: {error.strerror}", request.policy)
        )
    deadline = time.monotonic() + request.start_seconds
    threading.Thread(target=member.take_part, args=("localhost", [team.port], deadline), daemon=True).start()
    with _with_many_files():
        team.gather(request.start_seconds)
        bench = Bench(team, request.settings.catalogue, request.stall_seconds, request.save_log)
        try:
            found = Check(bench, request.spec, request.settings, _domains(own), request.policy.spares).run()
            concluded = outcome.conclude(found, request.policy)
        # Whatever has gone wrong here, the other nodes must get an answer.
        except Exception as error:
            concluded = outcome.broken(everyone, f"The check itself failed: {error}", request.policy)
        request.save(_dated(concluded))
        team.dismiss(concluded.answer)
    return concluded


def _dated(concluded: Outcome) -> Outcome:
    status = concluded.status
    status.finished_at = datetime.now(UTC).replace(microsecond=0)
    status.conditions = conditions.updated([], conditions.of_result(status), None, status.finished_at)
    return concluded


def _domains(own: Membership) -> dict[str, str]:
    """Returns each node's leaf switch, where Slurm knows it and a container has not hidden scontrol."""
    if own.slurm_job and (scontrol := shutil.which("scontrol")):
        with suppress(subprocess.SubprocessError):
            shown = subprocess.run(
                [scontrol, "show", "topology"], capture_output=True, text=True, timeout=_SCONTROL_SECONDS
            )
            return slurm.domains(shown.stdout)
    return {}


@contextmanager
def _with_many_files() -> Iterator[None]:
    """The leader has a connection to each node. The job gets its own limit back."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
