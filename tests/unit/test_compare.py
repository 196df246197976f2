"""The upgrade gate, and reports of several results."""

from xml.etree import ElementTree

import pytest

from tests import logs

SIZES = [1 << power for power in range(3, 35)]


def table(slow=(), factor=0.714, host="host", version="2.26.2"):
    rows = "".join(logs.row(size, 480 * size / (size + 2e7) * (factor if size in slow else 1)) for size in SIZES)
    return logs.info(f"NCCL version {version}+cuda12") + logs.header().replace("host", host) + rows + logs.FOOTER


@pytest.fixture
def compare(cli, file):
    return lambda a, b, *flags: cli("compare", file(a, "a"), file(b, "b"), *flags)


def test_a_fall_at_one_size_fails(compare):
    ran = compare(table(), table([256 << 20]), "-o", "json")
    assert (ran.code, ran.json["message"]) == (
        1,
        "all_reduce at 256 MiB is 28.6% slower, and 16% is allowed at that size.",
    )


def test_each_data_type_is_compared(compare):
    half = table(SIZES[10:24], 0.5).replace("float", " half")
    ran = compare(table() + table().replace("float", " half"), table() + half)
    assert (ran.code, "all_reduce half" in ran.out) == (1, True)


def test_one_small_size_is_mentioned_and_passes(compare):
    ran = compare(table(), table([4096], 0.8))
    assert (ran.code, "at 4 KiB is 20% slower, which may be chance" in ran.out) == (0, True)


def test_a_rise_in_latency_fails_where_its_band_hides_it(compare):
    ran = compare(table(), table(SIZES[:5], 0.82), "-o", "json")
    assert (ran.code, ran.json["message"].startswith("The latency of all_reduce went from 78")) == (1, True)


def test_a_size_that_only_the_first_measured_is_not_passed_over(compare):
    last = logs.row(SIZES[-1], 480 * SIZES[-1] / (SIZES[-1] + 2e7))
    assert "Only the first has 16 GiB." in compare(table(), table().replace(last, "")).out
    empty = "17179869184 4294967296 float sum -1 0.00 inf inf 0 0.00 inf inf 0\n"
    assert compare(table(), table().replace(last, empty)).code == 3


def test_it_says_what_changed(compare):
    algorithm = logs.info("NCCL_ALGO set by environment to Ring")
    found = compare(table(), algorithm + table(host="new", version="2.27.7"), "-o", "json").json
    assert found["changes"] == [
        {"name": "hosts", "before": "host-0, host-1", "after": "new-0, new-1"},
        {"name": "ncclVersion", "before": "2.26.2", "after": "2.27.7"},
        {"name": "NCCL_ALGO", "after": "Ring"},
    ]
    assert found["message"].endswith("What changed: hosts, ncclVersion, NCCL_ALGO.")


def test_each_format_has_the_verdict_and_keeps_text_as_text(compare):
    a, b = table(), table([256 << 20], host="<b>")
    junit = ElementTree.fromstring(compare(a, b, "-o", "junit").out)
    assert [case.get("name") for case in junit.iter("testcase") if case.find("failure") is not None] == [
        "outcome",
        "all_reduce at 256 MiB",
    ]
    assert r"| hosts | host-0, host-1 | \<b\>-0, \<b\>-1 |" in compare(a, b, "-o", "markdown").out
    page = compare(a, b, "-o", "html").out
    assert (page.count("<svg"), ">A: " in page, ">B: " in page, "<b>-0" in page) == (2, True, True, False)


def scan(median=360, latency=30, bad=(), phase=None, group="p5"):
    nodes = [
        {"name": name, "outcome": "bad" if name in bad else "good", "group": group, "busbwGBps": median}
        for name in "abcd"
    ]
    return {
        "phase": phase or ("Failed" if bad else "Passed"),
        "reason": "BadNodes" if bad else "Completed",
        "counts": {"total": 4, "good": 4 - len(bad), "bad": len(bad)},
        "groups": [{"name": group, "nodes": 4, "medianBusbwGBps": median, "latencyUs": latency}],
        "nodes": nodes,
        "badNodes": [node for node in nodes if node["name"] in bad],
    }


@pytest.mark.parametrize(
    ("after", "code", "words"),
    [
        (scan(350, bad="a"), 0, "no node has gone bad"),
        (scan(320), 1, "The median of p5 went from 360 to 320 GB/s"),
        (scan(latency=300), 1, "from 30 to 300 us"),
        (scan(bad="ab"), 1, "Bad only in the second: b."),
        (scan(phase="Error"), 3, "no sound measurement"),
        (scan() | {"counts": {"total": 2, "good": 2}}, 3, "the second only 2"),
        (scan(group="p4d"), 3, "did not measure p5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("form", ["table", "html"])
def test_two_scans(compare, after, code, words, form):
    ran = compare(scan(bad="a"), after, "-o", form)
    assert (ran.code, words in ran.out) == (code, True)


def test_a_scan_and_a_benchmark_are_refused(compare):
    assert compare(scan(), table()).code == 2


def test_several_sizes_of_cluster_give_a_scaling_curve(cli, file):
    names = [file(logs.table(peak, nodes), f"{nodes}.log") for nodes, peak in ((8, 360), (2, 480), (4, 384))]
    rows = [line.split()[:4] for line in cli("report", *names).out.splitlines()[-3:]]
    assert rows == [
        ["all_reduce", "2", "480", "100"],
        ["all_reduce", "4", "384", "80"],
        ["all_reduce", "8", "360", "75"],
    ]
    assert cli("report", *names, "-o", "html").out.count("<svg") == 4
    assert "Scaling" not in cli("report", names[0], names[0], "-o", "markdown").out


def test_junit_carries_the_figures(cli, file):
    junit = ElementTree.fromstring(cli("analyze", file(logs.table(487)), "--machine", "p5.48xlarge", "-o", "junit").out)
    figures = {each.get("name"): each.get("value") for each in junit.iter("property")}
    assert {"peakBusbwGBps": "487", "expectedBusbwGBps": "481.5", "percentOfExpected": "101"}.items() <= figures.items()


def test_wrong_values_in_a_table_that_is_not_the_slowest_are_no_pass(compare):
    wrong = logs.header() + "".join(logs.row(size, 490, wrong=5) for size in SIZES) + logs.FOOTER
    ran = compare(table(), table() + wrong, "-o", "json")
    assert (ran.code, ran.json["reason"]) == (1, "DataCorruption")
