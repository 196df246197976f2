"""The flags that several commands share."""

import re
from typing import Annotated, TypeVar

import typer
from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from ncclbench.api import documents, spec
from ncclbench.api.base import Json
from ncclbench.api.collectives import COLLECTIVES
from ncclbench.api.errors import InputError

Machine = Annotated[str | None, typer.Option("--machine", help="The machine type, such as p5.48xlarge.")]
Nodes = Annotated[int | None, typer.Option("--nodes", min=1, max=100_000, help="The number of nodes.")]
Platform = Annotated[str | None, typer.Option("--platform", help="Such as aws-efa, or cpu for no GPU.")]
Image = Annotated[str | None, typer.Option("--image", help="Default: the platform's.")]
Runner = Annotated[spec.Runner | None, typer.Option("--runner", help="torch measures with the image's own PyTorch.")]
Checks = Annotated[
    list[str] | None, typer.Option("--check", help="network, rails, nvlink, loopback, compute or none; repeats.")
]
MaxSize = Annotated[str | None, typer.Option("--max-size", help="The largest message, such as 8G.")]
BenchmarkFile = Annotated[str | None, typer.Option("--filename", "-f", metavar="FILE", help="An NcclBenchmark.")]
OnNode = Annotated[list[str] | None, typer.Option(help="Run on this node; repeats.")]
Selector = Annotated[list[str] | None, typer.Option("--selector", "-l", help="The nodes' labels, as for kubectl.")]
TestsPath = Annotated[str | None, typer.Option("--tests-path", metavar="FOLDER", help="Of nccl-tests in the image.")]
ExtraArg = Annotated[list[str] | None, typer.Option("--extra-arg", help="One more word for nccl-tests; repeats.")]
RuntimeClass = Annotated[str | None, typer.Option("--runtime-class", help="The workers' RuntimeClass.")]
Soak = Annotated[str | None, typer.Option("--duration", help="A soak test of this length, such as 8h.")]
Timeout = Annotated[str | None, typer.Option("--timeout", help="Such as 90s or 1h30m.")]
Env = Annotated[list[str] | None, typer.Option("--env", metavar="NAME=VALUE", help="A variable of the ranks; repeats.")]
NetworkGbits = Annotated[float | None, typer.Option("--network-gbits", help="A node's GPU network, in Gbit/s.")]
GpuLink = Annotated[float | None, typer.Option("--gpu-link", help="The links of a GPU, in GB/s, one direction.")]
MinBusbw = Annotated[float | None, typer.Option("--min-busbw", help="Fail below this peak, in GB/s.")]
MinPercent = Annotated[float | None, typer.Option("--min-percent", help="Fail below this share of the expected.")]
MaxLatency = Annotated[float | None, typer.Option("--max-latency", help="Fail above this at small sizes, in us.")]
FailOnWarning = Annotated[bool, typer.Option("--fail-on-warning", help="A warning, or speed not judged, fails.")]
MinSize = Annotated[str | None, typer.Option("--min-size", help="The smallest message, such as 1M.")]
Collectives = Annotated[list[str] | None, typer.Option("--collective", help="Default: all_reduce; repeats.")]
Toleration = Annotated[
    list[str] | None, typer.Option("--toleration", metavar="KEY[=VALUE][:EFFECT]", help="A taint to tolerate; repeats.")
]
Queue = Annotated[str | None, typer.Option("--queue", help="The Kueue LocalQueue to wait in.")]
GpusPerNode = Annotated[int | None, typer.Option("--gpus-per-node", help="Default: all.")]
StartTimeout = Annotated[str | None, typer.Option("--start-timeout", help="For the ranks to start, such as 10m.")]

M = TypeVar("M", bound=BaseModel)
# By field, the flag that sets it. Those of the second group are the field's name with dashes.
_FLAGS = {
    "metadata.name": "--name",
    "sizes.min": "--min-size",
    "sizes.max": "--max-size",
    "sizes": "--min-size and --max-size",
    "extraArgs": "--extra-arg",
    "collectives": "--collective",
    "checks": "--check",
    "sweep.env": "--sweep",
    "sweep.preset": "--preset",
    "nodeNames": "--node",
    "nodeSelector": "--selector",
    "tolerations": "--toleration",
    "runtimeClassName": "--runtime-class",
    "gpuLinkGBps": "--gpu-link",
    "minBusbwGBps": "--min-busbw",
    "minPercentOfExpected": "--min-percent",
    "maxLatencyUs": "--max-latency",
} | {
    name: "--" + to_snake(name).replace("_", "-")
    for name in [
        "nodes",
        "machine",
        "platform",
        "image",
        "parallelism",
        "testsPath",
        "iterations",
        "env",
        "libraryPath",
        "preload",
        "sweep",
        "networkGbits",
        "nodesPerDomain",
        "timeout",
        "stallTimeout",
        "startTimeout",
        "queue",
        "gpusPerNode",
        "cycles",
        "duration",
        "maxParallel",
        "tolerancePercent",
        "expectedNodes",
        "minPasses",
        "maxUntested",
        "minNcclVersion",
    ]
}
_FIELD = re.compile(
    rf"(?<![\w.])(?:(?:spec|template|placement|targets|hardware|expect)\.)*({'|'.join(_FLAGS)})(?:\.[^:;]*)?: "
)


def expect(min_busbw: float | None, min_percent: float | None, max_latency: float | None, strict: bool) -> Json:
    return {
        "minBusbwGBps": min_busbw,
        "minPercentOfExpected": min_percent,
        "maxLatencyUs": max_latency,
        "failOnWarning": strict or None,
    }


def pairs(words: list[str] | None) -> dict[str, str]:
    for word in words or ():
        if "=" not in word:
            raise typer.BadParameter(f"{word} is not NAME=VALUE")
    return {name: value for name, _, value in (word.partition("=") for word in words or ())}


def each(words: list[str] | None) -> list[str]:
    """A flag may repeat, or hold a list with commas."""
    return [part for word in words or () for part in word.split(",")]


def checks(words: list[str] | None) -> Json:
    """Returns the field of a spec, in which an empty list is not the same as none."""
    return {"checks": [name for name in each(words) if name != "none"]} if words else {}


def degrees(words: list[str] | None) -> Json:
    return {name: int(value) if value.isdecimal() else value for name, value in pairs(each(words)).items()}


def given(fields: Json) -> Json:
    """Without the flags that were left out."""
    pruned = {name: given(value) if isinstance(value, dict) else value for name, value in fields.items()}
    return {name: value for name, value in pruned.items() if value not in (None, [], {})}


def collectives(words: list[str] | None) -> list[str]:
    """Also as NCCL and PyTorch spell them."""
    known = {name.replace("_", ""): name for name in COLLECTIVES}
    found = [known.get(re.sub(r"[-_]|perf$", "", word.lower())) for word in each(words)]
    if None in found:
        raise InputError(f"--collective: {each(words)[found.index(None)]} is none of {', '.join(COLLECTIVES)}")
    return [name for name in found if name]


def tolerations(words: list[str] | None) -> list[Json]:
    """Each as `kubectl taint` writes a taint."""
    found = []
    for word in words or ():
        pair, _, effect = word.partition(":")
        key, _, value = pair.partition("=")
        fields = {"key": key, "operator": "Equal" if value else "Exists", "value": value, "effect": effect}
        found.append({name: text for name, text in fields.items() if text})
    return found


def parse(model: type[M], document: Json) -> M:
    """An error names the flag and not its field. A user's file has been checked before, so it is not at fault."""
    try:
        return documents.parse(model, document)
    except InputError as error:
        raise InputError(_FIELD.sub(lambda match: f"{_FLAGS[match[1]]}: ", str(error))) from error
