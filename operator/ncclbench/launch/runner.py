"""Which program measures, and how its ranks meet. A back end only decides which objects hold the pods."""

from typing import Protocol

from ncclbench.launch import script
from ncclbench.planning.plan import Plan


class Runner(Protocol):
    """Its launcher prints the table of nccl-tests and our markers, so reading and judging are the same for all."""

    def worker(self, plan: Plan) -> list[str]:
        """Returns the command of a worker that has a launcher pod beside it."""

    def launcher(self, plan: Plan, hostfile: str) -> list[str]:
        """Returns the command of that launcher, which finds the workers' addresses in a file."""

    def indexed_worker(self, plan: Plan, job: str, service: str) -> list[str]:
        """Returns the command of each pod of an Indexed Job, whose first also launches. Pod N is JOB-N.SERVICE."""


class NcclTests:
    """nccl-tests under Open MPI, over ssh."""

    def worker(self, plan: Plan) -> list[str]:
        return script.worker(plan)

    def launcher(self, plan: Plan, hostfile: str) -> list[str]:
        return script.launcher_with(plan, f"hostfile={hostfile}\nlauncher")

    def indexed_worker(self, plan: Plan, job: str, service: str) -> list[str]:
        start = f"""if [ "$JOB_COMPLETION_INDEX" != 0 ]; then
  worker
  exit
fi
worker >$state/worker.log 2>&1 &
hostfile=$state/hostfile
awk -v "nodes=$nodes" -v "slots=$slots" \\
  'BEGIN {{ for (i = 0; i < nodes; i++) print "{job}-" i ".{service} slots=" slots }}' >$hostfile
launcher"""
        return script.launcher_with(plan, start, also_worker=True)


def of(plan: Plan) -> Runner:
    return NcclTests()
