"""A small client for the testbed's own API server."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import requests

from testbed.shell import TestbedError

Json = dict[str, Any]


@dataclass
class Api:
    url: str
    token: str
    certificate: Path

    @cached_property
    def _session(self) -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        session.verify = str(self.certificate)
        session.headers["Authorization"] = f"Bearer {self.token}"
        return session

    def request(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        """The reply's body, which is empty where the object does not exist."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        reply = self._session.request(method, self.url + path, json=body, params=query, headers=headers, timeout=60)
        if reply.status_code == 404 and method != "POST":
            return {}
        if not reply.ok:
            raise TestbedError(
                f"{method} {path}: {reply.json().get('message') if reply.text.startswith('{') else reply.text}"
            )
        return dict(reply.json())

    def get(self, path: str) -> Json:
        return self.request("GET", path)

    def items(self, path: str, **query: str) -> list[Json]:
        return list(self.request("GET", path, None, **query).get("items", []))

    def watch(self, path: str, accept: str = "application/json", **query: str) -> Iterator[Json]:
        query["watch"] = "true"
        with self._session.get(self.url + path, params=query, headers={"Accept": accept}, stream=True) as reply:
            yield from map(json.loads, reply.iter_lines(chunk_size=None))

    def is_ready(self) -> bool:
        try:
            return self._session.get(self.url + "/readyz", timeout=5).ok
        except requests.RequestException:
            return False

    def write_kubeconfig(self, path: Path) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "testbed",
            "clusters": [{"name": "testbed", "cluster": cluster}],
            "users": [{"name": "testbed", "user": {"token": self.token}}],
            "contexts": [{"name": "testbed", "context": {"cluster": "testbed", "user": "testbed"}}],
        }
        path.write_text(json.dumps(config))
        return path
