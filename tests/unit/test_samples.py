"""Labelled logs from outside the repository. docs/contributing.md describes the folder."""

import json
import os
from pathlib import Path

import pytest

FOLDER = os.environ.get("NCCLBENCH_SAMPLES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="NCCLBENCH_SAMPLES names no folder of labelled logs")

# What a healthy excerpt is told when it lacks a whole table. None of them is a cause.
NOT_CAUSES = {"NoResults", "Incomplete"}


def samples(kind):
    paths = sorted(Path(FOLDER).glob(f"{kind}/*.log")) if FOLDER else [Path(kind)]
    return [pytest.param(path, id=path.stem) for path in paths]


def analyzed(cli, path):
    ran = cli("analyze", path, "-o", "json")
    assert ran.code != 2, ran.err
    return ran.json, json.loads(path.with_suffix(".json").read_text())


def test_the_folder_holds_samples():
    assert samples("runs") or samples("failures")


@pytest.mark.parametrize("path", samples("runs"))
def test_every_table_is_read(cli, path):
    result, label = analyzed(cli, path)
    runs = [run for run in result.get("runs", []) if run.get("rows")]
    assert len(runs) == len(label["tables"])
    for run, table in zip(runs, label["tables"], strict=True):
        rows = run["rows"]
        read = run | {"rows": len(rows), "firstSizeBytes": rows[0]["sizeBytes"], "lastSizeBytes": rows[-1]["sizeBytes"]}
        stated = {name: value for name, value in table.items() if value is not None}
        assert {name: read.get(name) for name in stated} == pytest.approx(stated)
    if "collectives" in label:
        assert [run.get("collective") for run in runs] == label["collectives"]
    if "phase" in label:
        assert result["phase"] == label["phase"]


@pytest.mark.parametrize("path", samples("failures"))
def test_the_cause_comes_first_and_a_healthy_log_has_none(cli, path):
    result, label = analyzed(cli, path)
    findings = result.get("findings", [])
    if label["code"]:
        assert findings[0]["code"] in (label["code"], *label["alsoAcceptable"])
    else:
        assert {each["code"] for each in findings if each["severity"] == "error"} <= NOT_CAUSES
