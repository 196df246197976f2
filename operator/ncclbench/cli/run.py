"""`ncclbench run`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ncclbench.api import stored
from ncclbench.api.base import Json, listed
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.cli import executors, files, options, output, selectors, session
from ncclbench.platforms.catalogue import merged
from ncclbench.report.subject import Subject

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

Words = list[str] | None


@session.connected
def run(
    connection: session.Connection,
    # The resource
    filename: options.BenchmarkFile = None,
    earlier: Annotated[str | None, typer.Option("--from", metavar="NAME", help="Repeat this, as resolved.")] = None,
    same_nodes: Annotated[bool, typer.Option("--same-nodes", help="With --from: on its nodes.")] = False,
    name: session.Name = None,
    replace: Annotated[bool, typer.Option("--replace", help="First delete a benchmark of the same name.")] = False,
    # Where it runs
    nodes: Annotated[str | None, typer.Option(metavar="N[,N...]", help="How many nodes; several run in turn.")] = None,
    node: options.OnNode = None,
    selector: options.Selector = None,
    gpus_per_node: options.GpusPerNode = None,
    machine: options.Machine = None,
    platform: options.Platform = None,
    toleration: options.Toleration = None,
    queue: options.Queue = None,
    runtime_class: options.RuntimeClass = None,
    # With which software
    runner: options.Runner = None,
    image: options.Image = None,
    tests_path: options.TestsPath = None,
    env: options.Env = None,
    library_path: Annotated[Words, typer.Option(help="A folder to search first; repeats.")] = None,
    preload: Annotated[Words, typer.Option(help="A library to preload; repeats.")] = None,
    # What it measures
    collective: options.Collectives = None,
    min_size: options.MinSize = None,
    max_size: options.MaxSize = None,
    iterations: Annotated[int | None, typer.Option(help="Timed operations at each size.")] = None,
    cycles: Annotated[int | None, typer.Option(help="How often to go through the sizes, as a soak test.")] = None,
    duration: options.Soak = None,
    extra_arg: options.ExtraArg = None,
    check: options.Checks = None,
    parallelism: Annotated[Words, typer.Option(metavar="KIND=N,...", help="Such as tensor=8,pipeline=4.")] = None,
    sweep: Annotated[Words, typer.Option(metavar="NAME=A,B", help="An axis of the grid; repeats.")] = None,
    preset: Annotated[str | None, typer.Option(help="A ready sweep: algorithms or flagcx.")] = None,
    # How it is judged
    network_gbits: options.NetworkGbits = None,
    gpu_link: options.GpuLink = None,
    min_busbw: options.MinBusbw = None,
    min_percent: options.MinPercent = None,
    max_latency: options.MaxLatency = None,
    fail_on_warning: options.FailOnWarning = False,
    # Time and output
    timeout: options.Timeout = None,
    start_timeout: options.StartTimeout = None,
    stall_timeout: Annotated[str | None, typer.Option(help="With no progress for this long, it has hung.")] = None,
    detach: session.Detach = False,
    direct: executors.Direct = False,
    values: files.Values = None,
    output_dir: executors.OutputDir = None,
    form: output.Form = "table",
) -> None:
    """Run a benchmark, follow it and print its result. Flags override the file. Ctrl-C cancels it."""
    if (filename and earlier) or (same_nodes and not earlier):
        raise typer.BadParameter("give -f or --from, and --same-nodes only with --from")
    if earlier and (machine or platform):
        raise typer.BadParameter("--from keeps what was resolved for its machine and platform; use -f to change them")
    grid = {key: values.split(",") for key, values in options.pairs(sweep).items()}
    selection, counts = selectors.parse(selector), _node_counts(nodes)
    if form in output.EXPORTS and (counts[1:] or not (sweep or preset or filename or earlier)):
        raise typer.BadParameter(f"-o {form} takes the result of one sweep")
    flags = {
        "gpusPerNode": gpus_per_node,
        "cycles": cycles,
        "duration": duration,
        "startTimeout": start_timeout,
        "machine": machine,
        "platform": platform,
        "runner": runner,
        "image": image,
        "parallelism": options.degrees(parallelism),
        "testsPath": tests_path,
        "extraArgs": extra_arg,
        "collectives": options.collectives(collective),
        "sizes": {"min": min_size, "max": max_size},
        "iterations": iterations,
        "env": options.pairs(env),
        "libraryPath": library_path,
        "preload": preload,
        "sweep": {"env": grid, "preset": preset},
        "placement": {
            "nodeNames": options.each(node),
            "nodeSelector": selection.labels,
            "runtimeClassName": runtime_class,
            "tolerations": options.tolerations(toleration),
            "queue": queue,
        },
        "hardware": {"networkGbits": network_gbits, "gpuLinkGBps": gpu_link},
        "expect": options.expect(min_busbw, min_percent, max_latency, fail_on_warning),
        "timeout": timeout,
        "stallTimeout": stall_timeout,
    }
    start = files.only(files.resources(filename, NcclBenchmark)).dump() if filename else {}
    choice = executors.Choice(direct, values, output_dir, replace, detach)

    async def follow_it(kube: "Kube") -> list[Subject]:
        executor = await choice.executor(kube)
        base = start
        if earlier:
            base = _repeat(await executor.earlier(earlier), same_nodes)
            # These were worked out from what the flags now change.
            if node:
                base["spec"].pop("nodes", None)
            if sweep or preset:
                base["spec"].pop("timeout", None)
        own_name = name or base.get("metadata", {}).get("name") or session.new_name(Path(earlier or "run").name)
        affinity = {"nodeAffinity": selection.affinity(base.get("spec", {}).get("placement", {}))}
        asked = merged(options.given(flags), options.given({"placement": affinity}))
        asked |= options.checks(check)
        wanted = merged(base, {"metadata": {"name": own_name}, "spec": asked})
        subjects = []
        for benchmark in _one_for_each(counts, wanted):
            subject = await executor.run(benchmark)
            if not subject:
                print(benchmark.metadata.name)
                continue
            subjects.append(subject)
            if subject.manifest and subject.manifest["spec"].get("cancel"):
                break
        return subjects

    if subjects := connection.run(follow_it, start.get("metadata", {}).get("namespace")):
        output.finish(subjects, form)


def _node_counts(nodes: str | None) -> list[int]:
    words = [] if nodes is None else str(nodes).replace(",", " ").split()
    if nodes is not None and not (words and all(word.isdecimal() for word in words)):
        raise InputError("--nodes: must be a number, or several such as 2,4,8")
    return list(dict.fromkeys(map(int, words)))


def _one_for_each(counts: list[int], wanted: Json) -> list[NcclBenchmark]:
    """All are checked before the first runs."""
    changes: list[Json] = [{"spec": {"nodes": count}} for count in counts] or [{}]
    if counts[1:]:
        for count, change in zip(counts, changes, strict=True):
            change["metadata"] = {"name": f"{wanted['metadata']['name']}-{count}"}
    return [options.parse(NcclBenchmark, merged(wanted, change)) for change in changes]


def _repeat(body: Json, same_nodes: bool) -> Json:
    read = stored.read(NcclBenchmark, body)
    earlier, status = read.value, read.value.status
    if read.ignored:
        files.warn(f"This ncclbench is older than {earlier.metadata.name}, and leaves out {listed(read.ignored)}.")
    if not status.resolved or (same_nodes and not status.nodes):
        raise InputError(f"{earlier.metadata.name} never ran, so it cannot be repeated")
    spec = status.resolved.spec_to_repeat()
    if same_nodes:
        spec.setdefault("placement", {})["nodeNames"] = [node.name for node in status.nodes or ()]
    return {"spec": spec}
