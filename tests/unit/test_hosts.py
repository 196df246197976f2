"""Facts that differ between the hosts of a run, settings that NCCL went without, and signals in an exit status."""

import pytest

from ncclbench.api.result import Environment
from ncclbench.verdict import context, unused_settings
from tests import logs
from tests.logs import codes, info, launched, result, warn
from tests.specs import SETTINGS, plan


def on_hosts(*lines_by_host):
    text = "".join(info(*lines, host=f"host-{index}") for index, lines in enumerate(lines_by_host))
    return result(text + logs.table(nodes=len(lines_by_host)))


def receive(adapter, how=""):
    return f"Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/{adapter}{how}"


def test_receives_without_gpudirect_that_every_host_has_are_by_design():
    both = [receive(0, "/GDRDMA"), receive(1)]
    # The last host's other line was trimmed from the log.
    judged = on_hosts(both, both, [receive(1)])
    assert ("GpuDirectDisabled" in codes(judged), judged.environment.gpu_direct) == (False, True)
    (found,) = (each for each in on_hosts(both, both, [receive(0), receive(1)]).findings if each.severity == "warning")
    assert (found.code, found.nodes) == ("GpuDirectDisabled", ["host-2"])


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("NCCL_MIN_NCHANNELS set by environment to 32.", "NCCL_MIN_NCHANNELS set by environment to 4."),
        ("NCCL_NET_GDR_LEVEL set by environment to PIX", "NCCL_NET_GDR_LEVEL set by environment to LOC"),
        ("Using network IBext_v10", "Using network IB"),
        ("NVLS multicast support is available on dev 0", "NVLS multicast support is not available on dev 0"),
        ("TUNER/Plugin: Using tuner plugin Mine", "TUNER/Plugin: Could not find: libnccl-tuner.so"),
        ("NET/OFI Initializing aws-ofi-nccl 1.19.0", "NET/OFI Initializing aws-ofi-nccl 1.14.0"),
    ],
)
def test_the_host_that_is_unlike_the_others_is_named(usual, odd):
    def named(*lines):
        return [each.nodes for each in on_hosts(*([line] for line in lines)).findings if each.code == "HostsDiffer"]

    assert (named(usual, odd, usual), named(usual, odd), named(usual, usual)) == ([["host-1"]], [None], [])


def test_hosts_may_name_their_own_interfaces():
    settings = ([f"NCCL_SOCKET_IFNAME set by environment to eth{index}"] for index in range(3))
    assert "HostsDiffer" not in codes(on_hosts(*settings))


def planned(text, **spec):
    known = context.of_spec(
        plan(machine="gd-8xh100ib-i128", sizes={"min": "1K", "factor": 4}, **spec).spec, SETTINGS.catalogue
    )
    return result(text + logs.table(), known)


def test_a_plugin_that_nccl_went_without_warns_only_where_it_was_asked_for():
    def loaded(folder):
        path = f"Successfully loaded external plugin {folder}/libnccl-net.so"
        return info("NET/Plugin: Loaded net plugin Mine (v10)", path, "Using network IB")

    asked = planned(loaded("/mine"), libraryPath=["/mine"])
    assert (codes(asked, "warning"), asked.environment.plugin) == (["SettingNotUsed"], None)
    assert codes(planned(loaded("/opt/hpcx"), libraryPath=["/mine"]), "warning") == []
    used = planned(loaded("/mine").replace("network IB", "network IBext"), libraryPath=["/mine"])
    assert (codes(used, "warning"), used.environment.plugin) == ([], "Mine")


def test_a_tuner_file_that_no_tuner_reads_warns():
    no_tuner = info("TUNER/Plugin: Could not find: libnccl-tuner.so. Using internal tuner plugin.")
    assert codes(planned(no_tuner), "warning") == []
    assert codes(planned(no_tuner, env={"NCCL_TUNER_CONFIG_FILE": "/a.csv"}), "warning") == ["SettingNotUsed"]


def test_a_network_that_does_not_exist_is_not_called_a_plugin_that_was_loaded():
    log = info("NCCL_NET_PLUGIN set by environment to none") + warn("Failed to initialize any NET plugin")
    judged = result(logs.header() + log, context.Context(env={"NCCL_NET": "gIB"}))
    assert (judged.reason, "no network is called gIB" in judged.message) == ("NetPluginMissing", True)


def test_a_socket_that_was_already_closed_at_the_end_is_harmless():
    closing = warn("Call to shutdown failed: Transport endpoint is not connected")
    assert "UnexplainedWarnings" not in codes(result(logs.table() + closing))


@pytest.mark.parametrize(
    ("status", "reason", "word"),
    [
        (137, "ProcessKilled", "SIGKILL"),
        (139, "Segfault", "SIGSEGV"),
        (135, "SharedMemoryTooSmall", "SIGBUS"),
        (134, "EndedBySignal", "SIGABRT"),
        (3, "UnknownFailure", "closed by remote peer"),
    ],
)
def test_an_exit_status_that_shows_a_signal_names_its_cause(status, reason, word):
    survivor = warn("socketProgress: Connection closed by remote peer host-0<4711>")
    judged = result(launched(logs.header() + survivor, status=status))
    assert (judged.phase, judged.reason, word in judged.findings[0].evidence) == ("Error", reason, True)
    assert judged.findings[0].nodes is None or status < 128


def test_a_host_that_has_gpudirect_on_only_some_adapters_is_named():
    healthy = [receive(adapter, "/GDRDMA") for adapter in range(4)]
    judged = on_hosts(healthy, healthy, [healthy[0], receive(1), receive(2), receive(3)])
    assert [each.nodes for each in judged.findings if each.code == "GpuDirectDisabled"] == [["host-2"]]
    assert judged.environment.gpu_direct is False


def test_a_setting_that_only_one_host_has_is_named_unless_the_first_rank_may_be_its_only_reader():
    usual = ["NCCL version 2.27.7+cuda13.0"]
    stray = [*usual, "NCCL_MAX_NCHANNELS set by environment to 2."]
    assert [each.nodes for each in on_hosts(usual, usual, stray).findings if each.code == "HostsDiffer"] == [["host-2"]]
    assert "HostsDiffer" not in codes(on_hosts(stray, usual, usual))
    cliques = ([f"NCCL_MNNVL_CLIQUE_ID set by environment to {clique}."] for clique in (1, 1, 2))
    assert "HostsDiffer" not in codes(on_hosts(*cliques))


@pytest.mark.parametrize(
    "line",
    [
        "Could not open XML graph file /nosuch.xml : No such file or directory",
        "NCCL_GRAPH_MIXING_SUPPORT 5 is not valid, leaving it set at 1",
    ],
)
def test_a_file_or_a_value_that_nccl_refuses_warns(line):
    assert codes(planned(info(line)), "warning") == ["SettingNotUsed"]


def test_a_log_without_its_env_lines_does_not_show_that_a_variable_was_never_read():
    def idle(**settings):
        return unused_settings.without_effect(["NCCL_MIN_NCHANNELS"], Environment(settings=settings))

    assert (idle(NCCL_IB_HCA="mlx5"), idle(NCCL_SOCKET_IFNAME="eth0")) == ([], ["NCCL_MIN_NCHANNELS"])
