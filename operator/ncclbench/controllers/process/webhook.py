"""Posts what an admin should know to the one address that the chart's Secret holds. No reconcile waits for it."""

import asyncio
import html
import logging
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
from prometheus_client import Counter

from ncclbench.api.base import Json
from ncclbench.api.text import decode
from ncclbench.logs.lines import printable

log = logging.getLogger("ncclbench")
_MOST_WAITING = 1000
_PAUSES_SECONDS = (1, 2, 5, 15, 60, 120)
_TIMEOUT = aiohttp.ClientTimeout(total=10)


class Webhook:
    def __init__(self, address_file: Path | None = None, cluster: str = "") -> None:
        self._address_file = address_file
        self._cluster = cluster
        self._waiting: asyncio.Queue[Json] = asyncio.Queue(_MOST_WAITING)
        self.dropped = Counter("ncclbench_webhook_dropped", "Messages that the webhook never took.", registry=None)

    def send(self, event: str, text: str, **fields: object) -> None:
        if not self._address_file:
            return
        text = printable(f"{self._cluster}: {text}" if self._cluster else text)
        # Slack reads `text`, and would make mentions and links of what stands in angle brackets.
        message = {"text": html.escape(text, quote=False), "mrkdwn": False, "event": event, "cluster": self._cluster}
        message |= {"time": f"{datetime.now(UTC):%FT%TZ}", **fields}
        try:
            self._waiting.put_nowait({name: value for name, value in message.items() if value not in (None, "")})
        except asyncio.QueueFull:
            self.dropped.inc()

    async def run(self) -> None:
        async with aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=True) as session:
            while True:
                if why := await self._deliver(session, await self._waiting.get()):
                    self.dropped.inc()
                    log.warning("The webhook did not take a message: %s", why)

    async def _deliver(self, session: aiohttp.ClientSession, message: Json) -> str | None:
        """Says why it could not. The address is a secret, so no error's own text is passed on."""
        assert self._address_file
        for pause in (0, *_PAUSES_SECONDS):
            await asyncio.sleep(pause)
            try:
                address = decode(self._address_file.read_bytes()).strip()  # anew, as the Secret may change
                async with session.post(address, json=message, allow_redirects=False) as reply:
                    if reply.status < 300:
                        return None
                    why = f"HTTP {reply.status}"
                    if reply.status < 500 and reply.status not in (408, 429):
                        break
            except (aiohttp.ClientError, OSError, ValueError) as error:
                why = type(error).__name__
        return why
