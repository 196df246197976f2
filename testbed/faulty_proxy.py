"""Stands between the operator and the real API server, and spoils some of what passes."""

import asyncio
import json
import ssl
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

import aiohttp
from aiohttp import web

from testbed.api import Api
from testbed.control_plane import free_port

# `lost` lets a write through and answers 500, which is the hard case.
Fault = Literal["409", "429", "500", "lost"]
_EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}}


class FaultyProxy:
    def __init__(self, api: Api) -> None:
        self._api, self._port, self._loop = api, free_port(), asyncio.new_event_loop()
        self.url = f"http://127.0.0.1:{self._port}"
        self.faults: deque[Fault] = deque()
        """For the next requests, one each."""
        self.mutes_watches = False
        """Watches then stay open and get nothing."""
        self._watches: dict[asyncio.Task[None], web.StreamResponse] = {}

    def end_watches(self, expired: bool) -> None:
        async def end() -> None:
            for task, response in list(self._watches.items()):
                with suppress(OSError, RuntimeError):
                    await response.write(b"\n" + json.dumps(_EXPIRED).encode() + b"\n" if expired else b"")
                task.cancel()

        asyncio.run_coroutine_threadsafe(end(), self._loop).result()

    async def _start(self) -> web.AppRunner:
        tls = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=self._api.certificate))
        self._session = aiohttp.ClientSession(connector=tls, timeout=aiohttp.ClientTimeout(), read_bufsize=1 << 22)
        application = web.Application(client_max_size=1 << 22)
        application.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(application, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self._port).start()
        return runner

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        is_for_it = self.faults and (self.faults[0] in ("429", "500") or request.method != "GET")
        fault = self.faults.popleft() if is_for_it else None
        if fault and fault != "lost":
            return _refusal(int(fault))
        headers = {
            name: request.headers[name]
            for name in ("Authorization", "Content-Type", "Accept")
            if name in request.headers
        }
        url, body = self._api.url + request.raw_path, await request.read()
        try:
            async with self._session.request(request.method, url, headers=headers, data=body or None) as reply:
                if request.query.get("watch") and reply.ok:
                    return await self._stream(request, reply)
                answer = web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)
        except aiohttp.ClientError:
            return _refusal(503)
        return _refusal(500) if fault else answer

    async def _stream(self, request: web.Request, reply: aiohttp.ClientResponse) -> web.StreamResponse:
        async def copy() -> None:
            async for line in reply.content:
                if not self.mutes_watches:
                    await response.write(line)

        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        self._watches[task := asyncio.create_task(copy())] = response
        try:
            await asyncio.gather(task, return_exceptions=True)
        finally:
            del self._watches[task]
        return response


def _refusal(status: int) -> web.Response:
    return web.json_response({"kind": "Status", "code": status, "message": "an injected fault"}, status=status)


@contextmanager
def faulty_proxy(api: Api) -> Iterator[FaultyProxy]:
    proxy = FaultyProxy(api)
    loop = proxy._loop
    threading.Thread(target=loop.run_forever, daemon=True).start()
    runner = asyncio.run_coroutine_threadsafe(proxy._start(), loop).result()
    try:
        yield proxy
    finally:
        for closing in (runner.cleanup, proxy._session.close):
            asyncio.run_coroutine_threadsafe(closing(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
