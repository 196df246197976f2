"""`ncclbench ab`"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

import typer

from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.result import EXIT_CODES, Result
from ncclbench.cli import executors, files, options, output, selectors, session
from ncclbench.platforms.catalogue import merged
from ncclbench.report import comparisons
from ncclbench.report.subject import Subject
from ncclbench.verdict import ab as decision
from ncclbench.verdict.comparison import Comparison

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

Words = list[str] | None
Variables = Annotated[Words, typer.Option(metavar="NAME=VALUE", help="A variable of that side only; repeats.")]
Folders = Annotated[Words, typer.Option(metavar="FOLDER", help="A library folder of that side only; repeats.")]
_KEEP_SECONDS = 24 * 3600
_NOT_IN_TURNS = ("sweep", "pairs", "parallelism")
# What belongs to the user's image, and would not fit the platform's.
_OF_THE_IMAGE = ("runner", "image", "libraryPath", "preload", "testsPath", "mscclpp", "checks")


@session.connected
def ab(
    connection: session.Connection,
    # The two sides
    baseline: Annotated[str | None, typer.Option(metavar="IMAGE", help="Default: the platform's own.")] = None,
    candidate: Annotated[str | None, typer.Option(metavar="IMAGE", help="The image under test.")] = None,
    image: Annotated[str | None, typer.Option(help="The image of both sides, where their settings differ.")] = None,
    baseline_env: Variables = None,
    candidate_env: Variables = None,
    baseline_library_path: Folders = None,
    candidate_library_path: Folders = None,
    # What both share
    filename: options.BenchmarkFile = None,
    runner: options.Runner = None,
    env: options.Env = None,
    nodes: options.Nodes = None,
    node: options.OnNode = None,
    selector: options.Selector = None,
    gpus_per_node: options.GpusPerNode = None,
    machine: options.Machine = None,
    platform: options.Platform = None,
    toleration: options.Toleration = None,
    queue: options.Queue = None,
    collective: options.Collectives = None,
    min_size: options.MinSize = None,
    max_size: options.MaxSize = None,
    iterations: Annotated[int | None, typer.Option(help="Timed operations at each size.")] = None,
    network_gbits: options.NetworkGbits = None,
    # How it is judged
    max_drop_percent: Annotated[float, typer.Option(min=0.1, max=90, help="How much slower a range may be.")] = 5,
    max_rounds: Annotated[int, typer.Option(min=decision.FEWEST_ROUNDS, max=100, help="The most runs a side.")] = 16,
    # Where it runs
    direct: executors.Direct = False,
    values: files.Values = None,
    output_dir: executors.OutputDir = None,
    form: output.ComparisonForm = "table",
) -> None:
    """Run two images or settings in turns on the same nodes. Exits 1 where the candidate is slower or fails."""
    start = files.only(files.resources(filename, NcclBenchmark)).dump() if filename else {}
    selection = selectors.parse(selector)
    placement = {
        "nodeNames": options.each(node),
        "nodeSelector": selection.labels,
        "nodeAffinity": selection.affinity(start.get("spec", {}).get("placement", {})),
        "tolerations": options.tolerations(toleration),
        "queue": queue,
    }
    flags = {
        "runner": runner,
        "image": image,
        "env": options.pairs(env),
        "nodes": nodes,
        "gpusPerNode": gpus_per_node,
        "machine": machine,
        "platform": platform,
        "collectives": options.collectives(collective),
        "sizes": {"min": min_size, "max": max_size},
        "iterations": iterations,
        "hardware": {"networkGbits": network_gbits},
        "placement": placement,
    }
    shared = merged({"ttlSecondsAfterFinished": _KEEP_SECONDS} | start.get("spec", {}), options.given(flags))
    if idle := next((name for name in _NOT_IN_TURNS if name in shared), None):
        raise InputError(f"ab compares plain runs; remove spec.{idle}")
    first = options.given({"image": baseline, "env": options.pairs(baseline_env), "libraryPath": baseline_library_path})
    second = options.given(
        {"image": candidate, "env": options.pairs(candidate_env), "libraryPath": candidate_library_path}
    )
    if not (first or second):
        raise typer.BadParameter("say what differs: give --candidate, or the variables or library path of a side")
    is_against_the_platform = bool(candidate and not (baseline or image))
    turns = _Turns(session.new_name("ab"), [merged(shared, first), merged(shared, second)])
    if is_against_the_platform:
        turns.specs[0] = merged({name: value for name, value in shared.items() if name not in _OF_THE_IMAGE}, first)
    turns.check()
    question = decision.Question(max_drop_percent, max_rounds, is_against_the_platform)
    choice = executors.Choice(direct, values, output_dir)

    async def take_turns(kube: "Kube") -> Comparison:
        return await turns.take(question, (await choice.executor(kube)).run)

    found = connection.run(take_turns, start.get("metadata", {}).get("namespace"))
    last = [side[-1] if side else Subject("not run", Result()) for side in turns.subjects]
    output.print_comparison(comparisons.of_turns(last[0], last[1], found), form)
    raise typer.Exit(EXIT_CODES[found.phase])


@dataclass
class _Turns:
    """Side 0 is the baseline, and side 1 the candidate."""

    name: str
    specs: list[Json]
    subjects: tuple[list[Subject], list[Subject]] = field(default_factory=lambda: ([], []))
    runs: int = 0

    def check(self) -> None:
        for side in (0, 1):
            self._benchmark(side)

    async def take(
        self, question: decision.Question, run: Callable[[NcclBenchmark], Awaitable[Subject | None]]
    ) -> Comparison:
        while True:
            # In the order A B B A, so that a steady drift favours neither.
            side = (0, 1, 1, 0)[sum(map(len, self.subjects)) % 4]
            subject = await run(self._benchmark(side))
            assert subject and isinstance(subject.status, BenchmarkStatus)
            self.runs += 1
            if self._switches_to_torch(side, subject.status):
                continue
            self._stay_on_the_nodes_of(subject.status)
            self.subjects[side].append(subject)
            results = ([each.status for each in own if isinstance(each.status, Result)] for own in self.subjects)
            if found := decision.decide(next(results), next(results), question):
                return found

    def _benchmark(self, side: int) -> NcclBenchmark:
        name = f"{self.name}-{self.runs + 1}{'ab'[side]}"
        return options.parse(NcclBenchmark, {"metadata": {"name": name}, "spec": self.specs[side]})

    def _switches_to_torch(self, side: int, status: BenchmarkStatus) -> bool:
        """An image of the user's with no nccl-tests is taken for a training image, unless a runner was named."""
        spec = self.specs[side]
        if status.reason != Code.ExecutableMissing or "runner" in spec or "image" not in spec or "testsPath" in spec:
            return False
        files.warn(f"{spec['image']} lacks nccl-tests or Open MPI, so it is measured through its PyTorch.")
        spec["runner"] = "torch"
        return True

    def _stay_on_the_nodes_of(self, status: BenchmarkStatus) -> None:
        if status.nodes and status.resolved and len(status.nodes) == status.resolved.spec.node_count:
            same = {"placement": {"nodeNames": [node.name for node in status.nodes]}}
            self.specs = [merged(spec, same) for spec in self.specs]
