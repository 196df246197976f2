"""`ncclbench list`"""

from typing import TYPE_CHECKING

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.kinds import KINDS, Kind
from ncclbench.api.names import API_VERSION
from ncclbench.cli import output, session

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube


@session.connected
def list_all(
    connection: session.Connection,
    form: output.ListForm = "table",
) -> None:
    """List the guards, schedules, scans and benchmarks of a namespace, without those that another one made."""
    from ncclbench.cluster import results

    async def read(kube: "Kube") -> list[Json]:
        await results.require_crd(kube, NcclBenchmark)
        found = []
        for kind in reversed(KINDS.values()):
            if await kube.serves(API_VERSION, kind.model.plural):
                bodies = await kube.items(kind.model.path(kube.namespace))
                found += [_entry(kind, body) for body in bodies if not body["metadata"].get("ownerReferences")]
        return found

    entries = connection.run(read)
    if entries or form != "table":
        output.print_list(entries, form)
    else:
        print("There are none in this namespace.")


def _entry(kind: Kind, body: Json) -> Json:
    status = body.get("status") or {}
    is_unjudged = status.get("phase") == "Passed" and status.get("bandwidthJudged") is False
    return {
        "name": kind.reference(body["metadata"]["name"]),
        "phase": status.get("phase") or status.get("lastPhase"),
        "reason": Code.BandwidthNotJudged if is_unjudged else status.get("reason"),
        "busbwGBps": status.get("peakBusbwGBps") or status.get("medianBusbwGBps"),
        "created": body["metadata"]["creationTimestamp"],
    }
