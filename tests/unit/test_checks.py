"""Which checks follow a run, and what they do to its outcome."""

import re

import pytest

from ncclbench import judge_log, read_log
from ncclbench.report import ticket
from testbed import simulated_logs
from testbed.simulated_logs import Behaviour, Job
from tests import logs, specs

P5 = {"machine": "p5.48xlarge"}


def planned(**spec):
    return " ".join(check.name + "?" * check.only_if_short for check in specs.plan(**spec).checks)


@pytest.mark.parametrize(
    ("spec", "checks"),
    [
        (P5, "network rails? nvlink?"),
        (P5 | {"nodes": 4}, "rails? nvlink?"),
        (P5 | {"nodes": 100}, "rails?"),
        (P5 | {"nodes": 1}, "loopback"),
        (P5 | {"collectives": ["all_reduce", "all_gather"]}, "rails? nvlink?"),
        (P5 | {"env": {"NCCL_ALGO": "ring"}}, "rails? nvlink?"),
        (P5 | {"sizes": {"max": "1M"}}, ""),
        (P5 | {"env": {"NCCL_TESTS_SPLIT_MASK": "0x7"}}, ""),
        (P5 | {"checks": []}, ""),
        (P5 | {"checks": ["loopback", "rails"]}, "rails loopback"),
        (P5 | {"nodes": 1, "checks": ["network", "nvlink"]}, "nvlink"),
        ({"machine": "p6e-gb200.36xlarge", "nodes": 18}, "network rails? nvlink?"),
        ({"machine": "g5.48xlarge"}, ""),
        ({"platform": "cpu"}, ""),
        ({"platform": "cpu", "gpusPerNode": 4}, "rails?"),
    ],
)
def test_the_checks_that_a_run_calls_for(spec, checks):
    assert planned(**spec) == checks


def test_each_rail_is_one_rank_on_each_node_with_its_own_gpu():
    lines = re.findall(
        r"check 'name=rails rail=(\d)' '-np 3 -N 1 .*NCCL_TESTS_DEVICE=(\d)",
        specs.script(**P5, nodes=3, checks=["rails"]),
    )
    assert lines == [(str(rail), str(rail)) for rail in range(8)]


def test_the_checks_of_a_slow_fabric_use_the_sizes_for_which_figures_are_published():
    planned = specs.plan(machine="p4d.24xlarge", checks=["network", "loopback"]).checks
    assert [(each.name, each.size) for each in planned] == [("network", 4 << 30), ("loopback", 2 << 30)]


@pytest.mark.parametrize(("sizes", "codes"), [(None, []), ({"max": "16G"}, ["MissingRows"])])
def test_rows_that_do_not_fit_a_gpu_warn_only_where_the_user_asked_for_them(sizes, codes):
    spec = {"sizes": sizes}
    result = judged(spec=spec, change=lambda log: re.sub(r"(?m)^ *17179869184 .*\n", "", log))
    assert logs.codes(result) == codes


def test_one_node_checks_of_a_huge_run_are_refused():
    assert "NcclScan" in str(specs.refusal(**P5, nodes=2000, checks=["nvlink"], sizes={"max": "1M"}))


@pytest.mark.parametrize(
    ("spec", "seconds"),
    [
        ({}, 180),
        ({"nodes": 4096}, 1200),
        ({"stallTimeout": "20s"}, 20),
        ({"sizes": {"min": "16G"}, "iterations": 1000}, 3660),
        # The silent warm-up moves 322 GB, which takes 280 s here, and three times that is allowed.
        ({"platform": "tcp", "sizes": {"max": "16G"}, "hardware": {"networkGbits": 10}}, 1020),
        # The image's code for the B200 also runs on the B300, so nothing is compiled.
        ({"machine": "b300-8x"}, 180),
    ],
)
def test_the_default_stall_timeout_covers_the_start_and_the_first_row(spec, seconds):
    assert specs.plan(**P5 | spec).stall_seconds == pytest.approx(seconds, rel=0.05)


def log_of(main=485, spec=None, **speeds):
    """`speeds` are by check, or by check and rail or worker."""
    spec = P5 | (spec or {})

    class Given(Behaviour):
        def speed(self, step):
            own = f"{step.check}{step.workers[0] if step.rail is None else step.rail}"
            healthy = {None: main, "network": 370, "rails": 47, "nvlink": 360, "loopback": 42}[step.check]
            return speeds.get(own, speeds.get(step.check, healthy))

    nodes = list("abcd")[: spec.get("nodes", 2)]
    return simulated_logs.played(Given(Job("", specs.script(**spec).replace("$$", "$"), nodes), main))


def judged(main=485, spec=None, change=lambda log: log, **speeds):
    return judge_log(read_log(change(log_of(main, spec, **speeds))), specs.plan(**P5 | (spec or {})))


def test_a_healthy_pair_has_one_run_one_check_and_nothing_to_say():
    result = judged()
    assert (result.phase, len(result.runs), result.findings) == ("Passed", 1, None)
    assert [(each.name, each.nodes, each.phase, each.expected_busbw_gbps) for each in result.checks] == [
        # 0.92 of 400 GB/s, less the 2% that latency costs at 4 GiB.
        ("network", ["a", "b"], "Passed", 360.5)
    ]


def test_a_network_at_half_speed_fails_a_run_that_hid_it():
    result = judged(440, network=185, rails=24)
    assert (result.runs[0].phase, result.phase, result.reason) == ("Passed", "Failed", "LowBandwidth")
    assert result.message.startswith("In the network check, bus bandwidth is 184")
    assert not any(each.parts or each.nodes for each in result.findings)


def test_analyze_needs_no_flag_for_that(cli, file):
    ran = cli("analyze", file(log_of(440, network=185).replace("\n", "\r\n")), "-o", "json")
    assert (ran.code, ran.json["reason"], len(ran.json["runs"])) == (1, "LowBandwidth", 1)


def test_the_users_own_floor_replaces_the_hardwares():
    result = judged(440, {"expect": {"minBusbwGBps": 400}}, network=185)
    assert (result.phase, logs.codes(result), result.checks[0].phase) == ("Passed", ["CheckFailed"], "Failed")
    assert judged(440, {"expect": {"minPercentOfExpected": 45}}, network=185).checks[0].phase == "Passed"


def test_without_the_check_the_result_says_that_the_network_may_be_hidden():
    assert logs.codes(judged(spec={"checks": []})) == ["NetworkMayBeHidden"]


def test_a_slow_rail_is_named_and_neither_of_its_ends():
    result = judged(440, network=200, rails3=23)
    assert (result.reason, result.findings[0].nodes, result.findings[0].parts) == ("SlowRail", None, None)
    assert "Rail 3 between a and b" in result.message
    assert [each.rail for each in result.checks if each.reason == "SlowRail"] == [3]


def test_a_node_that_is_slow_alone_is_named():
    result = judged(250, {"nodes": 4}, nvlink2=240)
    assert (result.reason, result.findings[1].code, result.findings[1].nodes) == ("LowBandwidth", "SlowNvlink", ["c"])


@pytest.mark.parametrize(("loopback", "phase", "codes"), [(42, "Passed", []), (20, "Failed", ["CheckFailed"])])
def test_a_slow_loopback_only_warns_where_no_healthy_figure_is_published(loopback, phase, codes):
    result = judged(470, {"nodes": 1}, loopback=loopback)
    assert (result.phase, result.checks[0].phase, logs.codes(result)) == ("Passed", phase, codes)


@pytest.mark.parametrize(("loopback", "phase"), [(19, "Passed"), (9, "Failed")])
def test_a_slow_loopback_fails_an_a100(loopback, phase):
    spec = {"nodes": 1, "machine": "Standard_ND96amsr_A100_v4"}
    result = judged(235, spec, lambda log: log.replace("] CPU", "] NVIDIA A100-SXM4-80GB"), loopback=loopback)
    assert result.phase == phase


def broken(
    log,
    name,
    line="w0:1:1 [0] net_ib.cc:1 NCCL WARN NET/IB : Got completion from peer with error 12, opcode 0",
):
    start = log.index("\n", log.index(f"#ncclbench check name={name}"))
    end = log.index("\n", log.index("#ncclbench checked", start))
    return f"{log[:start]}\n#ncclbench | {line}\n#ncclbench checked status=3{log[end:]}"


def test_loopback_may_fail_on_a_healthy_node_and_the_network_check_may_not():
    alone = judged(470, {"nodes": 1}, lambda log: broken(log, "loopback"))
    assert (alone.phase, logs.codes(alone)) == ("Passed", ["CheckFailed"])
    pair = judged(change=lambda log: broken(log, "network"))
    assert (pair.phase, pair.reason) == ("Failed", "IbRetryExceeded")


def test_a_rail_that_breaks_while_the_others_work_is_named():
    result = judged(spec={"checks": ["rails"]}, change=lambda log: broken(log, "rails rail=5"))
    assert (result.reason, "Rail 5" in result.message, "IbRetryExceeded" in result.message) == ("SlowRail", True, True)


def test_a_check_that_was_cut_off_accuses_nobody_and_passes_nothing():
    stopped = judged(change=lambda log: broken(log, "network").replace("reason=Completed", "reason=Terminated"))
    assert (stopped.phase, stopped.reason, stopped.runs[0].phase) == ("Error", "LauncherStopped", "Passed")
    assert judged(change=lambda log: log.partition("#ncclbench check ")[0]).reason == "LogTruncated"


@pytest.mark.parametrize(
    ("state", "nodes", "words"),
    [
        ("T", ["node-1"], "rank 9 on node-1 is stopped"),
        ("lost", ["node-1"], "does not answer NCCL"),
        ("R", None, "nothing points"),
    ],
)
def test_a_hang_has_its_size_and_its_node(state, nodes, words):
    reading = f"#ncclbench reading node=node-1 kind=rank name=9 process={state}\n"
    run = logs.header() + logs.rows(sizes=logs.SIZES[:3])
    result = logs.result(logs.launched(run, status=124, end="CollectiveHung seconds=180") + reading)
    assert (result.phase, result.reason, result.findings[0].nodes) == ("Error", "CollectiveHung", nodes)
    assert ("180 s after size 16 KiB" in result.message, words in result.message) == (True, True)


def test_ranks_that_are_stuck_on_every_node_point_to_none():
    stuck = "".join(f"#ncclbench reading node=node-{n} kind=rank name={8 * n} process=D\n" for n in (0, 1))
    result = logs.result(logs.launched("", status=124, end="CollectiveHung seconds=180") + stuck)
    assert (result.findings[0].nodes, "while they were being started" in result.message) == (None, True)


def test_a_pod_with_no_driver_is_called_that():
    line = "host-0: Test CUDA failure common.cu:1 'CUDA driver version is insufficient for CUDA runtime version'\n"
    log = logs.launched(line, status=2)
    assert logs.result(log).reason == "CudaDriverTooOld"
    result = logs.result(log.replace("node=node-0", "node=node-0 no_driver=1"))
    assert (result.reason, result.findings[0].nodes, "runtimeClassName" in result.message) == (
        "NoGpuDriver",
        ["node-0"],
        True,
    )


H100S = [
    specs.node(name, None, {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}, {"nvidia.com/gpu": 8, "rdma/ib": 1})
    for name in "ab"
]


@pytest.mark.parametrize("spec", [{"nodes_seen": H100S}, {"platform": "infiniband", "gpusPerNode": 8}])
def test_where_the_rate_is_unknown_the_check_is_large_enough_for_any(spec):
    network = specs.plan(**spec).checks[0]
    assert (network.name, network.size >= 2 << 30) == ("network", True)


@pytest.mark.parametrize("env", [{"NCCL_PROTO": "LL"}, {"NCCL_IB_HCA": "=mlx5_0"}, {"NCCL_MAX_NCHANNELS": 2}])
def test_a_node_that_the_user_has_slowed_is_not_accused(env):
    assert judged(470, {"nodes": 1, "env": env}, loopback=5).phase == "Passed"


def test_rails_that_are_all_slow_decide_where_nothing_else_tested_the_network():
    assert judged(440, {"checks": ["rails"]}, rails=23).reason == "LowBandwidth"
    assert judged(440, {"checks": ["network", "rails"]}, rails=23).phase == "Passed"


def test_a_run_that_only_warns_is_followed_by_the_rails():
    assert "rails" in [each.name for each in judged(410).checks]


def test_graph_launches_lengthen_the_wait_for_a_row():
    plain, graphs = (
        int(re.search(r"next_row=(\d+)", specs.script(**P5, extraArgs=words))[1]) for words in ([], ["-G", 10])
    )
    assert graphs == 10 * plain


def test_a_hang_in_a_check_names_its_node():
    def hung(log):
        stalled = broken(log, "network", "").replace("status=3", "status=124 stalled=180")
        return f"{stalled}#ncclbench reading node=b kind=rank name=9 process=T\n"

    result = judged(change=hung)
    assert (result.reason, result.findings[0].nodes) == ("CollectiveHung", ["b"])


def test_a_throttled_run_sends_no_node_to_repair():
    assert [each.node for each in ticket.accused_in(judged(200, nvlink1=100))] == ["b"]
    assert ticket.accused_in(judged(200, {"resources": {"limits": {"cpu": 2}}}, nvlink1=100)) == []


def test_a_typo_in_the_spec_is_no_failure_of_the_nodes():
    result = judged(spec={"expect": {"failOnWarning": True}, "env": {"NCCL_DEBUGG": "1"}})
    assert (result.phase, result.reason) == ("Error", "UnknownVariable")
