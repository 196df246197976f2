"""The names and labels of what is made for a benchmark."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property

from ncclbench.api.base import Json
from ncclbench.api.names import BENCHMARK_LABEL, OWNER_ANNOTATION, UID_LABEL
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.spec import Metadata

# With `-worker-4095` after it, a host name stays within 63 characters.
_MAX_NAME = 51


@dataclass(frozen=True)
class Identity:
    benchmark: ObjectMeta

    @cached_property
    def name(self) -> str:
        """The benchmark's own name, where that can start a host name."""
        name = self.benchmark.name
        if len(name) <= _MAX_NAME and re.fullmatch(r"[a-z][-a-z0-9]*", name):
            return name
        stem = (name if name[0].isalpha() else f"nb-{name}").replace(".", "-")[: _MAX_NAME - 9].rstrip("-")
        return f"{stem}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"

    @property
    def selector(self) -> dict[str, str]:
        return {BENCHMARK_LABEL: self.name} | ({UID_LABEL: self.benchmark.uid} if self.benchmark.uid else {})

    def marks(self, own: Metadata | None = None) -> Json:
        """Labels and annotations: the user's, and ours over them."""
        own = own or Metadata()
        return {
            "labels": (own.labels or {}) | self.selector,
            "annotations": (own.annotations or {}) | {OWNER_ANNOTATION: self.benchmark.name},
        }

    def metadata(self, suffix: str = "", own: Metadata | None = None) -> Json:
        namespace = {"namespace": self.benchmark.namespace} if self.benchmark.namespace else {}
        return {"name": self.name + suffix, **namespace, **self.marks(own)}


def child_name(parent: ObjectMeta, suffix: str) -> str:
    """With part of the UID, so that it meets nothing that an earlier parent of the same name left."""
    return f"{Identity(parent).name[:32].rstrip('-')}-{str(parent.uid)[:5]}-{suffix}"
