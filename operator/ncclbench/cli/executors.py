"""Who runs what a command asks for: the cluster's operator, or with --direct, the command itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol

import typer

from ncclbench.api import stored
from ncclbench.api.base import Json, format_size
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.scan import NcclScan
from ncclbench.cli import files, load_results, session
from ncclbench.logs import reader
from ncclbench.platforms.settings import Settings
from ncclbench.report.folder import ResultFolder
from ncclbench.report.subject import Subject

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

RESULTS = Path("ncclbench-results")
Direct = Annotated[bool, typer.Option("--direct", help="Run it under your own login, with no operator.")]
OutputDir = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help=f"With --direct: results go to FOLDER/NAME. Default: {RESULTS}.")
]


class Executor(Protocol):
    async def earlier(self, name: str) -> Json:
        """Returns a benchmark that has run, with its status."""

    async def run(self, resource: NcclBenchmark | NcclScan) -> Subject | None:
        """Follows it to its end. None where it was left running."""


@dataclass(frozen=True)
class Choice:
    """The flags that choose an executor."""

    direct: bool
    values: str | None
    output_dir: Path | None
    replace: bool = False
    detach: bool = False

    def __post_init__(self) -> None:
        if self.direct and self.detach:
            raise typer.BadParameter("with --direct nothing but this command follows the run, so it cannot --detach")
        if not self.direct and (self.values or self.output_dir):
            raise typer.BadParameter("give --values and --output-dir only with --direct")

    async def executor(self, kube: "Kube") -> Executor:
        if not self.direct:
            return _Operator(kube, self)
        # The pods are made with the user's own rights, so Pod Security decides what they may have.
        settings = files.settings(self.values)
        if "allow_privileged_platforms" not in settings.model_fields_set:
            settings.allow_privileged_platforms = ["*"]
        return _Direct(kube, self, settings)


class _Progress(session.Narrator):
    def __init__(self, kube: "Kube") -> None:
        super().__init__()
        self._kube = kube

    async def watch(self, body: Json) -> None:
        from ncclbench.cluster import results

        self.status(body)
        if body["kind"] == "NcclBenchmark" and body["status"].get("phase") == "Running":
            tail = await results.live_log(self._kube, stored.parse(NcclBenchmark, body), tailLines=60)
            rows = [parsed.row for segment in reader.read_bytes(tail or b"").segments for parsed in segment.table.rows]
            if rows:
                self.say(f"  {format_size(rows[-1].size_bytes):>9}  {rows[-1].busbw:g} GB/s", "row")


@dataclass(frozen=True)
class _Operator:
    kube: "Kube"
    choice: Choice

    async def earlier(self, name: str) -> Json:
        from ncclbench.cluster import results

        return await results.whole(self.kube, NcclBenchmark, name)

    async def run(self, resource: NcclBenchmark | NcclScan) -> Subject | None:
        from ncclbench.cluster import submit

        progress = _Progress(self.kube)
        if self.choice.replace:
            await submit.make_way(self.kube, resource, progress.say)
        finished = await submit.run(self.kube, resource, self.choice.detach, progress.say, progress.watch)
        return load_results.fetched(self.kube, finished) if finished else None


@dataclass(frozen=True)
class _Direct:
    kube: "Kube"
    choice: Choice
    settings: Settings

    def _folder(self, name: str) -> ResultFolder:
        return ResultFolder((self.choice.output_dir or RESULTS) / name)

    async def earlier(self, name: str) -> Json:
        folder = ResultFolder(Path(name)) if "/" in name else self._folder(name)
        with files.opened(str(folder.result)) as stream:
            return files.objects_in(stream)[0]

    async def run(self, resource: NcclBenchmark | NcclScan) -> Subject:
        from ncclbench.controllers.direct import session as direct

        progress = _Progress(self.kube)
        await direct.check(self.kube, resource, files.warn)
        folder = self._folder(resource.metadata.name)
        folder.prepare(self.choice.replace)
        try:
            await direct.run(self.kube, self.settings, resource, folder.add_log, progress.say, progress.watch)
        finally:
            # After a lost connection, this keeps what had been measured.
            if resource.status.phase:
                folder.save(resource.dump())
        progress.say(f"Saved the result and its logs in {folder.path}.")
        return load_results.fetched(self.kube, resource.dump())
