"""The rights that a run needs of its user's login."""

import asyncio
from dataclasses import dataclass

from ncclbench.cluster.kube import Kube

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


@dataclass(frozen=True)
class Right:
    verb: str
    resource: str
    group: str = ""
    in_all_namespaces: bool = False

    def __str__(self) -> str:
        return f"{self.verb} {self.resource}"


LIST_NODES = Right("list", "nodes", in_all_namespaces=True)
LIST_ALL_PODS = Right("list", "pods", in_all_namespaces=True)
FOR_A_JOB = (
    *(Right(verb, "jobs", "batch") for verb in ("create", "get", "patch", "delete")),
    Right("list", "pods"),
    Right("get", "pods/log"),
    Right("create", "services"),
    Right("create", "secrets"),
)


async def lacking(kube: Kube, rights: list[Right]) -> list[Right]:
    answers = await asyncio.gather(*(_has(kube, right) for right in rights))
    return [right for right, is_allowed in zip(rights, answers, strict=True) if not is_allowed]


async def _has(kube: Kube, right: Right) -> bool:
    resource, _, subresource = right.resource.partition("/")
    attributes = {
        "verb": right.verb,
        "group": right.group,
        "resource": resource,
        "subresource": subresource,
        "namespace": "" if right.in_all_namespaces else kube.namespace,
    }
    review = await kube.request("POST", _REVIEWS, {"spec": {"resourceAttributes": attributes}})
    return bool(review["status"]["allowed"])
