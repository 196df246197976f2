"""The flags that several commands share."""

from typing import Annotated

import typer

from ncclbench.api.base import Json

Machine = Annotated[str | None, typer.Option("--machine", help="The machine type, such as p5.48xlarge.")]
Nodes = Annotated[int | None, typer.Option("--nodes", min=1, max=100_000, help="The number of nodes.")]
Platform = Annotated[str | None, typer.Option("--platform", help="Such as aws-efa, or cpu for no GPU.")]
Image = Annotated[str | None, typer.Option("--image", help="Default: the platform's.")]
MaxSize = Annotated[str | None, typer.Option("--max-size", help="The largest message, such as 8G.")]
Selector = Annotated[list[str] | None, typer.Option("--selector", "-l", help="The nodes' labels, as for kubectl.")]
TestsPath = Annotated[str | None, typer.Option("--tests-path", metavar="FOLDER", help="Of nccl-tests in the image.")]
ExtraArg = Annotated[list[str] | None, typer.Option("--extra-arg", help="One more word for nccl-tests; repeats.")]
RuntimeClass = Annotated[str | None, typer.Option("--runtime-class", help="The workers' RuntimeClass.")]
Timeout = Annotated[str | None, typer.Option("--timeout", help="Such as 90s or 1h30m.")]
Env = Annotated[list[str] | None, typer.Option("--env", metavar="NAME=VALUE", help="A variable of the ranks; repeats.")]
NetworkGbits = Annotated[float | None, typer.Option("--network-gbits", help="A node's GPU network, in Gbit/s.")]
GpuLink = Annotated[float | None, typer.Option("--gpu-link", help="The links of a GPU, in GB/s, one direction.")]
MinBusbw = Annotated[float | None, typer.Option("--min-busbw", help="Fail below this peak, in GB/s.")]
MinPercent = Annotated[float | None, typer.Option("--min-percent", help="Fail below this share of the expected.")]
MaxLatency = Annotated[float | None, typer.Option("--max-latency", help="Fail above this at small sizes, in us.")]
FailOnWarning = Annotated[bool, typer.Option("--fail-on-warning", help="A warning, or speed not judged, fails.")]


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


def given(fields: Json) -> Json:
    """Without the flags that were left out."""
    pruned = {name: given(value) if isinstance(value, dict) else value for name, value in fields.items()}
    return {name: value for name, value in pruned.items() if value not in (None, [], {})}
