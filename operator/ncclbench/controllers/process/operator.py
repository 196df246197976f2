"""The operator's process."""

import asyncio
import logging
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pythonjsonlogger.json import JsonFormatter

from ncclbench.api.kinds import KINDS
from ncclbench.api.names import API_VERSION
from ncclbench.cluster import kube
from ncclbench.cluster.bucket import Bucket
from ncclbench.cluster.history_store import HistoryStore
from ncclbench.cluster.kube import ApiError, is_conflict
from ncclbench.controllers import benchmark, guard, keeping, messages, scan, schedule
from ncclbench.controllers.archive import Archive
from ncclbench.controllers.process.bookmark import Bookmark
from ncclbench.controllers.process.lease import Lease
from ncclbench.controllers.process.metrics import Metrics
from ncclbench.controllers.process.queue import Key, WorkQueue
from ncclbench.controllers.process.watches import Watches
from ncclbench.controllers.process.webhook import Webhook
from ncclbench.controllers.runtime import Runtime, log
from ncclbench.platforms.settings import Settings

# A launch only waits for the API server, so many can be under way. Other passes may hold a whole log.
_LAUNCHERS = 56
_WORKERS = 8
_RECONCILES = {
    "NcclBenchmark": benchmark.reconcile,
    "NcclScan": scan.reconcile,
    "NcclSchedule": schedule.reconcile,
    "NcclGuard": guard.reconcile,
}


async def run(
    settings: Settings,
    listen: tuple[str, int] | None,
    lease_name: tuple[str, str] | None,
    webhook_file: Path | None = None,
    bookmark_name: tuple[str, str] | None = None,
) -> None:
    """Runs the operator until SIGTERM. A reconcile may be cut off anywhere, so none is waited for."""
    _log_as_json()
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with kube.connect() as client:
        bookmark = Bookmark(client, *bookmark_name) if bookmark_name else None
        runtime = Runtime(client, settings, webhook=Webhook(webhook_file, settings.cluster_name, bookmark))
        queue = WorkQueue()
        metrics = Metrics()
        metrics.registry.register(runtime.webhook.dropped)
        if (history := settings.history).namespace:
            runtime.history = HistoryStore(client, history.namespace, history.prefix)
        if history.namespace and history.url:
            runtime.archive = Archive(client, history.namespace, history.prefix, Bucket(history.url), metrics.waiting)
        watches = Watches(runtime, queue, metrics.results)
        metrics.queue.set_function(queue.__len__)
        lease = Lease(client, *lease_name, f"{socket.gethostname()}-{secrets.token_hex(4)}") if lease_name else None
        if listen:
            await _serve(*listen, metrics, lambda: watches.are_alive)
        async with asyncio.TaskGroup() as tasks:
            leading = tasks.create_task(_lead(runtime, queue, watches, metrics, lease))
            await stop.wait()
            leading.cancel()
        if lease:
            await lease.release()
    log.info("Stopped.")


async def _lead(runtime: Runtime, queue: WorkQueue, watches: Watches, metrics: Metrics, lease: Lease | None) -> None:
    while not await _has_crds(runtime):
        await asyncio.sleep(2)
    async with asyncio.TaskGroup() as tasks:
        if lease:
            await lease.acquire()
            tasks.create_task(lease.keep())
        log.info("Leading.")
        metrics.leader.set(1)
        await runtime.webhook.resume()
        for _ in range(_WORKERS):
            tasks.create_task(queue.work(partial(_reconcile, runtime, metrics)))
        for _ in range(_LAUNCHERS):
            tasks.create_task(queue.work(partial(_reconcile, runtime, metrics), only_urgent=True))
        tasks.create_task(watches.audit())
        tasks.create_task(watches.run_for_nodes())
        tasks.create_task(watches.complete_nodes())
        tasks.create_task(_deliver_messages(runtime))
        tasks.create_task(keeping.take_over_records_of_nodes(runtime))
        if runtime.archive:
            tasks.create_task(runtime.archive.run())
        await watches.run()


async def _deliver_messages(runtime: Runtime) -> None:
    """Begins with the faults of nodes that an earlier operator may not have told. The watches bring the others."""
    while runtime.webhook.is_set and runtime.settings.may_change_nodes:
        with suppress(ApiError):
            runtime.webhook.send_if_missed(filter(None, map(messages.of_node, await runtime.inventory.nodes())))
            break
        await asyncio.sleep(2)
    await runtime.webhook.run()


async def _has_crds(runtime: Runtime) -> bool:
    try:
        # Where something else manages the CRDs, an upgrade may not have brought that of guards yet.
        if all(
            [await runtime.kube.serves(API_VERSION, KINDS[kind].model.plural) for kind in KINDS.keys() - {"NcclGuard"}]
        ):
            return True
        log.warning("Waiting for the CRDs, which the chart installs.")
    except ApiError as error:
        log.warning("Waiting for the API server: %s", error)
    return False


async def _reconcile(runtime: Runtime, metrics: Metrics, key: Key) -> float | None:
    errors = metrics.errors.labels(key.kind)
    with metrics.latency.labels(key.kind).time():
        try:
            return await _RECONCILES[key.kind](runtime, key)
        except Exception as error:
            if not is_conflict(error):
                errors.inc()
            raise


def _log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(["levelname", "message"], rename_fields={"levelname": "level"}, timestamp="time")
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    log.setLevel(logging.INFO)
    logging.getLogger("kopf._core.reactor.running").setLevel(logging.ERROR)  # it warns that the signals are not its own


async def _serve(host: str, port: int, metrics: Metrics, is_healthy: Callable[[], bool]) -> None:
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok") if is_healthy() else web.Response(text="a watch is dead", status=503)

    async def exposition(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    application = web.Application()
    application.add_routes([web.get("/healthz", health), web.get("/metrics", exposition)])
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, host or None, port).start()
