"""`ncclbench logs`"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ncclbench.api import kinds, masking, text
from ncclbench.api.errors import InputError
from ncclbench.api.guard import NcclGuard
from ncclbench.cli import session
from ncclbench.logs.lines import printable

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube


@session.connected
def logs(
    connection: session.Connection,
    name: Annotated[str, typer.Argument(help="The NcclBenchmark.")],
) -> None:
    """Print a benchmark's log: the saved one, or while it runs, the launcher's so far."""
    from ncclbench.cluster import configmap_store, results

    word, _, name = name.rpartition("/")
    kind = kinds.called(word) or kinds.BENCHMARK
    if kind.model is NcclGuard:
        raise InputError("only a benchmark has a log; `ncclbench nodes` lists what a guard has found")
    if kind is not kinds.BENCHMARK:
        advice = f"`ncclbench report {kind.reference(name)} --bundle FILE` packs those of its tests"
        raise InputError(f"only a benchmark has a log; {advice}")

    async def read(kube: "Kube") -> str:
        benchmark = await results.benchmark(kube, name)
        if benchmark.status.log_ref:
            log = await configmap_store.load(kube, benchmark, benchmark.status.log_ref)
        elif (live := await results.live_log(kube, benchmark)) is not None:
            log = live
        else:
            raise InputError(f"{name} has no log: {benchmark.status.message or 'no operator has seen it yet'}")
        return masking.text(text.decode(log), masking.known_in(benchmark.spec.dump()))

    sys.stdout.write(printable(connection.run(read)))
