"""Which proxy kubectl would take. Python's libraries read NO_PROXY by other rules than Go's."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit


def for_server(server: str, environment: Mapping[str, str]) -> str | None:
    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name, "")

    url = urlsplit(server)
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    proxy, exceptions = variable(f"{url.scheme}_proxy"), variable("no_proxy").lower().replace(" ", "").split(",")
    never = ["127.0.0.0/8", "::1"]
    if not proxy or host == "localhost" or any(_covers(entry, host, port) for entry in (*never, *exceptions)):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str, port: int) -> bool:
    entry = entry.removesuffix(f":{port}").strip("[]")
    if entry in ("", "*"):
        return bool(entry)
    with suppress(ValueError):  # one of them is a name
        return ip_address(host) in ip_network(entry, strict=False)
    # With a dot in front, it covers only the names below it.
    entry = entry.removeprefix("*")
    return host == entry or host.endswith(entry if entry.startswith(".") else f".{entry}")
