"""The webhook, against a server on loopback."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

from ncclbench.controllers.messages import Message
from ncclbench.controllers.process import webhook
from testbed.control_plane import free_port


def message(key, is_fault=True, hours=0, **fields):
    return Message("nodeHealth", key, datetime.now(UTC) - timedelta(hours=hours), key, fields, is_fault)


@pytest.fixture
def delivered(file, monkeypatch):
    """Returns the first keys that a server takes, which refuses so many posts before."""
    monkeypatch.setattr(webhook, "_PAUSES_SECONDS", (0,))

    async def deliver(queue, count, refusals, encoding):
        posts, port = [], free_port()

        async def take(request):
            posts.append((await request.json())["key"])
            return web.Response(status=200 if len(posts) > refusals else 404)

        runner = web.ServerRunner(web.Server(take))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        hook = webhook.Webhook(file(f"http://127.0.0.1:{port}/\r\n".encode(encoding)))
        queue(hook)
        running = asyncio.create_task(hook.run())
        async with asyncio.timeout(30):
            while len(posts) < refusals + count:
                await asyncio.sleep(0.01)
        running.cancel()
        await runner.cleanup()
        return posts[refusals:][:count]

    return lambda queue, count=1, refusals=0, encoding="utf-8": asyncio.run(deliver(queue, count, refusals, encoding))


def test_a_fault_goes_before_a_full_queue_of_notices(delivered):
    def queue(hook):
        for each in [*(message(str(at), False) for at in range(1100)), message("fault")]:
            hook.send(each)

    assert delivered(queue) == ["fault"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_fault_is_tried_until_it_is_taken(delivered, encoding):
    assert delivered(lambda hook: hook.send(message("fault")), refusals=20, encoding=encoding) == ["fault"]


def test_only_recent_faults_are_told_again(delivered):
    def queue(hook):
        hook.send_if_missed([message("old", hours=30), message("notice", False, 1), message("missed", hours=1)])
        hook.send(message("last"))

    assert delivered(queue, 2) == ["missed", "last"]


@pytest.mark.parametrize("address", ["http://127.0.0.1:PORT/secret-token", "secret-token", "http://[secret-token"])
def test_a_webhook_that_keeps_failing_keeps_its_address_secret(address, file, caplog, monkeypatch):
    monkeypatch.setattr(webhook, "_PAUSES_SECONDS", (0,))

    async def send():
        hook = webhook.Webhook(file(address.replace("PORT", str(free_port()))))
        hook.send(message("fault"))
        running = asyncio.create_task(hook.run())
        while not (caplog.text or running.done()):
            await asyncio.sleep(0.01)
        running.cancel()

    asyncio.run(send())
    assert ("did not take a message" in caplog.text, "secret-token" in caplog.text) == (True, False)
