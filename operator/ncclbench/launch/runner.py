"""Which program measures, and how its ranks meet. A back end only decides which objects hold the pods."""

from collections.abc import Callable
from typing import Protocol

from ncclbench.api.base import Json
from ncclbench.launch.commands import Command
from ncclbench.launch.keys import KeyPair
from ncclbench.launch.nccl_tests import NcclTests
from ncclbench.launch.pytorch import PyTorch
from ncclbench.planning.plan import Plan


class Runner(Protocol):
    """All runners share one launcher, which prints their table and our markers. So reading and judging are the same."""

    key_name: str
    """Names the job's Secret, its volume, and the workers' port."""
    capabilities: tuple[str, ...]
    """What a worker needs, besides those of the platform."""
    script: str
    """The file in scripts/ that says how a worker serves the launcher, and how the launcher reaches one."""

    def secret(self, make_keys: Callable[[], KeyPair]) -> Json:
        """Returns the data of the job's Secret."""

    def settings(self, plan: Plan) -> dict[str, object]:
        """Returns the shell variables that its script reads."""

    def preamble(self, plan: Plan) -> str:
        """Returns the shell functions that its script calls."""

    def starter(self, plan: Plan, baseline: dict[str, str], shared: dict[str, str]) -> str:
        """Returns the shell code that starts ranks with the `shared` variables, and the arguments after them."""

    def layout(self, plan: Plan, nodes: int, only_one_rank: bool = False) -> str:
        """Returns the starter's flags for so many nodes."""

    def before_each_test(self) -> str:
        """Returns what stands between our rank script and a test's own variables."""

    def words(self, plan: Plan, command: Command) -> list[str]:
        """Returns a test's program and flags."""


def of(plan: Plan) -> Runner:
    return PyTorch() if plan.spec.runs_torch else NcclTests()
