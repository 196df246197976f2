import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from ncclbench.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_deselected(items):
    for item in items:
        if marker := item.get_closest_marker("kueue") or item.get_closest_marker("karpenter"):
            record_skip(item.nodeid, f"it builds the real {marker.name.title()}; `make check-all` runs it")
        elif item.get_closest_marker("long"):
            record_skip(item.nodeid, "a long case, left out to keep CI short; `make check-all` runs it")


def pytest_runtest_logreport(report):
    if hasattr(report, "wasxfail"):
        record_skip(report.nodeid, f"expected to fail: {report.wasxfail}")
    elif report.skipped:
        record_skip(report.nodeid, report.longrepr[2].removeprefix("Skipped: "))


def record_skip(test, why):
    """`.ci/run` prints these last, from all of its runs of pytest."""
    if path := os.environ.get("NCCLBENCH_SKIPS"):
        with Path(path).open("a") as skips:
            print(f"{test.partition('[')[0]}: {why}", file=skips)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def file(tmp_path):
    def write(content, name="input"):
        content = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
