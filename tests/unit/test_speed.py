import pytest

from ncclbench.api.expect import Expect
from ncclbench.verdict.context import Context
from tests import logs

P5 = ("--machine", "p5.48xlarge")
RING = logs.info("NCCL_ALGO set by environment to Ring")


@pytest.fixture
def analyze(cli, file):
    return lambda log, *flags: cli("analyze", file(log), "-o", "json", *flags).json


def grade(result):
    codes = [finding["code"] for finding in result.get("findings", ())]
    if result["phase"] != "Passed":
        return result["reason"]
    return "warns" if "BelowExpected" in codes else "passes" if result["bandwidthJudged"] else "unjudged"


@pytest.mark.parametrize(
    ("log", "flags", "expected", "verdict"),
    [
        (logs.table(487), P5, 481.5, "passes"),
        (logs.table(400), P5, 481.5, "warns"),
        (logs.table(300), P5, 481.5, "LowBandwidth"),
        (logs.rows(300), P5, 481.5, "LowBandwidth"),
        (RING + logs.table(360), P5, 368, "passes"),
        (logs.table(360), (*P5, "--env", "NCCL_ALGO=allreduce:^nvlstree,tree"), 368, "passes"),
        (logs.table(360), (*P5, "--env", "NCCL_NVLS_ENABLE=0"), 368, "passes"),
        (logs.table(345, 64), P5, 368, "passes"),
        (logs.table(79, collective="alltoall"), P5, 79.69, "passes"),
        (logs.table(340, collective="all_gather"), P5, 352, "passes"),
        (logs.table(46), (*P5, "--env", "NCCL_TESTS_SPLIT=MOD 8"), 46, "passes"),
        (logs.table(20), (*P5, "--env", "NCCL_TESTS_SPLIT_MASK=0x7"), 46, "LowBandwidth"),
        (logs.table(470), (*P5, "--env", "NCCL_TESTS_SPLIT=DIV 8"), 450, "passes"),
        (logs.table(200, 1), (), 450, "LowBandwidth"),
        (logs.table(880, 4, 4, gpu="NVIDIA GB200"), ("--machine", "gb200-4x"), 900, "passes"),
        (logs.table(800, 36, 4, gpu="NVIDIA GB200"), ("--machine", "gb200-4x"), 765, "passes"),
        (logs.table(190, 4, 4, gpu="NVIDIA GB200"), ("--machine", "gb200-4x", "--nodes-per-domain", 1), 184, "passes"),
        (logs.table(5, 4, 1, gpu="cpu"), ("--network-gbits", 100), 11.5, "LowBandwidth"),
        (logs.info("NET/OFI Running on p5.48xlarge platform") + logs.table(300), (), 481.5, "LowBandwidth"),
        (logs.table(47, 2, 1), (*P5, "--network-gbits", 3200), 46, "passes"),
        # 2,048 ranks at 40 us level off at 30.1 GB, a ninth of which is their latency: 368 x 17.18 / (17.18 + 3.35).
        (logs.table(320, 256), P5, 308, "passes"),
        (logs.table(220, 256), P5, 308, "warns"),
        (logs.table(215, 146), P5, 331.2, "LowBandwidth"),
        (logs.table(130, 256), P5, 308, "LowBandwidth"),
        (logs.table(406, 360, 4, gpu="NVIDIA GB200"), ("--machine", "gb200-4x"), 595.3, "passes"),
        (logs.table(90, 256, sizes=logs.SIZES[:11]), P5, 368, "unjudged"),
        (logs.table(100), (*P5, "--env", "NCCL_MAX_NCHANNELS=2"), None, "unjudged"),
        (logs.table(100), (), None, "unjudged"),
        (logs.table(100, sizes=logs.SIZES[:9]), P5, 481.5, "unjudged"),
        (logs.table(100, 2, 2), P5, None, "unjudged"),
        (logs.table(100, 1, 1), P5, None, "unjudged"),
        (logs.table(100, 1, 1), (*P5, "--min-busbw", 1), None, "LowBandwidth"),
        (logs.table(20, collective="scatter"), P5, None, "unjudged"),
        (logs.table(24, collective="sendrecv"), P5, 42.5, "passes"),
        (logs.table(10, collective="sendrecv"), P5, 42.5, "LowBandwidth"),
        (logs.table(73, 1, 2, "sendrecv", gpu="NVIDIA A100-SXM4-80GB"), ["--gpu-link", "100"], 76, "passes"),
        (logs.table(47, 1, 8, "sendrecv", gpu="AMD Instinct MI300X"), [], 48.64, "passes"),
        (logs.table(465, 1, gpu="NVIDIA H20"), [], 450, "passes"),
        (logs.table(90, 1, gpu="NVIDIA H800"), [], 200, "LowBandwidth"),
        (logs.table(100, gpu="NVIDIA A100-SXM4-80GB"), P5, None, "unjudged"),
        (logs.table(20, 1, gpu="NVIDIA H100 PCIe"), (), None, "unjudged"),
        (logs.table(100), (*P5, "--env", "NCCL_PROTO=LL"), None, "unjudged"),
        (logs.table(300), (*P5, "--min-busbw", 250), 481.5, "passes"),
        (logs.table(487), (*P5, "--min-busbw", 500), 481.5, "LowBandwidth"),
        (logs.table(300), (*P5, "--min-percent", 60), 481.5, "passes"),
        (logs.table(440), (*P5, "--min-percent", 95), 481.5, "LowBandwidth"),
        (logs.table(487), (*P5, "--max-latency", 5), 481.5, "HighLatency"),
        (logs.table(487), (*P5, "--max-latency", 500, "--fail-on-warning"), 481.5, "passes"),
        (logs.table(400), (*P5, "--fail-on-warning"), 481.5, "BelowExpected"),
        (logs.table(400), ("--fail-on-warning",), None, "BandwidthNotJudged"),
    ],
    ids=lambda value: str(value) if len(str(value)) < 80 else "log",
)
def test_the_verdict_knows_the_hardware(analyze, log, flags, expected, verdict):
    result = analyze(log, *flags)
    assert (result["runs"][0].get("expectedBusbwGBps"), grade(result)) == (expected, verdict)
    assert ("not judged" in result["message"]) == (verdict in ("unjudged", "BandwidthNotJudged"))


def test_groups_are_read_from_the_device_list(analyze):
    log = logs.header() + logs.rows(46, ranks=2) + logs.FOOTER
    for rank in range(16):
        log = log.replace(f"Rank {rank:2} Group  0", f"Rank {rank:2} Group {rank % 8:2}")
    assert analyze(log, *P5)["expectedBusbwGBps"] == 46


def test_a_soak_test_is_judged_on_its_worst_cycle(analyze):
    assert grade(analyze(logs.header() + logs.rows(487) + logs.rows(250) + logs.FOOTER, *P5)) == "LowBandwidth"


def test_two_nodes_may_hide_the_network_unless_they_form_a_ring(analyze):
    assert [finding["code"] for finding in analyze(logs.table(487), *P5)["findings"]] == ["NetworkMayBeHidden"]
    assert "findings" not in analyze(RING + logs.table(360), *P5)


def test_a_collectives_own_limit_replaces_the_general_one():
    expect = Expect.model_validate({"minBusbwGBps": 400, "collectives": [{"name": "alltoall", "minBusbwGBps": 70}]})
    log = logs.table(487) + logs.table(79, collective="alltoall") + logs.table(340, collective="all_gather")
    assert [run.phase for run in logs.result(log, Context(expect=expect)).runs] == ["Passed", "Passed", "Failed"]


EMPTY_ROW = "  34359738368  8589934592  float  sum  -1  0.00  inf  inf  0  0.00  inf  inf  0\n"


@pytest.mark.parametrize(
    ("log", "flags", "code"),
    [
        (logs.table(340, collective="all_gather"), ("--network-gbits", 400), "AboveExpected"),
        (logs.table(100), (*P5, "--min-percent", 0.9), "FloorTooLow"),
        (logs.header() + logs.rows() + EMPTY_ROW + logs.FOOTER, (), "EmptyRows"),
        (logs.COLUMNS + logs.rows(), (), "BareRows"),
    ],
    ids=lambda value: value if len(value) < 20 and isinstance(value, str) else "",
)
def test_what_cannot_be_right_gets_a_warning(analyze, log, flags, code):
    result = analyze(log, *flags)
    assert (result["phase"], f"with warning {code}" in result["message"]) == ("Passed", True)


def test_a_rate_for_part_of_a_node_says_how_it_was_taken(analyze):
    said = analyze(logs.table(47, 2, 1), *P5, "--network-gbits", 3200)["runs"][0]["expectation"]
    assert "3200 Gbit/s was taken as the whole node's, and the run's 1 of 8 GPUs" in said


def test_the_advised_size_fits_a_gpu(analyze):
    assert "to 8 GiB or more" in analyze(logs.table(90, 1024, sizes=logs.SIZES[:11]), *P5)["findings"][0]["remedy"]


def test_the_users_collective_beats_a_guess_and_not_the_logs_own_word(analyze):
    bare = logs.rows(79, collective="all_gather")
    assert grade(analyze(bare, *P5)) == "LowBandwidth"
    assert grade(analyze(bare, *P5, "--collective", "AllToAll")) == "passes"
    assert grade(analyze(logs.table(79, collective="all_gather"), *P5, "--collective", "alltoall")) == "LowBandwidth"


SOCKETS = logs.info("NET/IB : No device found.", "Using network Socket")


def test_an_unjudged_table_says_what_it_implies_and_is_no_plain_pass(analyze, cli, file):
    log = SOCKETS + logs.table(2.1, gpu="NVIDIA H200")
    result = analyze(log)
    assert "about 17 Gbit/s for each node, over TCP sockets" in result["message"]
    assert [each["code"] for each in result["findings"] if each["severity"] == "warning"] == ["OverSockets"]
    summary = cli("analyze", file(log, "a"), file(log, "b")).out.splitlines()[2]
    assert "Passed, speed not judged" in summary


@pytest.mark.parametrize(
    ("log", "flags", "reason", "said"),
    [
        (SOCKETS + logs.table(2.1), ["--network-gbits", "3200"], "IbDeviceMissing", "ibv_devinfo"),
        (SOCKETS + logs.table(2.1), ["--network-gbits", "100"], "LowBandwidth", "went over TCP sockets. Bus"),
        (logs.table(18, 1), [], "LowBandwidth", "nvidia-smi nvlink"),
        (logs.table(90), ["--network-gbits", "3200"], "LowBandwidth", "ACS"),
        (
            logs.info("Using network IB", "Connected all rings, use ring PXN 0 GDR 0") + logs.table(90),
            ["--network-gbits", "3200"],
            "LowBandwidth",
            "GPUDirect RDMA is off",
        ),
    ],
)
def test_a_slow_table_says_why_or_where_to_look(analyze, log, flags, reason, said):
    result = analyze(log, *flags)
    assert (result["phase"], result["reason"], said in result["message"]) == ("Failed", reason, True)


def test_a_data_sheets_rate_does_not_fail_a_healthy_node(analyze):
    result = analyze(logs.table(478, 1, gpu="NVIDIA H200"), "--gpu-link", "900")
    assert (result["phase"], result["findings"][0]["code"]) == ("Passed", "RateOfBothDirections")
