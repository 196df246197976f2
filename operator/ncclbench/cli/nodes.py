"""`ncclbench nodes`"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import BAD_NODE
from ncclbench.cli import options, output, session
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node
from ncclbench.report import terminal

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

_HEADINGS = ("node", "result", "age", "busbw (GB/s)", "cause", "parts", "marked", "history")


def nodes(
    selector: options.Selector = None,
    form: output.ListForm = "table",
    context: session.Context = None,
    kubeconfig: session.Kubeconfig = None,
    as_user: session.As = None,
    as_group: session.AsGroup = None,
    namespace: session.Namespace = None,
) -> None:
    """List each GPU node's last result, its age and its cause."""
    from ncclbench.cluster import inventory

    async def read(kube: "Kube") -> list[Node]:
        return await inventory.read_nodes(kube, ",".join(selector or ()))

    found = session.with_cluster(read, namespace, context, kubeconfig, as_user, as_group)
    entries = [
        _entry(node) for node in found if node.vendor or node.record or node.health or node_taints.is_marked(node)
    ]
    if form != "table":
        output.print_list(entries, form)
    elif entries:
        output.console().print(terminal.grid(_HEADINGS, map(_row, entries)))
    else:
        print("No node has GPUs or a result.")


def _entry(node: Node) -> Json:
    record, why_void = records.of(node), records.why_void(node)
    entry: Json = {
        "name": node.name,
        "providerID": node.provider_id,
        "result": "untested",
        "marked": node_taints.is_marked(node),
    }
    if not record:
        return entry | {"reason": node.labels.get(BAD_NODE) or Code.NeverTested}
    last = record.results[-1].dump()
    entry |= {name: last.get(name) for name in ("time", "busbwGBps", "reason", "parts", "scan")}
    entry |= {
        "ageSeconds": round((datetime.now(UTC) - record.results[-1].time).total_seconds()),
        "history": record.dump()["results"],
    }
    return entry | (
        {"reason": Code.NodeChanged, "void": f"It {why_void}."} if why_void else {"result": last["outcome"]}
    )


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
