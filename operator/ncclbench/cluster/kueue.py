"""A job's Workload, where Kueue has made one."""

from ncclbench.api.base import Json
from ncclbench.cluster.kube import ApiError, Kube

_APIS = ("kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1")


async def api_version(kube: Kube) -> str | None:
    for api in _APIS:
        if await kube.serves(api, "workloads", may_be_stale=True):
            return api
    return None


async def workload_of(kube: Kube, namespace: str | None, job_uid: str) -> Json | None:
    if not (api := await api_version(kube)):
        return None
    try:
        found = await kube.items(_path(api, namespace), labelSelector=f"kueue.x-k8s.io/job-uid={job_uid}")
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return None
    return found[0] if found else None


async def set_active(kube: Kube, workload: Json, is_active: bool) -> None:
    """Kueue would resume a job that we suspended. It suspends that of an inactive Workload, and frees its quota."""
    path = _path(workload["apiVersion"], workload["metadata"]["namespace"])
    await kube.request("PATCH", f"{path}/{workload['metadata']['name']}", {"spec": {"active": is_active}})


def why_waiting(workload: Json) -> str | None:
    status = workload.get("status", {})
    for kind in ("QuotaReserved", "Admitted"):
        for condition in status.get("conditions", ()):
            if condition["type"] == kind and condition["status"] == "False":
                return str(condition["message"])
    checks = [each for each in status.get("admissionChecks", ()) if each["state"] != "Ready"]
    return "; ".join(f"admission check {each['name']} is {each['state']}" for each in checks) or None


def _path(api: str, namespace: str | None) -> str:
    return f"/apis/{api}/namespaces/{namespace}/workloads"
