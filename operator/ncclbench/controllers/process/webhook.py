"""Posts messages to the one address that the chart's Secret holds. No reconcile waits for it.

A fault is tried until it is taken. After a restart, those that may not have been are told again.
"""

import asyncio
import html
import logging
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
from prometheus_client import Counter

from ncclbench.api import masking
from ncclbench.api.base import Json
from ncclbench.api.text import decode
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.messages import Message
from ncclbench.controllers.process.bookmark import Bookmark
from ncclbench.logs.lines import printable

log = logging.getLogger("ncclbench")
_MOST_NOTICES = 1000
_PAUSES_SECONDS = (1, 2, 5, 15, 60)
_TRIES_OF_A_NOTICE = 7
_TIMEOUT = aiohttp.ClientTimeout(total=10)
# How far back faults are told again where no bookmark says what was delivered.
_WITHOUT_A_BOOKMARK = timedelta(days=1)
# A message is queued some seconds after the time that it bears, so the bookmark stays behind.
_QUIET_SECONDS = 30
_BEHIND = timedelta(seconds=20)


class Webhook:
    def __init__(self, address_file: Path | None = None, cluster: str = "", bookmark: Bookmark | None = None) -> None:
        self._address_file = address_file
        self._cluster = cluster
        self._bookmark = bookmark
        self._faults: dict[str, Message] = {}
        self._notices: dict[str, Message] = {}
        self._news = asyncio.Event()
        self._started_at = datetime.now(UTC)
        self._delivered_until = self._started_at - _WITHOUT_A_BOOKMARK
        self._told_again: set[str] = set()
        self.dropped = Counter("ncclbench_webhook_dropped", "Tries that the webhook did not take.", registry=None)

    @property
    def is_set(self) -> bool:
        return self._address_file is not None

    def send(self, message: Message) -> None:
        if not self.is_set:
            return
        if message.is_fault:
            # Faults go first, and an older notice on the same node must not arrive after one.
            if node := message.fields.get("node"):
                self._notices = {key: each for key, each in self._notices.items() if each.fields.get("node") != node}
            self._faults[message.key] = message
        elif len(self._notices) < _MOST_NOTICES:
            self._notices[message.key] = message
        else:
            self.dropped.inc()
        self._news.set()

    async def resume(self) -> None:
        """Learns how far an earlier operator has got."""
        self._started_at = datetime.now(UTC)
        if self._bookmark:
            with suppress(ApiError):
                self._delivered_until = await self._bookmark.read() or self._delivered_until

    def send_if_missed(self, messages: Iterable[Message]) -> None:
        """Sends the faults from before this operator started that an earlier one may not have delivered."""
        for message in messages if self.is_set else ():
            is_in_doubt = message.is_fault and self._delivered_until <= message.time <= self._started_at
            if is_in_doubt and message.key not in self._told_again:
                self._told_again.add(message.key)
                self.send(message)

    async def run(self) -> None:
        async with aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=True) as session:
            while self.is_set:
                await self._drain(session)
                self._news.clear()
                try:
                    await asyncio.wait_for(self._news.wait(), _QUIET_SECONDS)
                except TimeoutError:
                    if self._bookmark:
                        with suppress(ApiError):  # it costs only repeats
                            await self._bookmark.write(datetime.now(UTC) - _BEHIND)
                    await self._news.wait()

    async def _drain(self, session: aiohttp.ClientSession) -> None:
        failures = 0
        while waiting := self._faults or self._notices:
            message = next(iter(waiting.values()))
            why = await self._post(session, message)
            failures = failures + 1 if why else 0
            is_given_up = failures % _TRIES_OF_A_NOTICE == 0
            if is_given_up:
                self._faults.pop(message.key, None)
                self._notices.pop(message.key, None)
            if not why:
                continue
            if is_given_up:
                self.dropped.inc()
                log.warning("The webhook did not take a message: %s", why)
            if is_given_up and message.is_fault:  # it goes to the back, in case only this one is refused
                self._faults[message.key] = message
            await asyncio.sleep(_PAUSES_SECONDS[min(failures, len(_PAUSES_SECONDS)) - 1])

    async def _post(self, session: aiohttp.ClientSession, message: Message) -> str | None:
        """Returns why it was not taken. The address is a secret, so no error's own text is passed on."""
        assert self._address_file
        try:
            address = decode(self._address_file.read_bytes()).strip()  # anew, as the Secret may change
            async with session.post(address, json=self._body(message), allow_redirects=False) as reply:
                return None if reply.status < 300 else f"HTTP {reply.status}"
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return type(error).__name__

    def _body(self, message: Message) -> Json:
        text = masking.text(printable(f"{self._cluster}: {message.text}" if self._cluster else message.text))
        # Slack reads `text`, and would make mentions and links of what stands in angle brackets.
        body = {"text": html.escape(text, quote=False), "mrkdwn": False, "event": message.event, "key": message.key}
        body |= {"cluster": self._cluster, "time": f"{message.time:%FT%TZ}", **message.fields}
        return {name: value for name, value in body.items() if value not in (None, "")}
