"""`ncclbench nodes`"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ncclbench.api.base import Json
from ncclbench.cli import options, output, session
from ncclbench.node_health import records
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.report import terminal

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

_HEADINGS = ("node", "result", "age", "busbw (GB/s)", "cause", "parts", "marked", "history")


@session.connected
def nodes(
    connection: session.Connection,
    selector: options.Selector = None,
    form: output.ListForm = "table",
) -> None:
    """List each GPU node's last result, its age and its cause."""
    from ncclbench.cluster import inventory

    async def read(kube: "Kube") -> list[Node]:
        return await inventory.read_nodes(kube, ",".join(selector or ()))

    found = connection.run(read)
    now = datetime.now(UTC)
    healths = (NodeHealth.of(node, now) for node in found)
    entries = [
        _entry(each, now) for each in healths if each.node.vendor or each.node.health or each.history or each.is_marked
    ]
    if form != "table":
        output.print_list(entries, form)
    elif entries:
        output.console().print(terminal.grid(_HEADINGS, map(_row, entries)))
    else:
        print("No node has GPUs or a result.")


def _entry(health: NodeHealth, now: datetime) -> Json:
    entry: Json = {
        "name": health.node.name,
        "providerID": health.node.provider_id,
        "result": health.state.value,
        "marked": health.is_marked,
    }
    if not health.history:
        return entry | {"reason": health.mark or health.reason}
    last = health.history[-1]
    entry |= {name: last.dump().get(name) for name in ("time", "busbwGBps", "reason", "parts", "scan")}
    entry["reason"] = health.reason
    entry["ageSeconds"] = round((now - last.time).total_seconds())
    entry["history"] = [each.dump() for each in health.history]
    if change := records.why_void(health.node):
        entry["void"] = f"It {change}."
    return entry


def _row(entry: Json) -> list[object]:
    age = _age(entry["ageSeconds"]) if "ageSeconds" in entry else None
    history = " ".join(each["outcome"] for each in entry.get("history", ()))
    cause, parts = entry.get("void") or entry["reason"], ", ".join(entry.get("parts") or ())
    return [
        entry["name"],
        entry["result"],
        age,
        entry.get("busbwGBps"),
        cause,
        parts,
        "yes" if entry["marked"] else "",
        history,
    ]


def _age(seconds: int) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length}{unit}"
    return f"{max(seconds, 0)}s"
