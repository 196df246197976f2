"""`ncclbench scan`"""

from typing import TYPE_CHECKING, Annotated

import typer

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.scan import Action, NcclScan
from ncclbench.cli import files, load_results, options, output, selectors, session
from ncclbench.platforms.catalogue import merged

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube


def scan(
    filename: Annotated[str | None, typer.Option("--filename", "-f", metavar="FILE", help="An NcclScan.")] = None,
    name: session.Name = None,
    selector: options.Selector = None,
    machine: options.Machine = None,
    platform: options.Platform = None,
    image: options.Image = None,
    max_size: options.MaxSize = None,
    env: options.Env = None,
    network_gbits: options.NetworkGbits = None,
    min_busbw: options.MinBusbw = None,
    max_parallel: Annotated[int | None, typer.Option(help="The most pairs to test at once.")] = None,
    tolerance_percent: Annotated[float | None, typer.Option(help="How far a pair may be below its peers.")] = None,
    expected_nodes: Annotated[int | None, typer.Option(help="Finding fewer is a failure.")] = None,
    include_cordoned: Annotated[bool, typer.Option("--include-cordoned", help="To check a repair.")] = False,
    across_domains: Annotated[bool, typer.Option("--across-domains", help="Also test between domains.")] = False,
    final_run: Annotated[bool, typer.Option("--final-run", help="End with all good nodes together.")] = False,
    on_bad_node: Annotated[Action | None, typer.Option(case_sensitive=False, help="Default: Report.")] = None,
    timeout: options.Timeout = None,
    detach: session.Detach = False,
    form: output.Form = "table",
    namespace: session.Namespace = None,
    context: session.Context = None,
    kubeconfig: session.Kubeconfig = None,
    as_user: session.As = None,
    as_group: session.AsGroup = None,
    tests_path: options.TestsPath = None,
    extra_arg: options.ExtraArg = None,
    runtime_class: options.RuntimeClass = None,
) -> None:
    """Find the bad nodes of a fleet. Flags override the file. Ctrl-C cancels the scan."""
    from ncclbench.cluster import submit

    start = files.only(files.resources(filename, NcclScan)).dump() if filename else {}
    selection = selectors.parse(selector)
    placement = start.get("spec", {}).get("template", {}).get("spec", {}).get("placement", {})
    template = {
        "machine": machine,
        "platform": platform,
        "image": image,
        "testsPath": tests_path,
        "extraArgs": extra_arg,
        "placement": {"nodeAffinity": selection.affinity(placement), "runtimeClassName": runtime_class},
        "sizes": {"max": max_size},
        "env": options.pairs(env),
        "hardware": {"networkGbits": network_gbits},
        "expect": {"minBusbwGBps": min_busbw},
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
    }
    name = name or start.get("metadata", {}).get("name") or session.new_name("scan")
    wanted = documents.parse(NcclScan, merged(start, {"metadata": {"name": name}, "spec": options.given(flags)}))
    narrator = session.Narrator()

    async def watch(body: Json) -> None:
        narrator.status(body)

    async def follow_it(kube: "Kube") -> Json | None:
        return await submit.run(kube, wanted, detach, narrator.say, watch)

    if body := session.with_cluster(
        follow_it, namespace or wanted.metadata.namespace, context, kubeconfig, as_user, as_group
    ):
        output.finish([load_results.document(name, body)], form)
    print(name)
