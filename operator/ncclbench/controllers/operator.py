"""The operator's process."""

import asyncio
import logging
from functools import partial

from aiohttp import web

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.names import API_VERSION
from ncclbench.controllers import benchmark, kube, watches
from ncclbench.controllers.queue import WorkQueue
from ncclbench.controllers.runtime import Runtime, log
from ncclbench.platforms.settings import Settings

_WORKERS = 8


async def run(settings: Settings, listen: tuple[str, int] | None) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    async with kube.connect() as client, asyncio.TaskGroup() as tasks:
        runtime, queue = Runtime(client, settings), WorkQueue()
        if listen:
            await _serve(*listen)
        while not await client.serves(API_VERSION, NcclBenchmark.plural):
            log.warning("Waiting for the CRDs, which the chart installs.")
            await asyncio.sleep(2)
        workers = [tasks.create_task(queue.work(partial(benchmark.reconcile, runtime))) for _ in range(_WORKERS)]
        await watches.watch(runtime, queue)
        for worker in workers:
            worker.cancel()


async def _serve(host: str, port: int) -> None:
    async def healthy(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    application = web.Application()
    application.add_routes([web.get("/healthz", healthy)])
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, host or None, port).start()
