"""What does not fit in a status: gzipped, in ConfigMaps that go when their resource goes."""

import base64
import gzip
import hashlib

from ncclbench.api.errors import InputError
from ncclbench.api.resource import Resource, StoredReference
from ncclbench.cluster.kube import Kube
from ncclbench.render.identity import Identity

_PART_BYTES = 900_000
_KEY = "part.gz"


async def save(kube: Kube, owner: Resource, what: str, content: bytes) -> StoredReference:
    packed = gzip.compress(content, 6, mtime=0)
    # Named by content, so that a second attempt finds its own parts or makes new ones.
    digest = hashlib.sha256(str(owner.metadata.uid).encode() + packed).hexdigest()[:10]
    names = []
    for index, start in enumerate(range(0, len(packed), _PART_BYTES)):
        metadata = Identity(owner.metadata).metadata(f"-{what}-{digest}-{index}")
        await kube.create(
            {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": metadata | {"ownerReferences": [owner.owner_reference()]},
                "immutable": True,
                "binaryData": {_KEY: base64.b64encode(packed[start : start + _PART_BYTES]).decode()},
            }
        )
        names.append(metadata["name"])
    return StoredReference(config_maps=names)


async def load(kube: Kube, owner: Resource, reference: StoredReference) -> bytes:
    packed = b""
    for name in reference.config_maps:
        part = await kube.get(f"/api/v1/namespaces/{owner.metadata.namespace}/configmaps/{name}")
        if not part:
            raise InputError(f"ConfigMap {name}, which held part of {owner.metadata.name}, has been deleted")
        packed += base64.b64decode(part["binaryData"][_KEY])
    return gzip.decompress(packed)
