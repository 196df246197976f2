"""Logs with more in them than one clean run."""

import itertools
import json

import pytest

from tests import logs
from tests.logs import codes, info, result, warn

GOOD, ROWS = logs.table(), logs.rows()
ONE_NODE = logs.table(nodes=1)
SECRET = json.dumps(
    {"version": 1, "start_time": "x", "args": ["all_reduce_perf"], "env": ["KEY=hunter2"], "results": []}
)
OFI_FAILED = warn("NET/OFI aws-ofi-nccl initialization failed")
SOCKETS = info("Using network Socket")


def labelled(text, label):
    return "".join(label + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (labelled(ONE_NODE, "0: ") + labelled(ONE_NODE, "1: "), "MpiNotBuilt"),
        (labelled(ONE_NODE, "[1,0]<stdout>:") + labelled(ONE_NODE, "[1,1]<stdout>:"), "MpiNotBuilt"),
        (logs.COLUMNS + "".join(line * 2 for line in ROWS.splitlines(keepends=True)) + logs.FOOTER, "MpiNotBuilt"),
        (
            ROWS + "mpirun noticed that process rank 3 on node a exited on signal 8 (Floating point).\n",
            "UnknownFailure",
        ),
        (GOOD + "srun: error: b: task 9: Exited with exit code 3\n", "UnknownFailure"),
        (logs.header() + ROWS + "b: Test CUDA failure common.cu:1 'launch failure'\n" + logs.FOOTER, "UnknownFailure"),
        ("gather_perf: invalid option -- 'J'\n" + GOOD, "UnknownFlag"),
        (info("NET/OFI Running on p5.48xlarge platform") + SOCKETS + GOOD, "TcpFallback"),
        (info("Channel 00 : 0 -> 8 via NET/IB/0", "Channel 00 : 8 -> 0 via NET/Socket/0") + GOOD, "TcpFallback"),
        (logs.header() + OFI_FAILED + warn("NET/IB : Got completion with error 12, opcode 0"), "IbRetryExceeded"),
        (
            "ssh: Could not resolve hostname b\n" + logs.header() + warn("Cuda failure \u2018out of memory\u2019"),
            "GpuOutOfMemory",
        ),
        ("bash: all_reduce_perf: command not found\n", "ExecutableMissing"),
        ("$ mpirun -np 16 all_reduce_perf -b 8\n" + GOOD, "Completed"),
        (logs.launched("mpirun says hello\n" + GOOD), "Completed"),
        (info("NCCL version 2.21.5+cuda12.4") + GOOD + info("NCCL version 2.27.7+cuda12.4") + GOOD, "Completed"),
        ("NCCL version 2.18.3 was slower:\n" + info("NCCL version 2.21.5+cuda12.4") + GOOD, "Completed"),
        (info("NCCL_NET set by environment to Socket") + OFI_FAILED + SOCKETS + GOOD, "Completed"),
        (info("NET/Plugin: Could not find: libnccl-net-none.so") + SOCKETS + GOOD, "Completed"),
        (warn("Failed to open libibverbs.so[.1]") + ROWS, "Completed"),
        ("lscpu: unrecognized option '--x'\n" + GOOD, "Completed"),
    ],
    ids=lambda value: value if len(value) < 30 else "log",
)
def test_the_outcome(cli, file, log, reason):
    assert cli("analyze", file(log), "-o", "json").json["reason"] == reason


def test_a_crash_above_a_table_is_a_warning():
    assert codes(result("srun: error: a: task 0: Segmentation fault\n" + GOOD), "warning") == ["EarlierFailure"]


@pytest.mark.parametrize("prefix", ["", "0: ", "2026-08-06T14:10:20Z ", "[1,0]<stdout>:", "unknown prefix "])
def test_jsons_environment_is_never_shown(prefix):
    assert "hunter2" not in result(prefix + SECRET + "\nsrun: done\n").model_dump_json()


def test_text_around_json_is_read():
    assert result(SECRET + "\n" + warn("uncorrectable ECC error")).findings[0].code == "GpuHardwareFault"


def test_a_message_of_ucx_does_not_cost_a_row():
    glued = logs.header() + ROWS.rstrip() + "[1700000000.123] [host-0:100  :0] UCX WARN unused env\n\n" + logs.FOOTER
    assert len(result(glued).runs[0].rows) == len(logs.SIZES)


def test_one_bad_file_does_not_hide_the_others(cli, file):
    ran = cli("analyze", file(GOOD, "good"), file("", "empty"))
    assert (ran.code, "Passed" in ran.out, "empty: " in ran.err) == (2, True, True)


def test_a_footer_that_is_quoted_again_is_no_second_job():
    quoted = logs.result(GOOD + "So:\n" + logs.FOOTER.replace("120.5", "120"))
    assert (quoted.phase, quoted.runs[0].avg_busbw_gbps) == ("Passed", 120.5)


@pytest.mark.parametrize("late", [0, 1, 7, 20])
@pytest.mark.parametrize("start", ["header", "devices", "debug lines"])
def test_two_interleaved_jobs_that_both_have_rank_0_are_not_one_run(start, late):
    def job(host):
        lines = logs.table(nodes=1).replace("host-0", host).splitlines(keepends=True)
        if start == "header":
            return lines
        if start == "devices":
            return lines[4:]
        return [logs.info("comm 0x5 rank 0 nranks 8 cudaDev 0 - Init COMPLETE", host=host), *lines[12:]]

    late = min(late, len(job("a")) - 8)
    pairs = itertools.zip_longest(job("a"), [""] * late + job("b"), fillvalue="")
    assert logs.result("".join(map("".join, pairs))).reason == "MpiNotBuilt"


def test_too_many_rows_and_yaml_that_explodes_are_refused(cli, file):
    assert "more than 200,000 table rows" in cli("analyze", file(logs.row(1024, 1) * 210_000)).err
    recursive = "kind: NcclBenchmark\nspec: &s {a: *s, b: *s}\n"
    nested = "a0: &a0 [x]\n" + "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(12))
    for text, words in ((recursive, "inside what it stands for"), (nested, "aliases"), ("[" * 100_000, "depth")):
        ran = cli("render", "-f", file(text))
        assert (ran.code, words in ran.err) == (2, True)
    shared = (
        "kind: NcclBenchmark\nmetadata: {name: a, labels: &l {a: b}, annotations: *l}\nspec: {machine: p5.48xlarge}"
    )
    assert cli("render", "-f", file(shared)).code == 0
