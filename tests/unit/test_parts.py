"""Readings, by the workers' real script on stand-in devices, and the parts that a shortfall is traced to."""

import json
import random
import re
import shutil
import tarfile
import zipfile

import pytest

from ncclbench.api import status_size
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.spec import BenchmarkSpec
from testbed.shell import REPOSITORY, run
from testbed.simulated_hardware import Hardware
from testbed.simulated_parts import Fleet, Worker, readings_of
from tests import logs


def fleet(fault=None, nodes="abcdef"):
    hardware = dict.fromkeys(nodes, Hardware()) | {"b": Hardware(fault=fault, place=3 if fault else 0)}
    return Fleet(hardware, 0.6, random.Random(0))


def parts_in(result):
    return {(p.node, p.kind, p.name, p.reading) for each in result.findings or () for p in each.parts or ()}


@pytest.mark.parametrize(
    ("fault", "part"),
    [
        ("adapter at x8", ("adapter", "mlx5_3", "PCIe x8 of x16")),
        ("adapter at half rate", ("adapter", "mlx5_3", "link at 200 Gbit/s of 400")),
        ("adapter down", ("adapter", "mlx5_3", "port is DOWN")),
        ("cable with errors", ("adapter", "mlx5_3", "symbol_error rose by 900")),
        ("gpu at gen 3", ("gpu", "GPU 3", "PCIe at 8 GT/s of 32")),
        ("gpu hot", ("gpu", "GPU 3", "slowed by heat for 9,000,000 us")),
        ("nvlinks down", ("nvlink", "GPU 3", "12 of 18 NVLinks active")),
        ("switch at x4", ("pcie", "0000:42:00.0", "PCIe x4 of x16")),
    ],
)
def test_one_benchmark_names_the_part_with_the_reading_that_explains_it(fault, part):
    result = fleet(fault).benchmark(BenchmarkSpec(), ["a", "b"])
    assert (result.phase, parts_in(result)) == ("Failed", {("b", *part)})
    assert {node for each in result.findings for node in each.nodes or ()} == {"b"}


@pytest.mark.parametrize("nodes", ["b", "ab", "abcd"])
def test_no_false_alarm_gives_a_finding(nodes):
    result = fleet().benchmark(BenchmarkSpec(nodes=len(nodes)), list(nodes))
    assert (result.phase, result.findings, result.readings) == ("Passed", None, None)


def with_readings(table, *hardware):
    texts = (readings_of(each).replace("NODE", f"node-{index}") for index, each in enumerate(hardware))
    return logs.launched(table, nodes=len(hardware)) + "".join(texts)


def test_a_reading_alone_warns_and_names_no_part():
    result = logs.result(with_readings(logs.table(), Hardware(), Hardware(fault="adapter at x8", place=3)))
    odd = next(each for each in result.findings if each.code == "OddReading")
    assert (result.phase, odd.severity, odd.nodes, parts_in(result)) == ("Passed", "warning", ["node-1"], set())
    assert (result.readings[0].pci_address, result.readings[0].serial) == ("0000:4a:00.0", "a088:c203:004a:0001")


def test_an_odd_part_on_a_rail_that_passes_is_not_blamed_for_another_rail():
    class Two(Fleet):
        def rail(self, node, place):
            return 20 if place == 6 else 47

    result = Two(fleet("adapter at x8").hardware, 1, random.Random(0)).benchmark(BenchmarkSpec(), ["a", "b"])
    assert ("Rail 6" in result.message, parts_in(result), "OddReading" in logs.codes(result)) == (True, set(), True)


@pytest.mark.parametrize(("busbw", "phase"), [(365, "Passed"), (36, "Failed")])
def test_a_machine_outside_the_catalogue_is_judged_by_its_adapters_rates(busbw, phase):
    result = logs.result(with_readings(logs.table(busbw, 4), *[Hardware()] * 4))
    assert (result.phase, result.expected_busbw_gbps, result.bandwidth_judged) == (phase, 368, True)


def listing(host, *numbers):
    names = " ".join(f"[{at}]mlx5_{number}:1/IB" for at, number in enumerate(numbers))
    return logs.info(f"NET/IB : Using {names} [RO]; OOB eth0:10.0.0.1<0>", host=host)


def test_a_plain_log_names_the_adapter_that_a_host_lacks(cli, file):
    cut = listing("host-0", *range(5)).partition(" [RO]")[0] + "\n"
    log = listing("host-0", *range(8)) + cut + listing("host-1", 0, 1, 2, 4, 5, 6, 7) + logs.table(400)
    findings = cli("analyze", file(log), "--machine", "Standard_ND96isr_H100_v5", "-o", "json").json["findings"]
    by_code = {each["code"]: each for each in findings}
    assert (by_code["MissingAdapter"]["nodes"], "it lacks mlx5_3" in by_code["MissingAdapter"]["message"]) == (
        ["host-1"],
        True,
    )
    assert [(part["node"], part["name"]) for part in by_code["BelowExpected"]["parts"]] == [("host-1", "mlx5_3")]


@pytest.mark.parametrize("other", [range(9), range(10, 18)], ids=["a port more", "other names"])
def test_hosts_that_only_differ_lack_nothing(other):
    assert "MissingAdapter" not in logs.codes(
        logs.result(listing("host-0", *range(8)) + listing("host-1", *other) + logs.table())
    )


@pytest.mark.parametrize(
    ("line", "nodes"),
    [
        ("[INFO] p2p: only 52/56 GPU-to-GPU peer accesses passed verification", [None]),
        (
            "[INFO] net bw: same-nic rank 9 (host-1): 180.2 Gbit/s, >30% off median 380.0 Gbit/s in comm 0x1",
            [["host-1"]],
        ),
        ("[INFO] net bw: same-nic rank 9 (host-1): 380.0 Gbit/s, >30% off median 180.0 Gbit/s in comm 0x1", []),
        ("[INFO] net bw: same-nic rank 9 (host-1): 0.9 Gbit/s, >30% off median 0.5 Gbit/s in comm 0x1", []),
        ("[INFO] net bw: ib_write_bw not found", []),
        ("[OK]   p2p: verified P2P access in both directions between every GPU pair", []),
    ],
)
def test_nccls_own_diagnostics_are_read(line, nodes):
    result = logs.result(f"host-0:15 NCCL DIAG {line}\n" + logs.table())
    assert [each.nodes for each in result.findings if each.code == "NcclDiagnostic"] == nodes


def test_a_hanging_nvidia_smi_costs_only_the_gpus_readings(tmp_path):
    worker = Worker(tmp_path, limit_seconds=2)
    Hardware(gpus=1).write(worker.root)
    (worker.root / "bin/nvidia-smi").write_text("#!/bin/sh\nexec sleep 8\n")
    worker.before()
    text = worker.ask("after")
    assert ("name=mlx5_0" in text, "kind=gpu" in text) == (True, False)
    result = logs.result(logs.launched(logs.table()) + text)
    assert (result.phase, "ReadingsIncomplete" in logs.codes(result, "info")) == ("Passed", True)


def put(folder, files):
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_amd_gpus_and_an_ordinary_ethernet_adapter(tmp_path, shell):
    worker = Worker(tmp_path, shell=shutil.which(shell))
    root = worker.root
    gpu, card, net = (
        root / "sys/bus/pci/drivers/amdgpu/0000:0c:00.0",
        root / "sys/devices/pci0000:00/0000:03:00.0",
        root / "sys/class/net",
    )
    put(root, {"dev/dri/renderD128": "", "sys/bus/pci/drivers/amdgpu/0000:22:00.0/drm/renderD129": "not this pod's"})
    put(card, {"max_link_width": 8, "current_link_width": 8})
    put(net, {"veth0/speed": 10000, "eth0/speed": 25000, "eth0/operstate": "up", "eth0/address": "0c:42:a1:00:00:01"})
    (net / "eth0/device").symlink_to(card)

    def state(count):
        put(gpu, {"drm/renderD128": "", "serial_number": "692412003", "ras/umc_err_count": f"ue: {count}\nce: 9"})
        put(net, {"eth0/statistics/rx_crc_errors": 50 * count, "eth0/statistics/tx_bytes": 10**12 * count})
        lines = f"GPU: 0\n  THROTTLE:\n    PPT_ACCUMULATED: {count}999\n    HBM_THERMAL_ACCUMULATED: {count}000"
        put(root, {"bin/amd-smi": f"#!/bin/sh\necho '{lines}'"})
        (root / "bin/amd-smi").chmod(0o755)

    state(1)
    worker.before()
    state(3)
    sockets = logs.info("NET/Socket : Using [0]eth0:10.0.0.1<0>")
    result = logs.result(logs.launched(sockets + logs.table()) + worker.ask("after").replace("NODE", "node-0"))
    assert {(each.name, each.serial, each.reading) for each in result.readings} == {
        ("eth0", "0c:42:a1:00:00:01", "rx_crc_errors rose by 100"),
        ("GPU 0", "692412003", "2 new uncorrected ECC errors"),
        ("GPU 0", "692412003", "slowed by heat: hbm_thermal_accumulated rose by 2,000"),
    }


def test_of_4096_nodes_the_odd_one_reaches_a_status_that_fits(tmp_path):
    for index in range(300):
        hardware = Hardware(fault="adapter at x8", place=3) if index == 277 else Hardware()
        (tmp_path / f"{index:03}").write_text(readings_of(hardware).replace("NODE", f"node-{index}"))
    script = REPOSITORY / "operator/ncclbench/launch/scripts/alike.awk"
    shown = run("awk", "-v", "nodes=4096", "-v", "serials=serial", "-f", script, *sorted(tmp_path.iterdir()))
    assert (len(set(re.findall(r"node=\S+", shown))), "kind=alike nodes=291" in shown) == (9, True)
    result = logs.result(logs.launched(logs.table(), nodes=300) + shown)
    assert [(each.node, each.name) for each in result.readings] == [("node-277", "mlx5_3")]

    failed = fleet("gpu hot").benchmark(BenchmarkSpec(), ["a", "b"])
    checks = [failed.checks[-2].model_copy(update={"nodes": [f"{'n' * 60}{n}"]}) for n in range(4096)] + failed.checks
    fitted = status_size.fitted(BenchmarkStatus(**dict(failed) | {"checks": checks}))
    assert (status_size.size_of(fitted) < 256 << 10, "SlowNvlink" in [each.reason for each in fitted.checks]) == (
        True,
        True,
    )


@pytest.fixture(scope="module")
def scanned():
    return fleet("cable with no sign").scan()


def test_two_partners_decide_which_end_of_a_rail_is_at_fault(scanned):
    (bad,) = scanned.bad_nodes
    assert (bad.name, bad.expected_busbw_gbps, [(part.kind, part.name) for part in bad.parts]) == (
        "b",
        368,
        [("adapter", "mlx5_3")],
    )
    assert re.fullmatch(r"rail 3 runs at 6\d% with two partners", bad.parts[0].reading)
    assert logs.codes(scanned) == ["BadNodes", "FaultyParts"]


def test_a_scan_holds_each_nodes_nvlink_against_its_peers_in_its_first_round():
    class OnlyAlone(Fleet):
        def nvlink(self, node):
            return 0.86 if node == "b" else 1.03

        def rail(self, node, place):
            return 40

    healthy = fleet().scan()
    assert (healthy.progress.tests, healthy.groups[0].nvlink_busbw_gbps) == (3, pytest.approx(355, rel=0.05))
    status = OnlyAlone(fleet().hardware, 1, random.Random(0), 0.005).scan()
    assert [(node.name, node.reason) for node in status.bad_nodes] == [("b", "SlowNvlink")]


@pytest.fixture
def saved(scanned, file):
    status = scanned.dump() | {"cluster": "prod-7", "finishedAt": "2031-02-03T04:05:06Z"}
    status["badNodes"][0]["providerID"] = "aws:///us-east-1a/i-0abc"
    return file({"kind": "NcclScan", "metadata": {"name": "night"}, "spec": {}, "status": status})


@pytest.mark.parametrize("form", ["table", "csv", "markdown", "junit", "html"])
def test_every_report_is_a_ticket(cli, saved, form):
    out = cli("report", saved, "-o", form).out
    facts = (
        "2031-02-03",
        "prod-7",
        "us-east-1a/i-0abc",
        "368",
        "mlx5_3",
        "0000:4a:00.0",
        "a088:c203:004a:0001",
        "reseated",
    )
    assert [fact for fact in facts if fact not in out] == []
    assert "status." not in out


def test_the_page_has_a_map_of_rails_and_the_expected_line(cli, saved):
    page = cli("report", saved, "-o", "html").out
    assert (page.count('class="isFailed"'), page.count('class="isPassed"'), "expected 368" in page) == (2, 14, True)


def test_a_bundle_holds_the_report_the_result_and_the_log(cli, file, tmp_path):
    log = file(logs.table(), "a b.out")
    assert cli("report", log, "--bundle", tmp_path / "ticket.tgz").code == 0
    with tarfile.open(tmp_path / "ticket.tgz") as archive:
        assert archive.extractfile("ticket/1-a_b.out/run.log").read() == log.read_bytes()
        assert json.load(archive.extractfile("ticket/1-a_b.out/result.json"))["peakBusbwGBps"] == 487
    cli("report", log, "--bundle", tmp_path / "ticket.zip")
    assert "ticket/report.html" in zipfile.ZipFile(tmp_path / "ticket.zip").namelist()
    for target in (log, tmp_path / "no/such/folder.zip"):
        assert cli("report", log, "--bundle", target).code == 2
    assert log.read_text() == logs.table()
