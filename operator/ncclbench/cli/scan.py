"""`ncclbench scan`"""

from typing import TYPE_CHECKING, Annotated

import typer

from ncclbench.api import documents, stored
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.scan import Action, NcclScan
from ncclbench.cli import executors, files, options, output, selectors, session
from ncclbench.platforms.catalogue import merged
from ncclbench.report.subject import Subject

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

# What a benchmark's nodes need in order to run it at all, or to be judged.
_SET_UP = (
    "machine", "platform", "image", "imagePullSecrets", "testsPath", "gpusPerNode", "resources", "hardware", "env",
    "libraryPath", "preload", "collectives", "runner",
)  # fmt: skip
_ACCESS = ("tolerations", "runtimeClassName", "priorityClassName")


@session.connected
def scan(
    connection: session.Connection,
    # The resource
    filename: Annotated[str | None, typer.Option("--filename", "-f", metavar="FILE", help="An NcclScan.")] = None,
    name: session.Name = None,
    replace: Annotated[bool, typer.Option("--replace", help="First delete a scan of the same name.")] = False,
    # Which nodes
    selector: options.Selector = None,
    node: Annotated[list[str] | None, typer.Option(help="Judge only this node, and unmark it; repeats.")] = None,
    marked: Annotated[bool, typer.Option("--marked", help="Judge only the marked nodes, and unmark them.")] = False,
    earlier: Annotated[
        str | None, typer.Option("--from", metavar="BENCHMARK", help="Judge only the nodes that this benchmark ran on.")
    ] = None,
    include_cordoned: Annotated[bool, typer.Option("--include-cordoned", help="Also test cordoned nodes.")] = False,
    machine: options.Machine = None,
    platform: options.Platform = None,
    toleration: options.Toleration = None,
    queue: options.Queue = None,
    runtime_class: options.RuntimeClass = None,
    # The test of each pair
    runner: options.Runner = None,
    image: options.Image = None,
    tests_path: options.TestsPath = None,
    env: options.Env = None,
    gpus_per_node: options.GpusPerNode = None,
    collective: options.Collectives = None,
    min_size: options.MinSize = None,
    max_size: options.MaxSize = None,
    extra_arg: options.ExtraArg = None,
    check: options.Checks = None,
    # The rounds
    accept: Annotated[
        bool, typer.Option("--accept", help="An acceptance test, with its criteria and all serials.")
    ] = False,
    duration: options.Soak = None,
    min_passes: Annotated[int | None, typer.Option(help="The clean tests that each node needs.")] = None,
    across_domains: Annotated[bool, typer.Option("--across-domains", help="Also test between domains.")] = False,
    final_run: Annotated[bool, typer.Option("--final-run", help="End with all good nodes together.")] = False,
    max_parallel: Annotated[int | None, typer.Option(help="The most pairs to test at once.")] = None,
    # How it is judged
    network_gbits: options.NetworkGbits = None,
    min_busbw: options.MinBusbw = None,
    min_percent: options.MinPercent = None,
    fail_on_warning: options.FailOnWarning = False,
    tolerance_percent: Annotated[float | None, typer.Option(help="How far a pair may be below its peers.")] = None,
    expected_nodes: Annotated[int | None, typer.Option(help="Finding fewer is a failure.")] = None,
    max_untested: Annotated[str | None, typer.Option(help="A count, or a share such as 25%.")] = None,
    on_bad_node: Annotated[Action | None, typer.Option(case_sensitive=False, help="Default: Report.")] = None,
    # Time and output
    timeout: options.Timeout = None,
    start_timeout: options.StartTimeout = None,
    detach: session.Detach = False,
    direct: executors.Direct = False,
    values: files.Values = None,
    output_dir: executors.OutputDir = None,
    form: output.ReportForm = "table",
) -> None:
    """Find the bad nodes of a fleet. Flags override the file. Ctrl-C cancels the scan."""
    start = files.only(files.resources(filename, NcclScan)).dump() if filename else {}
    selection = selectors.parse(selector)
    placement = start.get("spec", {}).get("template", {}).get("spec", {}).get("placement", {})
    template = {
        "machine": machine,
        "platform": platform,
        "runner": runner,
        "image": image,
        "collectives": options.collectives(collective),
        "testsPath": tests_path,
        "extraArgs": extra_arg,
        "placement": {
            "nodeAffinity": selection.affinity(placement),
            "runtimeClassName": runtime_class,
            "tolerations": options.tolerations(toleration),
            "queue": queue,
        },
        "gpusPerNode": gpus_per_node,
        "startTimeout": start_timeout,
        "sizes": {"min": min_size, "max": max_size},
        "env": options.pairs(env),
        "hardware": {"networkGbits": network_gbits},
        "expect": options.expect(min_busbw, min_percent, None, fail_on_warning),
    }
    flags = {
        "nodeSelector": selection.labels,
        "template": {"spec": template},
        "maxParallel": max_parallel,
        "tolerancePercent": tolerance_percent,
        "expectedNodes": expected_nodes,
        "includeCordoned": include_cordoned or None,
        "acrossDomains": across_domains or None,
        "finalRun": final_run or None,
        "onBadNode": on_bad_node,
        "timeout": timeout,
        "targets": {"nodeNames": options.each(node), "marked": marked or None},
        "minPasses": min_passes,
        "accept": accept or None,
        "duration": duration,
        "maxUntested": int(max_untested) if max_untested and max_untested.isdecimal() else max_untested,
    }
    name = name or start.get("metadata", {}).get("name") or session.new_name("scan")
    asked = merged(options.given(flags), {"template": {"spec": options.checks(check)}} if check else {})
    wanted = options.parse(NcclScan, merged(start, {"metadata": {"name": name}, "spec": asked}))
    choice = executors.Choice(direct, values, output_dir, replace, detach)

    async def follow_it(kube: "Kube") -> Subject | None:
        executor = await choice.executor(kube)
        if earlier:
            return await executor.run(
                _on_nodes_of(stored.parse(NcclBenchmark, await executor.earlier(earlier)), wanted)
            )
        return await executor.run(wanted)

    if subject := connection.run(follow_it, wanted.metadata.namespace):
        output.finish([subject], form)
    print(name)


def _on_nodes_of(benchmark: NcclBenchmark, scan: NcclScan) -> NcclScan:
    if not benchmark.status.nodes:
        raise InputError(f"{benchmark.metadata.name} never ran, so it has no nodes to scan")
    asked, own = benchmark.spec.dump(), scan.model_dump(mode="json", by_alias=True, exclude_unset=True)
    template = {name: asked[name] for name in _SET_UP if name in asked}
    template["placement"] = {name: value for name, value in asked.get("placement", {}).items() if name in _ACCESS}
    names = [*((scan.spec.targets and scan.spec.targets.node_names) or ()), *(n.name for n in benchmark.status.nodes)]
    body = merged({"spec": {"template": {"spec": template}}}, own)
    return documents.parse(NcclScan, merged(body, {"spec": {"targets": {"nodeNames": list(dict.fromkeys(names))}}}))
