import random
import re
import subprocess

import pytest

from ncclbench.logs import markers
from ncclbench.report import env_snippets, tuner_file
from ncclbench.verdict import context, winners
from ncclbench.verdict.statistics import chance_above
from testbed.simulated_sweeps import sweep_winners
from tests import logs
from tests.logs import codes, info
from tests.specs import SETTINGS, plan

P5 = {"machine": "p5.48xlarge", "sizes": {"min": "1K", "factor": 4}}
PLUGIN = info("NET/OFI Initializing aws-ofi-nccl 1.19.0")


def swept(sweep, tables, end="Completed", stop_after=None):
    made = plan(**P5, sweep=sweep)
    log = logs.launched(*[""] * len(made.runs)).partition("#ncclbench run")[0]
    for index, run in enumerate(made.runs[:stop_after]):
        name = run.variant.name if run.variant else "baseline"
        text, status = tables.get(name, (PLUGIN + logs.table(480 + index % 3), 0))
        log += f"#ncclbench run {markers.pairs(index=index, variant=name)}\n{text}#ncclbench exit status={status}\n"
    log += f"#ncclbench end reason={end}\n"
    return logs.result(log, context.of_spec(made.spec, SETTINGS.catalogue)), log


def names(**spec):
    return [run.variant.name if run.variant else "" for run in plan(**P5 | spec).runs]


def test_the_baseline_runs_first_and_between_the_variants():
    assert names(sweep={"env": {"B": [1, 2], "A": ["x y"]}, "variants": [{"name": "mine"}]}) == (
        ["", "A=x y,B=1", "", "A=x y,B=2", "", "mine", ""]
    )


def test_what_nccl_lacks_is_skipped():
    assert len(set(names(sweep={"preset": "flagcx"}, nodes=1)) - {""}) == 48
    # On two nodes NCCL does not read the chunk size of NVLink, so half of the points are the same as others.
    assert len(set(names(sweep={"preset": "flagcx"})) - {""}) == 24
    assert "NCCL_ALGO=PAT" in names(sweep={"env": {"NCCL_ALGO": ["Ring", "PAT"]}}, collectives=["all_gather"])
    assert len(set(names(sweep={"preset": "algorithms"})) - {""}) == 7
    assert len(set(names(sweep={"preset": "algorithms"}, collectives=["all_gather"])) - {""}) == 3
    assert not any("NVLS" in name for name in names(sweep={"preset": "algorithms"}, machine="p4d.24xlarge"))
    skipped = {each.variant: each.reason for each in swept({"preset": "algorithms"}, {})[0].sweep.skipped}
    assert skipped["NCCL_ALGO=NVLSTree,NCCL_PROTO=LL"] == "nvlstree has only the Simple protocol"


def test_each_range_has_its_winner_and_faults_cost_only_their_variant(cli, file):
    def faster(sizes):
        usual = logs.rows(481).splitlines(keepends=True)
        quick = logs.rows(481 * 1.3).splitlines(keepends=True)
        return logs.header() + "".join((quick if at in sizes else usual)[at] for at in range(13)) + logs.FOOTER, 0

    wrong = logs.header() + "".join(logs.row(size, 900, wrong=1) for size in logs.SIZES) + logs.FOOTER
    tables = {
        "NCCL_NTHREADS=1": faster(range(6)),
        "NCCL_NTHREADS=2": faster(range(11, 13)),
        "NCCL_NTHREADS=3": (wrong, 7),
        "NCCL_NTHREADS=4": (logs.header(), "124 overran=20"),
        "NCCL_NTHREADS=5": (logs.table(30), 0),
    }
    result, log = swept({"env": {"NCCL_NTHREADS": [1, 2, 3, 4, 5]}}, tables)
    assert (result.phase, codes(result, "warning")) == ("Passed", ["DataCorruption", "Timeout"])
    assert [(each.max_bytes, each.winner) for each in result.sweep.ranges] == [
        (1 << 20, "NCCL_NTHREADS=1"),
        (1 << 30, None),
        (1 << 34, "NCCL_NTHREADS=2"),
    ]
    assert result.sweep.ranges[0].gain_percent == pytest.approx(30, abs=0.5)
    assert "no difference" in result.sweep.ranges[1].message
    assert all(run.environment for run in result.runs)
    assert "\nexport NCCL_NTHREADS=2\n" in cli("analyze", file(log)).out
    assert cli("analyze", file(log), "-o", "conf").out.endswith("\nNCCL_NTHREADS=2\n")


def test_the_baseline_decides_and_a_sweep_that_is_cut_off_does_not_pass():
    sweep = {"env": {"A": [1, 2, 3]}}
    assert swept(sweep, {"baseline": (logs.table(200), 0)})[0].reason == "LowBandwidth"
    for last in ({}, {"A=1": (logs.header(), 1)}):
        assert swept(sweep, last, end="Timeout", stop_after=2)[0].reason == "Timeout"


def test_a_slower_variant_is_called_slower():
    result, _ = swept({"env": {"A": [1]}}, {"A=1": (logs.table(240), 0)})
    assert ("A=1, is 50" in result.message, result.sweep.winners) == (True, None)


def test_wrong_values_in_one_collective_bar_a_variant_from_all():
    def run(collective, variant, peak, wrong=0):
        measured = logs.result(logs.table(peak, collective=collective)).runs[0]
        return measured.model_copy(update={"variant": variant, "wrong": wrong})

    runs = [run("all_gather", *each) for each in (("baseline", 300), ("baseline", 301), ("a", 400), ("b", 350))]
    assert {each.winner for each in winners.ranges([*runs, run("all_reduce", "a", 400, wrong=1)])} == {"b"}


def test_a_library_path_that_changes_nothing_warns():
    sweep = {"variants": [{"name": name, "libraryPath": [f"/{name}"]} for name in ("same", "other")]}
    result, _ = swept(sweep, {"other": (PLUGIN.replace("1.19.0", "git-abc") + logs.table(481), 0)})
    assert [(each.code, each.message[:13]) for each in result.findings if each.severity == "warning"] == [
        ("SamePlugin", "Variant same:")
    ]


def test_pasted_settings_stay_text():
    env = {"A": "a 'b' $(id) $A", "LIST": "/x y:$LIST"}
    lines = "\n".join(["LIST=/old", *env_snippets.as_env(env), 'printf "%s|%s" "$A" "$LIST"'])
    assert subprocess.run(["sh", "-c", lines], capture_output=True, text=True).stdout == "a 'b' $(id) $A|/x y:/old"


@pytest.mark.parametrize(
    ("t", "degrees", "chance"), [(6.314, 1, 0.05), (4.303, 2, 0.025), (5.893, 5, 0.001), (2.457, 30, 0.01)]
)
def test_the_t_distribution_matches_its_table(t, degrees, chance):
    assert chance_above(t, degrees) == pytest.approx(chance, rel=0.002)


@pytest.mark.parametrize(("noise", "gain"), [(0.005, 0), (0.02, 0), (0.05, 0), (0.02, 0.15), (0.005, 0.04)])
def test_noise_wins_rarely_and_a_gain_is_found(noise, gain):
    chance = random.Random(1)
    assert sum(sweep_winners(chance, noise, gain) == {"v0" if gain else ""} for _ in range(40)) >= 38


def test_a_variant_that_fell_back_to_sockets_cannot_win():
    sockets = info("Using network Socket") + logs.table(900)
    judged, _ = swept({"env": {"A": [1]}}, {"A=1": (sockets, 0)})
    assert [run.reason for run in judged.runs if run.is_variant] == ["TcpFallback"]
    assert [each.winner for each in judged.sweep.ranges or () if each.winner] == []


def test_a_slow_variant_is_named_beside_one_that_makes_no_difference():
    result, _ = swept({"env": {"A": [1, 2]}}, {"A=2": (logs.table(96.2), 0)})
    assert [(each.variant, round(each.loss_percent)) for each in result.sweep.slower] == [("A=2", 80)]
    assert ("A=2 by up to 80" in result.message, "no difference" in result.message) == (True, False)


def scaled(small, large):
    """The baseline's table, so many times as fast up to 1 MiB and above."""
    rows = (
        logs.row(size, 481 * size / (size + 2e7 * (1 - size / logs.SIZES[-1])) * (small if size <= 1 << 20 else large))
        for size in logs.SIZES
    )
    return logs.header() + "".join(rows) + logs.FOOTER, 0


GRID = {"env": {"NCCL_ALGO": ["Ring", "Tree"], "NCCL_PROTO": ["LL", "Simple"]}}
CROSSING = {"NCCL_ALGO=Ring,NCCL_PROTO=LL": scaled(1.5, 0.4), "NCCL_ALGO=Tree,NCCL_PROTO=Simple": scaled(0.5, 1.2)}


def test_the_export_is_one_block_for_the_measured_collective_with_its_cost(cli, file):
    out = cli("analyze", file(swept(GRID, CROSSING)[1]), "-o", "env").out
    exports = [line for line in out.splitlines() if not line.startswith("#")]
    assert exports == ["export NCCL_ALGO=allreduce:tree", "export NCCL_PROTO=allreduce:simple"]
    assert re.search(r"The cost: .* (50|49\.9|50\.1)% slower in all_reduce from 1 KiB to 1 MiB", out)


@pytest.mark.parametrize(("form", "channels", "others"), [("nccl-tuner", 0, 10), ("rccl-tuner", -1, 0)])
def test_a_tuner_file_has_each_sizes_winner_and_no_gap(cli, file, form, channels, others):
    out = cli("analyze", file(swept(GRID, CROSSING)[1]), "-o", form).out
    rows = [line for line in out.splitlines() if not line.startswith("#")]
    assert rows[:5] == [
        f"allreduce,0,16384,ring,ll,{channels},2,16",
        f"allreduce,16385,1048576,ring,ll,{channels},2,16",
        f"allreduce,1048577,16777216,tree,simple,{channels},2,16",
        f"allreduce,16777217,1073741824,tree,simple,{channels},2,16",
        f"allreduce,1073741825,9223372036854775807,tree,simple,{channels},2,16",
    ]
    assert (len(rows[5:]), max(map(len, out.splitlines())) < 255) == (others, True)


def test_an_export_that_cannot_be_made_says_why(cli, file):
    assert "--preset algorithms" in cli("analyze", file(swept({"env": {"A": [1]}}, {})[1]), "-o", "nccl-tuner").err
    assert "no variant beats" in cli("analyze", file(swept(GRID, {})[1]), "-o", "nccl-tuner").err
    assert "one sweep" in cli("analyze", file(logs.table()), "-o", "env").err


def test_ll128_is_never_exported_with_unchecked_values(cli, file):
    unchecked = re.sub(r"(?m)(?<=\d)\s+0(?=\s+\d+\.|$)", "  N/A", scaled(1.3, 1.3)[0].replace(logs.header(), ""))
    sweep = {"env": {"NCCL_ALGO": ["Ring"], "NCCL_PROTO": ["LL128", "Simple"]}}
    log = file(swept(sweep, {"NCCL_ALGO=Ring,NCCL_PROTO=LL128": (logs.header() + unchecked, 0)})[1])
    assert "export" not in cli("analyze", log, "-o", "env").out
    assert "ll128" not in cli("analyze", log, "-o", "nccl-tuner").out


def test_a_variable_that_nccls_file_cannot_hold_is_mentioned():
    lines = env_snippets.as_conf({"FI_EFA_X": "1", "NCCL_A": "2"})
    assert lines == ["# FI_EFA_X cannot be set in this file; -o env prints it.", "NCCL_A=2"]


@pytest.mark.parametrize(("protocol", "is_advised"), [("^LL128", True), ("Simple", True), ("^LL", False)])
def test_unchecked_values_bar_only_a_winner_that_allows_ll128(protocol, is_advised):
    result, _ = swept({"variants": [{"name": "v", "env": {"NCCL_PROTO": protocol}}]}, {"v": (logs.table(600), 0)})
    for run in result.runs:
        run.wrong = None
    assert bool(env_snippets.advice(result)) == is_advised


def tuner_sweep(lines, gpu="NVIDIA H100 80GB HBM3", **grid):
    sweep = {"env": {"NCCL_ALGO": ["Tree"], "NCCL_PROTO": ["Simple"]} | grid}
    baseline, variant = list(dict.fromkeys(names(sweep=sweep)))
    tables = {baseline or "baseline": 400, variant: 480}
    return swept(sweep, {name: (info(*lines) + logs.table(peak, gpu=gpu), 0) for name, peak in tables.items()})[0]


def test_a_variable_that_nccl_never_read_is_named_and_not_exported():
    read = ["NCCL_ALGO set by environment to Tree", "NCCL_NTHREADS set by environment to 256."]
    result = tuner_sweep(read, NCCL_NTHREADS=[256], NCCL_IB_TIMEOUT=[20], FI_EFA_TX_SIZE=[8])
    assert set(env_snippets.advice(result).env) == {"NCCL_ALGO", "NCCL_PROTO", "NCCL_NTHREADS", "FI_EFA_TX_SIZE"}
    assert [each.code for each in result.findings if "never read NCCL_IB_TIMEOUT" in each.message] == ["SettingNotUsed"]
    # With no debug lines, nothing shows what NCCL read.
    assert "NCCL_IB_TIMEOUT" in env_snippets.advice(tuner_sweep([], NCCL_IB_TIMEOUT=[20])).env


@pytest.mark.parametrize(
    ("line", "gpu", "nodes"),
    [
        ("nNodes 2 localRanks 8 localRank 0 MNNVL 0", "NVIDIA H100", "2"),
        ("nNodes 1 localRanks 16 localRank 0 MNNVL 1", "NVIDIA Graphics Device", "1"),
        ("", "NVIDIA GB200", "-1"),
    ],
)
def test_a_tuner_file_counts_nodes_as_nccl_does(line, gpu, nodes):
    text = tuner_file.text(tuner_sweep([f"comm 0x1 rank 0 nRanks 16 {line}"], gpu), "nccl")
    assert {row.split(",")[6] for row in text.splitlines() if ",tree," in row} == {nodes}


@pytest.mark.parametrize(
    ("dialect", "version", "warns"), [("nccl", "2.27.7", True), ("nccl", "2.30.4", False), ("rccl", "2.27.7", True)]
)
def test_a_tuner_file_names_the_releases_that_can_use_it(dialect, version, warns):
    text = tuner_file.text(tuner_sweep([f"NCCL version {version}+cuda13.0"]), dialect)
    assert ("WARNING" in text, "2.30.3 or later" in text) == (warns, dialect == "nccl")
