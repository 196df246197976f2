"""`ncclbench list`"""

from typing import TYPE_CHECKING

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.guard import NcclGuard
from ncclbench.api.names import API_VERSION
from ncclbench.api.resource import Resource
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import NcclSchedule
from ncclbench.cli import output, session

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

_PREFIXES: dict[type[Resource], str] = {
    NcclGuard: "guard/",
    NcclSchedule: "schedule/",
    NcclScan: "scan/",
    NcclBenchmark: "",
}


def list_all(
    form: output.ListForm = "table",
    namespace: session.Namespace = None,
    context: session.Context = None,
    kubeconfig: session.Kubeconfig = None,
    as_user: session.As = None,
    as_group: session.AsGroup = None,
) -> None:
    """List the guards, schedules, scans and benchmarks of a namespace, without those that another one made."""
    from ncclbench.cluster import results

    async def read(kube: "Kube") -> list[Json]:
        await results.require_crd(kube, NcclBenchmark)
        found = []
        for kind, prefix in _PREFIXES.items():
            if await kube.serves(API_VERSION, kind.plural):
                bodies = await kube.items(kind.path(kube.namespace))
                found += [_entry(prefix, body) for body in bodies if not body["metadata"].get("ownerReferences")]
        return found

    entries = session.with_cluster(read, namespace, context, kubeconfig, as_user, as_group)
    if entries or form != "table":
        output.print_list(entries, form)
    else:
        print("There are none in this namespace.")


def _entry(prefix: str, body: Json) -> Json:
    status = body.get("status") or {}
    return {
        "name": prefix + body["metadata"]["name"],
        "phase": status.get("phase") or status.get("lastPhase"),
        "reason": status.get("reason"),
        "busbwGBps": status.get("peakBusbwGBps") or status.get("medianBusbwGBps"),
        "created": body["metadata"]["creationTimestamp"],
    }
