"""Sorts the files of `analyze` into benchmarks, each with a result of its own, and one training job."""

import re
import tempfile
from pathlib import Path

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.cli import files, load_results
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.report.subject import Subject
from ncclbench.verdict.context import Context

_UNEXPLAINED = (Code.NoResults, Code.UnknownFailure, Code.WorkerLost)
_OF_A_BENCHMARK = re.compile(r"_perf\b|Test \w+ failure|mpirun")


def each_or_together(
    names: list[str], flags: Context, catalogue: Catalogue, machine: str | None
) -> tuple[list[Subject], list[str]]:
    """Returns the results, and why any file was refused."""
    found: dict[str, Subject | str] = {}
    with tempfile.TemporaryDirectory(prefix="ncclbench-") as folder:
        inputs = files.Rereadable(Path(folder))
        for name in names:
            try:
                with inputs.opened(name) as stream:
                    found[name] = load_results.log(name, stream, flags, catalogue, machine)
            except InputError as error:
                found[name] = str(error)
        if untabled := {name: each for name, each in found.items() if isinstance(each, str) or not each.runs}:
            diagnosed = _diagnosed(untabled, inputs)
            found = {name: diagnosed.get(name, each) for name, each in found.items()}
    outcomes = [found[name] for name in names]
    return [each for each in outcomes if isinstance(each, Subject)], [
        each for each in outcomes if each and isinstance(each, str)
    ]


def _diagnosed(untabled: dict[str, Subject | str], inputs: files.Rereadable) -> dict[str, Subject | str]:
    """Returns what replaces each outcome. A job's diagnosis stands for its first file, and nothing for the others."""
    from ncclbench.training.explain import explain
    from ncclbench.training.reading.files import read

    replaced: dict[str, Subject | str] = {}
    of_the_job = []
    is_training = False
    for name, outcome in untabled.items():
        signs = read([name], inputs.opened)
        if signs.is_of_ncclbench:
            continue
        is_training = is_training or signs.is_training
        is_unexplained = isinstance(outcome, str) or outcome.reason in _UNEXPLAINED
        # A rank of the job may have printed nothing but NCCL's own lines.
        if signs.is_training or (signs.has_output_of_a_job and not _shows_a_benchmark(outcome)):
            of_the_job.append(name)
        # A few lines of NCCL's may be of any program, so they never pass, and they are of no job but their own.
        if is_unexplained and not signs.is_training and (alone := explain(signs)).layer:
            says_more = isinstance(outcome, str) or alone.reason != Code.UnknownFailure
            replaced |= {name: Subject(_title([name]), alone)} if says_more and not signs.left_out else {}
    if is_training:
        whole = Subject(_title(of_the_job), explain(read(of_the_job, inputs.opened)))
        replaced |= dict.fromkeys(of_the_job, "") | {of_the_job[0]: whole}
    return replaced


def _shows_a_benchmark(outcome: Subject | str) -> bool:
    findings = [] if isinstance(outcome, str) else outcome.findings
    return any(_OF_A_BENCHMARK.search(each.evidence or "") for each in findings)


def _title(names: list[str]) -> str:
    return "standard input" if names == ["-"] else listed(names)
