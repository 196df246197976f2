"""`analyze --fleet`, and plain `analyze` on many logs."""

import gzip
from itertools import combinations

import pytest

from tests import logs


@pytest.fixture
def run(tmp_path):
    """Writes a log for each set of hosts into one folder."""

    def write(teams, slow=(), suffix=".out"):
        for team in teams:
            text = logs.table(240 if set(team) & set(slow) else 480, nodes=len(team))
            for index, host in enumerate(team):
                text = text.replace(f"host-{index} ", f"gpu-{host} ")
            path = tmp_path / f"slurm-{len(list(tmp_path.iterdir()))}{suffix}"
            path.write_bytes(gzip.compress(text.encode()) if suffix.endswith(".gz") else text.encode())
        return tmp_path

    return write


def bad(ran):
    return [node["name"] for node in ran.json.get("badNodes", ())]


@pytest.mark.parametrize(
    ("teams", "slow"),
    [
        (list(combinations(range(6), 2)), [4]),
        (list(combinations(range(6), 2)), [1, 2, 4]),
        (list(combinations(range(4), 2)), [0]),
        ([(at, (at + 1) % 12) for at in range(12)], [3]),
        ([range(at, at + 4) for at in (0, 4, 8, 12)] + [range(at, 16, 4) for at in range(4)], [6]),
        (list(combinations(range(4), 2)), []),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--machine", "p5.48xlarge"]])
def test_the_bad_hosts_are_named(cli, run, teams, slow, flags):
    ran = cli("analyze", "--fleet", run(teams, slow), "-o", "json", *flags)
    assert (ran.code, bad(ran)) == (1 if slow else 0, [f"gpu-{host}" for host in slow])


def test_running_the_pairs_that_it_prints_decides(cli, run):
    folder = run([(0, 1), (2, 3), (4, 5), (6, 7)], [2])
    first = cli("analyze", "--fleet", folder, "-o", "json")
    assert (first.code, bad(first), "run these next" in cli("analyze", "--fleet", folder).out) == (1, [], True)
    run([[int(host[4:]) for host in pair] for pair in first.json["nextPairs"]], [2])
    second = cli("analyze", "--fleet", folder, "-o", "json")
    assert (bad(second), second.json["counts"]["good"], "nextPairs" in second.json) == (["gpu-2"], 7, False)


def test_unreadable_files_are_listed_and_the_rest_is_judged(cli, run, file):
    folder = run(combinations(range(5), 2), [4], ".log.gz")
    file("", "empty.out"), file(b"\x1f\x8b\x08cut", "cut.gz"), file(logs.rows(), "bare.txt")
    ran = cli("analyze", "--fleet", folder, "-o", "json")
    note = ran.json["findings"][-1]
    assert (ran.code, bad(ran), note["code"]) == (1, ["gpu-4"], "LogsLeftOut")
    assert all(name in note["evidence"] for name in ("empty.out", "cut.gz", "bare.txt"))


@pytest.mark.parametrize("form", ["table", "csv", "markdown", "junit", "html"])
def test_it_has_the_reports_of_a_scan(cli, run, form):
    assert "gpu-4" in cli("analyze", "--fleet", run(combinations(range(5), 2), [4]), "-o", form).out


def test_its_result_can_be_saved_and_reported(cli, run, file):
    saved = cli("analyze", "--fleet", run(combinations(range(5), 2), [4]), "-o", "json").out
    assert "1 node is bad: gpu-4" in cli("report", file(saved, "saved.json")).out


def test_many_logs_start_with_one_line_each(cli, run):
    lines = cli("analyze", run([(0, 1), (2, 3)])).out.splitlines()
    assert [line.split()[-2:] for line in lines[2:4]] == [["gpu-0,", "gpu-1"], ["gpu-2,", "gpu-3"]]


def test_a_failed_run_that_names_no_pair_keeps_the_fleet_from_passing(cli, run, file):
    folder = run(combinations(range(4), 2))
    file(logs.header(1) + logs.row(1024, 10, 8, wrong=3) + logs.FOOTER.replace("0 OK", "3 FAILED"), "alone.out")
    ran = cli("analyze", "--fleet", folder, "-o", "json")
    assert (ran.code, "alone.out (DataCorruption)" in ran.json["message"]) == (1, True)


def test_runs_of_the_whole_fleet_vouch_for_nobody(cli, run):
    ran = cli(
        "analyze", "--fleet", run([*((at, (at + 1) % 8) for at in range(8)), range(8), range(8)], [4]), "-o", "json"
    )
    assert bad(ran) == ["gpu-4"]


def test_a_run_that_slurm_preempted_counts_against_nobody(cli, run, file):
    folder = run(combinations(range(1, 5), 2))
    for partner in (1, 2, 3):
        text = logs.header().replace("host-0 ", "gpu-0 ").replace("host-1 ", f"gpu-{partner} ")
        file(
            text + "slurmstepd: error: *** JOB 7 ON gpu-0 CANCELLED AT 2030-01-01T00:00:00 DUE TO PREEMPTION ***\n",
            f"p{partner}",
        )
    assert cli("analyze", "--fleet", folder, "-o", "json").json["nodes"][0]["outcome"] == "untested"
