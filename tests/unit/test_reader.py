import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ncclbench.api.collectives import COLLECTIVES
from ncclbench.api.errors import InputError
from ncclbench.logs import reader, segments
from tests import logs
from tests.logs import info, result

PREFIXES = [
    "[1,0]<stdout>:",
    "[prterun-w-7@1,0]<stdout>: ",
    " 0: ",
    "[pod/a-launcher/main] ",
    "2026-01-05T10:00:00.123456789Z ",
    "[0] ",
]
NOISE = [info("AllReduce: opCount 1f count 256 datatype 7"), "\n", "Warning: Permanently added 'w' to known hosts.\n"]
tables = st.builds(
    logs.table,
    peak=st.floats(1, 900),
    nodes=st.integers(1, 3),
    gpus=st.sampled_from([2, 8]),
    collective=st.sampled_from(COLLECTIVES),
)


@given(
    tables, st.lists(st.sampled_from(PREFIXES), max_size=3, unique_by=lambda text: "<std" in text or text), st.randoms()
)
def test_any_table_reads_the_same_behind_prefixes_and_among_other_lines(table, prefixes, chance):
    lines = []
    for line in table.splitlines(keepends=True):
        if not line.startswith("#") and chance.random() < 0.3:
            cut = chance.choice([match.end() for match in re.finditer(r"\S+", line)][4:-1])
            lines += [line[:cut] + NOISE[0], line[cut:]]
        else:
            lines += [*chance.sample(NOISE, chance.randint(0, 2)), line]
    assert result("".join("".join(prefixes) + line for line in lines)).runs == result(table).runs


@given(
    st.lists(
        st.one_of(st.sampled_from([*logs.launched(logs.table(gpus=1)).splitlines(), *PREFIXES]), st.text(max_size=30))
    ),
    st.randoms(),
)
def test_no_input_crashes_the_reader(pieces, chance):
    log = "".join(
        piece[: chance.choice([None, None, chance.randint(0, 120)])] + chance.choice("\n\n ") for piece in pieces
    )
    judged = result(log.encode(errors="replace"))
    assert json.loads(json.dumps(judged.dump(), allow_nan=False))["phase"] in ("Passed", "Failed", "Error")
    assert judged.phase != "Passed" or judged.runs[0].rows


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.encode("utf-16"),
        lambda text: re.sub(" +", "\t", text),
        lambda text: text.replace("#  ", "").replace("# ", ""),
        lambda text: f"Tuesday's run, rack 4\n\n```\n{text}```\n",
        lambda text: "".join(f"\x1b[32m{line}\x1b[0m\n" for line in text.splitlines()),
    ],
)
def test_a_table_as_people_paste_it(pasted):
    assert result(pasted(logs.table())).runs == result(logs.table()).runs


@pytest.mark.parametrize(
    ("row", "time", "busbw", "wrong"),
    [
        ("  1048576  262144  float  sum  0.105  9.99  17.48  2e-07  0.104  10.08  17.64  2e-07", 105, 17.48, None),
        ("  1048576  262144  float  sum  105.0  9.99  17.48  2e-07  104.0  10.08  17.64  2e-07", 105, 17.48, None),
        ("  1048576  262144  float  sum  -1  1.1e+06  9.99  17.48  0  104.0  10.08  17.64  0", 1.1e6, 17.48, 0),
        ("  1048576  262144  float  sum  -1  105.0  9.99  17.48  N/A  104.0  10.08  17.64  N/A", 105, 17.48, None),
    ],
)
def test_each_layout(row, time, busbw, wrong):
    half = result(row).runs[0].rows[0].out_of_place
    assert (half.time_us, half.busbw_gbps, half.wrong) == (time, busbw, wrong)


def test_a_partial_row_is_never_guessed_at():
    assert len(result(logs.header() + logs.rows()[:-30]).runs[0].rows) == len(logs.SIZES) - 1


@pytest.mark.parametrize(
    ("collective", "ranks", "found"),
    [
        ("all_reduce", 16, ("all_reduce", 16)),
        ("all_reduce", 4096, ("all_reduce", None)),
        ("all_gather", 32, ("all_gather", 32)),
        ("alltoall", 8, ("alltoall", 8)),
        ("broadcast", 8, ("broadcast", None)),
        ("scatter", 8, (None, 8)),
    ],
)
def test_bare_rows_say_only_what_their_figures_decide(collective, ranks, found):
    (run,) = result(logs.rows(300, ranks, collective, logs.SIZES[4:])).runs
    assert (run.collective, run.ranks) == found


def test_facts():
    said = info(
        "cudaDriverVersion 12080",
        "NCCL version 2.27.7+cuda12.9",
        "NET/OFI Initializing aws-ofi-nccl 1.16.3",
        "NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)",
        "Using network Libfabric",
        "NCCL_BUFFSIZE set by environment to 8388608.",
        "Channel 00/0 : 8[0] -> 0[0] [receive] via NET/Libfabric/0/GDRDMA",
        "16 coll channels, 16 collnet channels, 16 nvls channels, 32 p2p channels",
        "TUNER/Plugin: Using nccl_ofi_tuner (v3)",
    )
    assert result(said + logs.table()).environment.dump() == {
        "ncclVersion": "2.27.7",
        "cudaDriverVersion": "12.8",
        "gpu": "NVIDIA H100 80GB HBM3",
        "network": "Libfabric",
        "provider": "efa",
        "plugin": "aws-ofi-nccl",
        "pluginVersion": "1.16.3",
        "nics": 32,
        "gpuDirect": True,
        "tuner": "nccl_ofi_tuner",
        "nvls": True,
        "settings": {"NCCL_BUFFSIZE": "8388608"},
    }


def test_json_output_is_read_and_its_env_is_not_shown(cli, file):
    half = {"time": 105.0, "alg_bw": 9.99, "bus_bw": 9.99, "nwrong": 0}
    row = {"size": 1048576, "count": 262144, "type": "float", "redop": "sum", "root": "-1"}
    report = {
        "version": 1,
        "args": ["./all_reduce_perf"],
        "env": ["TOKEN=hunter2"],
        "results": [row | {"out_of_place": half, "in_place": half}],
        "out_of_bounds": {"count": 0, "okay": "true"},
    }
    whole, cut = cli("analyze", file(report), "-o", "json"), cli("analyze", file(json.dumps(report)[:-60]))
    assert (whole.code, whole.json["peakBusbwGBps"], cut.code) == (0, 9.99, 2)
    assert "hunter2" not in whole.out + cut.out + cut.err


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 50, b"Dear all,\nthe build failed.\n"], ids=len)
def test_what_is_no_log_gets_one_sentence(cli, file, content):
    ran = cli("analyze", file(content))
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="longer than"):
        reader.read_bytes(b"x" * 3 * reader.MAX_LINE_CHARACTERS)
    monkeypatch.setattr(segments, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="rows"):
        result(logs.table())


def test_text_from_a_log_stays_text(cli, file):
    ran = cli("analyze", file(logs.header() + logs.warn("[bold red]x[/nothing] :smile: \x1b]0;title\x07\x1b[2J")))
    assert "[bold red]x[/nothing] :smile:" in ran.out
    assert "\x1b" not in ran.out


def test_several_files_exit_with_the_worst_outcome(cli, file):
    good, bad = file(logs.table(), "good"), file(logs.table().replace("0 OK", "1 FAILED"), "bad")
    ran = cli("analyze", good, bad, "-o", "json")
    assert (ran.code, [each["phase"] for each in ran.json]) == (1, ["Passed", "Failed"])
    assert "█" in cli("analyze", good).out
