"""What `run --direct` and `scan --direct` share: the checks beforehand, the signals and the progress."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.controllers.direct import benchmark, rights
from ncclbench.controllers.direct.scan import DirectScan
from ncclbench.controllers.runtime import Runtime
from ncclbench.platforms.settings import NodeActions, Settings

Say = Callable[[str], None]
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


async def check(kube: Kube, resource: NcclBenchmark | NcclScan, warn: Say) -> None:
    """Refuses what this login cannot run, before anything is made."""
    if isinstance(resource, NcclScan) and resource.spec.on_bad_node != "Report":
        raise InputError("--direct changes no Node, so it cannot label or taint one; remove --on-bad-node")
    needs_nodes = isinstance(resource, NcclScan) or not (resource.spec.machine or resource.spec.platform)
    lacking = await rights.lacking(kube, [*rights.FOR_A_JOB, rights.LIST_NODES, rights.LIST_ALL_PODS])
    problems = []
    if own := [str(right) for right in lacking if right in rights.FOR_A_JOB]:
        problems.append(f"in namespace {kube.namespace} you may not {', '.join(own)}")
    if needs_nodes and rights.LIST_NODES in lacking:
        advice = "" if isinstance(resource, NcclScan) else ", which a run with --machine does not need"
        problems.append(f"you may not list nodes{advice}")
    if problems:
        raise InputError(f"--direct lacks rights: {'; '.join(problems)}")
    if isinstance(resource, NcclScan) and rights.LIST_ALL_PODS in lacking:
        warn("You may not list the pods of all namespaces, so a test of a busy node waits until its --start-timeout.")


async def run(
    kube: Kube,
    settings: Settings,
    resource: NcclBenchmark | NcclScan,
    save_log: benchmark.SaveLog,
    say: Say,
    watch: Callable[[Json], Awaitable[None]],
) -> None:
    """Leaves the outcome in the resource's status. A signal cancels it, and a second one gives up waiting for that."""
    runtime = Runtime(kube, settings.model_copy(update={"backend": "job", "node_actions": NodeActions()}))
    benchmark.admit(resource, kube.namespace)
    where = f" of context {kube.context}" if kube.context else ""
    say(f"Running {resource.kind} {resource.metadata.name} in namespace {kube.namespace}{where}, with no operator.")

    async def pause() -> None:
        with suppress(ApiError):  # progress is a courtesy
            await watch(resource.dump())
        await asyncio.sleep(benchmark.POLL_SECONDS)

    def cancel() -> None:
        resource.spec.cancel = True
        say("Cancelling.")
        _restore_signals()

    for number in _SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, cancel)
    try:
        if isinstance(resource, NcclScan):
            await DirectScan(runtime, resource, save_log).follow(pause)
        else:
            await benchmark.follow(runtime, resource, save_log, pause)
    finally:
        _restore_signals()


def _restore_signals() -> None:
    for number in _SIGNALS:
        asyncio.get_running_loop().remove_signal_handler(number)
