"""A point in time that outlives the operator, kept in a Lease."""

from dataclasses import dataclass
from datetime import datetime

from ncclbench.cluster.kube import Kube


@dataclass(frozen=True)
class Bookmark:
    kube: Kube
    namespace: str
    name: str

    @property
    def _path(self) -> str:
        return f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases/{self.name}"

    async def read(self) -> datetime | None:
        lease = await self.kube.get(self._path)
        stamp = lease and lease.get("spec", {}).get("renewTime")
        return datetime.fromisoformat(stamp) if stamp else None

    async def write(self, time: datetime) -> None:
        spec = {"renewTime": time.isoformat(timespec="microseconds")}
        metadata = {"name": self.name, "namespace": self.namespace}
        if lease := await self.kube.get(self._path):
            await self.kube.request("PUT", self._path, lease | {"spec": spec})
        else:
            await self.kube.create(
                {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
            )
