import csv
import io
import json
import random
import re
from xml.etree import ElementTree

import pytest
import yaml

from benchmarks.regression import alarms
from ncclbench.api.schedule import ScheduleStatus
from testbed.shell import REPOSITORY
from testbed.simulated_fleets import Fleet
from tests import logs

HOSTILE = "=cmd|<script>alert(1)</script> ![x](http://x) `$\\frac$ \x1b[31m\uffff"
FORMS = ["table", "json", "yaml", "csv", "markdown", "junit", "html"]


@pytest.fixture(params=["NcclBenchmark", "NcclScan", "NcclSchedule"])
def hostile(request, file):
    if request.param == "NcclBenchmark":
        status = logs.result(logs.table() + logs.header() + logs.warn(HOSTILE))
        status.runs[0].variant = HOSTILE
    elif request.param == "NcclScan":
        status = Fleet([HOSTILE] * 8, {3: 0.5}).scan(random.Random(0))[0]
        status.nodes[3].name = HOSTILE
    else:
        status = ScheduleStatus()
        for busbw in (480, 480, 480, 300):
            alarms(status, busbw)
        status.history[0].name = status.regression = HOSTILE
    return file({"kind": request.param, "metadata": {"name": "x"}, "spec": {"a": HOSTILE}, "status": status.dump()})


def test_text_stays_text_in_every_format(cli, hostile):
    out = {form: cli("report", hostile, "-o", form).out for form in FORMS}
    assert json.loads(out["json"]) == yaml.safe_load(out["yaml"])
    assert all("alert(1)" in out[form] and "\x1b" not in out[form] for form in ("csv", "markdown", "junit", "html"))
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(out["csv"])) for cell in row)
    assert not re.search(r"(?<!\\)(<script|\[x\])", re.sub(r"(?s)```.*", "", out["markdown"]))
    suite = ElementTree.fromstring(out["junit"])[0]
    assert int(suite.get("failures")) + int(suite.get("errors")) > 0
    assert ("<script" in out["html"], "<svg" in out["html"]) == (False, True)
    assert not re.search(r"""(src|href)="(?!#)|url\((?!#)""", out["html"])


RESULTS = sorted(path for path in REPOSITORY.glob("tests/stored/*/*.yaml") if path.stem != "guard")


@pytest.mark.parametrize("stored", RESULTS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_result_opens_after_other_tools_have_rewritten_it(cli, file, stored):
    saved = cli("report", stored, "-o", "json").json | {"message": "\N{ROCKET}"}
    for first in saved:
        rewritten = json.dumps({first: saved[first]} | saved, indent="\t")
        assert cli("report", file(rewritten, "saved"), "-o", "json").json == saved
    assert cli("report", file(yaml.safe_dump(saved, sort_keys=True), "saved"), "-o", "json").json == saved


def test_a_note_above_a_log_does_not_make_it_a_saved_result(cli, file):
    assert cli("report", file("nodes: 2\n" + logs.table()), "-o", "json").json["peakBusbwGBps"] == 487


@pytest.mark.parametrize("form", ["json", "yaml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_result_opens_whole(cli, file, form, encoding):
    saved = cli("analyze", file(logs.table()), "-o", form).out
    assert cli("report", file(saved.replace("\n", "\r\n").encode(encoding), "saved"), "-o", form).out == saved


@pytest.mark.parametrize(
    ("second", "flags", "code", "words"),
    [
        (logs.table(470), (), 0, "-3.5%"),
        (logs.table(470), ("--max-drop-percent", 2), 1, "3.5% slower"),
        (
            logs.header() + logs.rows(487).rpartition(f"{1 << 32:12}")[0] + logs.row(1 << 32, 300) + logs.FOOTER,
            (),
            1,
            "4 GiB",
        ),
        (logs.table(487) + logs.table(100), (), 1, "slower"),
        (logs.table(487, sizes=logs.SIZES[:4]), (), 3, "1 KiB to 64 KiB"),
        (logs.table(487, 4), (), 3, "nodes is 2 and 4"),
        (logs.table(487, collective="all_gather"), (), 3, "all_reduce and all_gather"),
        (logs.table(487, gpu="NVIDIA H200"), (), 3, "NVIDIA H200"),
        (logs.header() + logs.rows(487), (), 3, "Incomplete"),
    ],
    ids=lambda value: value if len(str(value)) < 30 and isinstance(value, str) else "",
)
def test_compare_exits_with_what_it_finds(cli, file, second, flags, code, words):
    ran = cli("compare", file(logs.table(487), "a"), file(second, "b"), *flags)
    assert (ran.code, words in ran.out) == (code, True)


@pytest.mark.parametrize(
    ("second", "reason"),
    [(logs.table(470), "NoDrop"), (logs.table(400), "BandwidthDropped"), (logs.table(487, 4), "NotComparable")],
    ids=["alike", "slower", "unlike"],
)
def test_compare_gives_its_reason(cli, file, second, reason):
    assert cli("compare", file(logs.table(487), "a"), file(second, "b"), "-o", "json").json["reason"] == reason


def test_a_file_that_is_no_result_is_refused(cli, file):
    ran = cli("report", file("apiVersion: v1\nkind: Pod\n"))
    assert (ran.code, "no result" in ran.err) == (2, True)
