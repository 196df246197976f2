"""Turns the models into CustomResourceDefinitions."""

from pydantic import BaseModel

from ncclbench.api.base import Json, rules
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.guard import GuardCounts, NcclGuard
from ncclbench.api.kinds import KINDS
from ncclbench.api.names import GROUP, VERSION
from ncclbench.api.scan import Counts, NcclScan
from ncclbench.api.schedule import NcclSchedule
from ncclbench.api.spec import MUTABLE_FIELDS

_UNSUPPORTED = ("title", "propertyNames", "$defs", "patternProperties")


def definitions() -> list[Json]:
    return [_benchmark(), _scan(), _schedule(), _guard()]


def _benchmark() -> Json:
    columns = [
        _column("Phase", "string", ".status.phase"),
        _column("Nodes", "integer", ".status.resolved.spec.nodes"),
        _column("Machine", "string", ".status.resolved.spec.machine"),
        _column("Busbw", "number", ".status.peakBusbwGBps") | {"description": "Peak bus bandwidth in GB/s."},
        _column("Percent", "integer", ".status.percentOfExpected") | {"description": "Of the expected bandwidth."},
    ]
    return _crd(NcclBenchmark, columns, MUTABLE_FIELDS)


def _scan() -> Json:
    counts = [_column(name.title(), "integer", f".status.counts.{name}") for name in Counts.model_fields]
    median = _column("Busbw", "number", ".status.medianBusbwGBps")
    return _crd(NcclScan, [_column("Phase", "string", ".status.phase"), *counts, median], MUTABLE_FIELDS)


def _schedule() -> Json:
    columns = [
        _column("Schedule", "string", ".spec.schedule"),
        _column("Last", "string", ".status.lastPhase"),
        _column("Regressed", "string", '.status.conditions[?(@.type=="Regressed")].status'),
        _column("Next", "string", ".status.nextScheduleTime"),
    ]
    return _crd(NcclSchedule, columns, None)


def _guard() -> Json:
    counts = [_column(name.title(), "integer", f".status.counts.{name}") for name in GuardCounts.model_fields]
    definition = _crd(NcclGuard, counts, None)
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["default"] = {}
    return definition


def _column(name: str, kind: str, path: str) -> Json:
    return {"name": name, "type": kind, "jsonPath": path}


def _crd(model: type[BaseModel], columns: list[Json], mutable: tuple[str, ...] | None) -> Json:
    source = model.model_json_schema(by_alias=True)
    schema = _structural(source, source["$defs"])
    schema["required"] = ["spec"]
    columns = [
        *columns,
        _column("Reason", "string", ".status.reason"),
        _column("Age", "date", ".metadata.creationTimestamp"),
        _column("Message", "string", ".status.message") | {"priority": 1},
    ]
    fields = schema["properties"]
    fields |= {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    # Without this, kstatus takes a resource that the operator has not seen yet for healthy.
    fields["status"]["default"] = {"observedGeneration": -1}
    if mutable:
        fields["spec"]["default"] = {}
        _freeze(fields["spec"], mutable)
    kind, plural = model.__name__, f"{model.__name__.lower()}s"
    names = {
        "kind": kind,
        "plural": plural,
        "singular": kind.lower(),
        "shortNames": [KINDS[model.__name__].short_name],
        "categories": ["nccl"],
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        # Deleting a CRD deletes every result, so Helm must never do it.
        "metadata": {"name": f"{plural}.{GROUP}", "annotations": {"helm.sh/resource-policy": "keep"}},
        "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
    }


def _freeze(spec: Json, mutable: tuple[str, ...]) -> None:
    unchanged = [
        (
            f"has(self.{name}) ? has(oldSelf.{name}) && self.{name} == oldSelf.{name} : !has(oldSelf.{name})",
            f"{name} cannot be changed: delete the resource and apply it again",
        )
        for name in spec["properties"]
        if name not in mutable
    ]
    for key, added in rules(*unchanged).items():
        spec[key] = [*spec.get(key, []), *added]


def _structural(node: Json, definitions: Json) -> Json:
    """The subset of JSON Schema that Kubernetes accepts."""
    node = _in_openapi_terms(_inlined(node, definitions))
    values = next(iter(node.get("patternProperties", {}).values()), node.get("additionalProperties"))
    node.pop("additionalProperties", None)
    if values:
        node["additionalProperties"] = _structural(values, definitions)
    if "items" in node:
        node["items"] = _structural(node["items"], definitions)
    if "properties" in node:
        node["properties"] = {name: _structural(field, definitions) for name, field in node["properties"].items()}
    return {key: value for key, value in node.items() if key not in _UNSUPPORTED and value is not None}


def _inlined(node: Json, definitions: Json) -> Json:
    """A copy with no reference, and no choice of null."""
    node = dict(node)
    if "anyOf" in node:
        (only,) = (choice for choice in node.pop("anyOf") if choice != {"type": "null"})
        node = only | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    return node


def _in_openapi_terms(node: Json) -> Json:
    if "const" in node:
        node["enum"] = [node.pop("const")]
    for bound in ("Minimum", "Maximum"):
        if f"exclusive{bound}" in node:
            node |= {bound.lower(): node[f"exclusive{bound}"], f"exclusive{bound}": True}
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    return node
