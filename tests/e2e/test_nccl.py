"""What NVIDIA's own library makes of our variables, files and checks. The tests read its log themselves."""

import json
import re
import time
from contextlib import nullcontext

import pytest

from ncclbench.platforms.settings import Settings
from testbed.nccl import nodes, software
from testbed.nccl.hardware import Hardware
from testbed.shell import REPOSITORY

LONG = pytest.mark.long
OLDEST_IS_LONG = pytest.mark.parametrize("wheel", [pytest.param("oldest", marks=LONG), "newest"])
ALL_CHECKS = ["network", "rails", "nvlink", "loopback"]
HGX = Hardware()


@pytest.fixture(scope="module")
def values():
    return nodes.values()


@pytest.fixture
def run(user, cluster, wheel):
    """Runs a benchmark on node1 and node2, and returns its status and log."""

    def run(first=HGX, second=None, name="nccl", **spec):
        nodes.equip(cluster, "node1", first)
        nodes.equip(cluster, "node2", second or first)
        time.sleep(1)  # the operator keeps its list of Nodes for a moment
        status = user.run(name, 400, libraryPath=[f"/opt/nccl/{wheel}", *spec.pop("libraryPath", ())], **spec)
        print(status["message"], *status.get("findings", ()), sep="\n")
        return status, user.cli("logs", name, "-n", user.namespace).stdout

    return run


def codes(status):
    return [each["code"] for each in status.get("findings", ())]


def sections(log, event):
    """Yields the values of each `run` or `check` marker, with what its program printed."""
    for marker, text in re.findall(rf"^#ncclbench {event} (.*)\n((?s:.*?))^#ncclbench (?:exit|checked) ", log, re.M):
        yield dict(pair.split("=", 1) for pair in marker.split()), text


def adapters_used(text):
    """The stand-in for verbs notes each adapter on which NCCL connects a queue pair."""
    return set(re.search("NCCL connected these adapters:(.*)", text)[1].split())


def transports(text):
    """Returns the networks of NCCL's channels. The launcher keeps no line of the channels inside a node."""
    return set(re.findall(r" via (NET/\w+)", text))


@pytest.mark.parametrize("backend", ["job", pytest.param("mpijob", marks=LONG)])
def test_five_lines_give_the_bandwidth_the_version_and_the_transport(request, user, cluster, backend):
    for node in cluster.nodes:
        nodes.equip(cluster, node, Hardware(gpus=8))
    if backend == "mpijob":
        request.getfixturevalue("mpi_operator_built")
    with cluster.mpi_operator() if backend == "mpijob" else nullcontext():
        applied = cluster.kubectl(
            "apply", "-n", user.namespace, "-f", REPOSITORY / "manifests/benchmark.yaml", "-ojson"
        )
        status = user.wait(json.loads(applied)["metadata"]["name"], seconds=300)
        user.clear()  # while the MPIJob's kind exists, or nothing would collect its pods
    assert (status["phase"], status["resolved"]["backend"], codes(status)) == ("Passed", backend, [])
    assert (status["runs"][0]["ranks"], status["bandwidthJudged"]) == (16, True)
    assert status["peakBusbwGBps"] == pytest.approx(480, rel=0.03)
    seen = status["environment"]
    assert (seen["ncclVersion"], seen["network"], seen["nics"], seen["gpuDirect"]) == ("2.32.7", "IB", 8, True)


@pytest.mark.parametrize(
    ("wheel", "hardware"),
    [
        ("oldest", HGX),
        ("newest", HGX),
        pytest.param("oldest", Hardware("two ports"), marks=LONG),
        pytest.param("newest", Hardware("two ports"), marks=LONG),
        pytest.param("newest", Hardware("azure v5", 8), marks=LONG),
        pytest.param("oldest", Hardware("azure v5", 8), marks=LONG),
        pytest.param("oldest", Hardware("azure v4", 8), marks=LONG),
        pytest.param("newest", Hardware("azure v4", 8), marks=LONG),
    ],
    ids=lambda value: getattr(value, "layout", value),
)
def test_each_check_uses_what_it_claims(run, hardware):
    """Azure's machines show no PCIe switch, so there only our topology file pairs a GPU with its adapter."""
    status, log = run(hardware, checks=ALL_CHECKS)
    if hardware.layout != "azure v4":  # the stand-in is an H100, and that machine has the A100
        assert (status["phase"], codes(status)) == ("Passed", [])
    every = {name for gpu in range(hardware.gpus) for name in hardware.adapters_of(gpu)}
    checks = list(sections(log, "check"))
    assert len(checks) == 1 + hardware.gpus + 2 + 2
    for marker, text in checks:
        if marker["name"] == "nvlink":
            assert (transports(text), adapters_used(text)) == (set(), set())
            continue
        assert all("GDRDMA" in line for line in re.findall(r"\[receive\] via NET.*", text))
        if marker["name"] == "rails":
            assert (transports(text), adapters_used(text)) == (
                {"NET/IB"},
                set(hardware.adapters_of(int(marker["rail"]))),
            )
        else:
            assert (transports(text), adapters_used(text)) == ({"NET/IB"}, every)


@OLDEST_IS_LONG
def test_gpus_with_no_adapter_beside_them_are_not_at_fault(run):
    status, log = run(Hardware("fewer adapters", 8), checks=["rails"])
    is_direct = ["GDRDMA" in text for _, text in sections(log, "check")]
    assert (status["phase"], is_direct) == ("Passed", [True, False] * 4)
    assert ["expectedBusbwGBps" in each for each in status["checks"]] == is_direct
    assert [each for each in status.get("findings", ()) if each["severity"] != "info"] == []


@OLDEST_IS_LONG
def test_plain_ethernet_is_measured_with_nothing_to_say(run, wheel):
    status, log = run(Hardware("ethernet"), platform="tcp", hardware={"networkGbits": 100}, checks=["network"])
    assert (status["phase"], codes(status), transports(log)) == ("Passed", [], {"NET/Socket"})
    assert status["environment"]["ncclVersion"] == software.VERSIONS[wheel]


def variables_of_each_platform():
    """Without those that name a cloud's plugin or interface, which the stand-ins lack."""
    catalogue = Settings().catalogue
    platforms = [catalogue.platform_for(each.platform, each) for each in catalogue.machines.values()]
    others = re.compile(r"NCCL_(NET|NET_PLUGIN|TUNER_PLUGIN|SOCKET_IFNAME|LIB_DIR|DYNAMIC_\w+|FASTRAK\w+|GPUDIRECT\w+)")
    found = []
    for platform in [*platforms, *catalogue.platforms.values()]:
        own = {name: value for name, value in platform.env.items() if name.startswith("NCCL_")}
        own = {name: value for name, value in own.items() if not others.fullmatch(name) and value != "ibp"}
        if platform.vendor == "nvidia" and own and own not in found:
            found.append(own)
    return found


@OLDEST_IS_LONG
@LONG
def test_nccl_accepts_the_variables_of_every_platform(run, wheel):
    sets = variables_of_each_platform()
    variants = [{"name": str(index), "env": env} for index, env in enumerate(sets)]
    status, log = run(sweep={"variants": variants, "baselineRuns": 2}, checks=[], sizes={"min": "1G", "max": "1G"})
    library = (software.mounts()[f"/opt/nccl/{wheel}"] / "libnccl.so.2").read_bytes()
    printed = {marker["variant"]: text for marker, text in sections(log, "run")}
    assert len(sets) > 10
    for index, env in enumerate(sets):
        text = printed[str(index)]
        assert "Collective test concluded" in text, env
        # The shutdown of a socket fails whenever its peer has closed it first, whatever the variables.
        assert not re.search(r"Invalid |is being ignored|NCCL WARN (?!RMA|Call to shutdown)", text), env
        for name, value in env.items():
            assert f"{name}\0".encode() in library
            assert set(re.findall(rf"{name} set (?:by environment )?to (\S+?)\.?$", text, re.M)) <= {str(value)}
    # Another machine's list of adapters may leave out one of these.
    failed = [each for each in status["runs"] if each["phase"] != "Passed"]
    assert all(each["reason"] == "LowBandwidth" and "NCCL_IB_HCA" in sets[int(each["variant"])] for each in failed)


@OLDEST_IS_LONG
def test_nccl_honours_each_export_of_a_sweep(run, user, cluster, wheel):
    """Left alone, NCCL would not choose the LL protocol and a tree for the largest of these sizes."""
    sizes = {"min": "8K", "max": "512K", "factor": 8}
    grid = {"NCCL_ALGO": ["Tree"], "NCCL_PROTO": ["LL"], "NCCL_P2P_NVL_CHUNKSIZE": [1024]}
    status, _ = run(name="sweep", sweep={"env": grid}, sizes=sizes, checks=[])
    assert "never read NCCL_P2P_NVL_CHUNKSIZE" in json.dumps(status["findings"])
    exported = {
        form: user.cli("report", "sweep", "-n", user.namespace, "-o", form).stdout
        for form in ("env", "conf", "nccl-tuner")
    }
    assert "export NCCL_P2P_NVL_CHUNKSIZE" not in exported["env"]
    for node in cluster.nodes.values():
        for form, text in exported.items():
            (node.devices / "exports" / form).write_text(text)
    tuner = {"NCCL_TUNER_PLUGIN": "example", "NCCL_TUNER_CONFIG_FILE": "/exports/nccl-tuner"}
    exports = re.findall(r"^export (\w+)='?(.*?)'?$", exported["env"], re.M)
    variants = [
        {"name": "env", "env": {name: value for name, value in exports if name.startswith("NCCL_")}},
        {"name": "conf", "env": {"NCCL_CONF_FILE": "/exports/conf"}},
        {"name": "tuner", "env": tuner, "libraryPath": ["/opt/plugins/tuner"]},
    ]
    env = {"NCCL_DEBUG_SUBSYS": "TUNING"}
    _, log = run(name="again", sweep={"variants": variants, "baselineRuns": 2}, sizes=sizes, checks=[], env=env)
    chosen = {
        marker["variant"]: set(re.findall(r"AllReduce: \d+ Bytes -> Algo (\w+) proto (\w+)", text))
        for marker, text in sections(log, "run")
    }
    assert chosen.pop("baseline") - {("TREE", "LL")}
    assert chosen == {name: {("TREE", "LL")} for name in ("env", "conf", "tuner")}


@OLDEST_IS_LONG
@pytest.mark.parametrize(
    ("fault", "phase", "code"),
    [
        ("ecc", "Failed", "GpuHardwareFault"),
        ("gpu memory", "Error", "GpuOutOfMemory"),
        ("multicast", "Failed", "NvlsFailure"),
        ("memlock", "Error", "MemlockLimit"),
        ("no route", "Error", "IbGidMismatch"),
        ("killed", "Error", "ProcessKilled"),
        pytest.param("stopped", "Error", "CollectiveHung", marks=LONG),
        ("no gpudirect", "Failed", "GpuDirectDisabled"),
        ("port error", "Passed", "AdapterEvent"),
        ("adapter fatal", "Passed", "AdapterEvent"),
    ],
)
def test_a_fault_of_one_node_gets_its_cause_and_that_node(run, fault, phase, code):
    quick = {"env": {"NCCL_IB_MQP_RETRY_CNT": 1}, "checks": [], "stallTimeout": "15s" if fault == "stopped" else "2m"}
    status, _ = run(HGX, Hardware(fault=fault), **quick)
    (found,) = (each for each in status["findings"] if each["code"] == code)
    # Now and then mpirun prints no line about a killed rank, and its exit status names no node.
    named = found.get("nodes", ["node2"] if fault == "killed" else None)
    assert (status["phase"], named, "RoCE" in found["message"]) == (phase, ["node2"], False)
    assert status["reason"] == {"Passed": "Completed"}.get(phase, "LowBandwidth" if fault == "no gpudirect" else code)


@OLDEST_IS_LONG
@pytest.mark.parametrize("layout", ["hgx", "two ports"])
def test_a_port_that_is_down_is_the_only_part_named(run, layout):
    status, _ = run(Hardware(layout), Hardware(layout, port_down="mlx5_1"))
    parts = {(part["node"], part["name"]) for each in status["findings"] for part in each.get("parts", ())}
    assert (status["phase"], parts) == ("Failed", {("node2", "mlx5_1")})


@OLDEST_IS_LONG
def test_a_wrong_setting_gets_its_cause_and_one_that_nccl_drops_a_warning(run):
    expected = {
        "NCCL_SOCKET_IFNAME": ("nosuch", "WrongInterface"),
        "NCCL_IB_HCA": ("nosuch", "IbDeviceMissing"),
        "NCCL_NET": ("gIB", "NetPluginMissing"),
        "NCCL_GRAPH_FILE": ("/nosuch.xml", "TopologyUnusable"),
        "NCCL_CONF_FILE": ("/nosuch.conf", "SettingNotUsed"),
        "NCCL_TUNER_PLUGIN": ("nosuch", "SettingNotUsed"),
        "NCCL_NET_PLUGIN": ("nosuch", "SettingNotUsed"),
        "NCCL_TOPO_FILE": ("/nosuch.xml", "SettingNotUsed"),
        "NCCL_NTHREADS": (100, "SettingNotUsed"),
    }
    variants = [{"name": name, "env": {name: value}} for name, (value, _) in expected.items()]
    variants.append({"name": "plugin", "libraryPath": ["/opt/plugins/net"]})
    status, _ = run(sweep={"variants": variants, "baselineRuns": 2}, checks=[], sizes={"min": "1G", "max": "1G"})
    first = {}
    for each in status["findings"]:
        if each["message"].startswith("Variant "):
            first.setdefault(each["message"].split()[1].rstrip(":"), each["code"])
    assert first == {name: code for name, (_, code) in expected.items()} | {"plugin": "SettingNotUsed"}
    assert not any("plugin" in each["environment"] for each in status["runs"])


@OLDEST_IS_LONG
def test_an_algorithm_that_nccl_lacks_for_this_reduction_is_called_that(run):
    status, _ = run(datatype="double", op="prod", env={"NCCL_ALGO": "NVLSTree"})
    assert (status["phase"], status["reason"]) == ("Error", "UnsupportedAlgorithm")
