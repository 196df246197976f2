"""The reader on what NCCL itself printed in runs on the testbed. The speeds in those logs are simulated."""

import gzip
from pathlib import Path

import pytest

from ncclbench import judge_log, read_log
from tests.logs import codes

FOLDER = Path(__file__).parent.parent / "real_nccl"
VALUES = {
    "machines": {"two-h100": {"platform": "infiniband", "gpu": "H100", "gpus": 2, "nics": 2, "networkGbits": 800}}
}


def text_of(name):
    return gzip.decompress((FOLDER / f"{name}.log.gz").read_bytes()).decode()


def judged(name, change=lambda text: text):
    return judge_log(read_log(change(text_of(name))), values=VALUES)


@pytest.mark.parametrize(
    ("name", "version", "adapters"), [("healthy-2.27", "2.27.7", 2), ("healthy-azure", "2.32.7", 8)]
)
def test_a_healthy_run_has_its_facts_and_no_warning(name, version, adapters):
    result = judged(name)
    seen = result.environment
    assert (result.phase, codes(result, "warning")) == ("Passed", [])
    assert (seen.nccl_version, seen.network, seen.nics, seen.gpu_direct) == (version, "IB", adapters, True)


def test_the_harmless_warning_of_a_run_on_sockets_is_passed_over():
    assert "rma_socket requires GDRCopy" in text_of("healthy-ethernet")
    assert codes(judged("healthy-ethernet")) == ["BandwidthNotJudged"]


def test_the_one_node_without_gpudirect_is_named():
    result = judged("one-node-without-gpudirect")
    named = [each.nodes for each in result.findings if each.code == "GpuDirectDisabled"]
    assert (result.reason, named, result.environment.gpu_direct) == ("LowBandwidth", [["node2"]], False)


def test_a_port_error_in_a_run_that_finished_names_its_host_and_adapter():
    (found,) = judged("port-error").findings
    assert (found.code, found.nodes, "mlx5_0:1" in found.message) == ("AdapterEvent", ["node2"], True)


def test_a_timeout_on_infiniband_gets_no_advice_on_roce():
    first = judged("no-route").findings[0]
    assert (first.nodes, "InfiniBand" in first.message) == (["node2"], True)
    assert "RoCE" not in first.message + first.remedy


def test_the_newest_wording_of_an_unsupported_algorithm():
    assert judged("unsupported-algorithm").reason == "UnsupportedAlgorithm"


@pytest.mark.parametrize(
    "variable",
    [
        "NCCL_TUNER_PLUGIN",
        "NCCL_NET_PLUGIN",
        "NCCL_PROFILER_PLUGIN",
        "NCCL_TOPO_FILE",
        "NCCL_CONF_FILE",
        "NCCL_NTHREADS",
    ],
)
def test_a_setting_that_nccl_dropped_is_named_and_not_confirmed(variable):
    result = judged("dropped-settings")
    (run,) = (each for each in result.runs if each.variant == variable)
    assert [(each.name, each.state, each.reported) for each in run.environment.variables] == [
        (variable, "differs", "not used")
    ]
    assert [each.code for each in result.findings if f"{variable} was not used" in each.message] == ["SettingNotUsed"]


def test_a_plugin_that_found_no_device_is_not_reported_as_measured():
    assert "Loaded net plugin Elsewhere" in text_of("dropped-settings")
    assert {run.environment.plugin for run in judged("dropped-settings").runs} == {None}


def test_a_diagnostic_that_only_lacks_its_tool_is_no_finding():
    assert "net bw: setup failed" in text_of("dropped-settings")
    assert not any("net bw" in each.message for each in judged("dropped-settings").findings)


def test_a_slow_rail_is_traced_to_its_port_that_is_down():
    """NCCL leaves that port out, so no channel of the rail shows it."""

    def slow_rail_1(text):
        before, marker, after = text.partition("#ncclbench check name=rails rail=1")
        row = next(line for line in after.splitlines() if "float" in line)
        fields = row.split()
        for at in (8, 9, 12, 13):
            fields[at] = "23.00"
        return before + marker + after.replace(row, " ".join(fields), 1)

    (rail,) = (each for each in judged("port-down", slow_rail_1).findings if each.code == "SlowRail")
    assert [(part.node, part.name, part.reading) for part in rail.parts] == [("node2", "mlx5_2", "port is DOWN")]
