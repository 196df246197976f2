import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import logs


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("scan --collective allreduc", "--collective: allreduc is none of all_reduce, "),
        ("scan --max-size 8X", "--max-size: must be a byte count"),
        ("scan --timeout 5", "--timeout: must be a duration"),
        ("scan --toleration a=b:Never", "--toleration: must be NoSchedule, PreferNoSchedule or NoExecute"),
        ("scan --max-untested half", "--max-untested: "),
        ("scan --env 1A=b", "--env: "),
        ("scan --name Big", "--name: Big is not allowed here"),
        ("run --nodes 2,x", "--nodes: must be a number"),
        ("analyze x --min-percent 0", "--min-percent: must be greater than 0"),
        ("logs scan/a", "only a benchmark has a log; `ncclbench report scan/a --bundle"),
    ],
)
def test_an_error_names_the_flag_that_was_typed(cli, words, error, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    ran = cli(*words.split())
    assert (ran.code, ran.err.startswith(f"ncclbench: {error}")) == (2, True), ran.err


def test_a_failure_is_said_once(cli, file):
    out = cli("analyze", file(logs.warn("Duplicate GPU detected : rank 0 and rank 1"))).out
    assert (out.count("Two ranks share one GPU"), out.count("ive each rank its own GPU"), out.count("Evidence")) == (
        1,
        1,
        1,
    )


def test_a_scans_settings_are_in_no_notation_of_python(cli, file):
    pair = {
        "spec": {"sizes": {"min": "1G", "max": "4G"}},
        "backend": "job",
        "jobName": "a",
        "why": "",
        "operatorVersion": "",
    }
    out = cli("report", file({"phase": "Passed", "counts": {}, "pair": pair})).out
    assert "collectives=all_reduce, sizes=min:1G max:4G factor:2" in out


@pytest.mark.parametrize("form", ["table", "json"])
def test_a_reader_that_leaves_early_does_not_make_it_failed(form):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "ncclbench", "machines", "-o", form]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


def test_bash_completes_commands_and_flags(cli):
    script = cli("completion", "bash").out
    for words, expected in (("ncclbench an", "analyze"), ("ncclbench run --repl", "--replace")):
        typed = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _ncclbench_completion ncclbench; echo $COMPREPLY"
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(["bash", "-c", f"{script}\n{typed}"], env={"PATH": path}, capture_output=True, text=True)
        assert done.stdout.strip() == expected
