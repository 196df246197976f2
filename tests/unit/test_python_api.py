import gzip
import re
import subprocess
import sys

import pytest

import ncclbench
from ncclbench.api import documents
from testbed.shell import REPOSITORY
from tests import logs

PLAN = {"machine": "p5.48xlarge", "sizes": {"min": "1K", "factor": 4}}


def test_the_example_prints_what_its_page_says(tmp_path):
    code, printed = re.findall(r"```\w*\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.S)[:2]
    (tmp_path / "all_reduce.log").write_text(logs.table(487))
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == (printed, "")


@pytest.mark.parametrize(("nodes", "reason"), [(2, "Completed"), (4, "TooFewRanks")])
def test_a_log_is_held_to_its_plan(nodes, reason):
    plan = ncclbench.plan_benchmark(PLAN | {"nodes": nodes})
    assert ncclbench.judge_log(ncclbench.read_log(logs.launched(logs.table())), plan).reason == reason


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ncclbench.plan_benchmark({"noeds": 2}), "did you mean nodes"),
        (lambda: ncclbench.plan_benchmark({"machine": "p5.48large"}), "did you mean p5.48xlarge"),
        (lambda: ncclbench.render_manifests(ncclbench.plan_benchmark(PLAN), "Not A Name"), "name"),
        (lambda: ncclbench.render_manifests(ncclbench.plan_benchmark(PLAN), "a", backend="slurm"), "mpijob, job"),
        (lambda: ncclbench.plan_benchmark(PLAN, {"items": []}), "items"),
        (lambda: ncclbench.read_log("all_reduce.log"), "pathlib.Path"),
        (lambda: ncclbench.judge_log(None, ncclbench.plan_benchmark(PLAN), expect={"maxLatencyUs": 1}), "its own"),
        (lambda: ncclbench.judge_log(ncclbench.read_log(logs.table()), expect={"minBusbw": 1}), "minBusbwGBps"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ncclbench.InputError, match=words):
        call()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_logs_and_manifests_are_decoded_alike(encoding, tmp_path):
    path = tmp_path / "run.log.gz"
    path.write_bytes(gzip.compress(logs.table().replace("host-0", "knöten-0").encode(encoding)))
    assert ncclbench.read_log(path).runs()[0].table.devices[0].host == "knöten-0"
    for text in ("name: knöten-0\r\n", '{"name": "knöten-0"}'):
        assert documents.load_all(text.encode(encoding)) == [{"name": "knöten-0"}]
