"""`ncclbench logs`"""

import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ncclbench.api.errors import InputError
from ncclbench.cli import session
from ncclbench.logs.lines import printable

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube


def logs(
    name: Annotated[str, typer.Argument(help="The NcclBenchmark.")],
    namespace: session.Namespace = None,
    context: session.Context = None,
    kubeconfig: session.Kubeconfig = None,
    as_user: session.As = None,
    as_group: session.AsGroup = None,
) -> None:
    """Print a benchmark's log: the saved one, or while it runs, the launcher's so far."""
    from ncclbench.cluster import configmap_store, results

    kind, _, name = name.rpartition("/")
    if "guard" in kind.lower():
        raise InputError("only a benchmark has a log; `ncclbench nodes` lists what a guard has found")
    if re.search("scan|sched", kind.lower()):
        raise InputError(
            f"only a benchmark has a log; `ncclbench report {kind}/{name} --bundle FILE` packs those of its tests"
        )

    async def read(kube: "Kube") -> bytes:
        benchmark = await results.benchmark(kube, name)
        if benchmark.status.log_ref:
            return await configmap_store.load(kube, benchmark, benchmark.status.log_ref)
        if (log := await results.live_log(kube, benchmark)) is not None:
            return log
        raise InputError(f"{name} has no log: {benchmark.status.message or 'no operator has seen it yet'}")

    sys.stdout.write(
        printable(
            session.with_cluster(read, namespace, context, kubeconfig, as_user, as_group).decode(errors="replace")
        )
    )
