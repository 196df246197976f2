"""Readings, from small tables."""

import pytest

from ncclbench import judge_log, plan_benchmark, read_log
from ncclbench.devices import hosts, oddities
from ncclbench.devices.fabric import Fabric
from ncclbench.findings.finding import finding
from ncclbench.logs import markers
from ncclbench.verdict.context import Context
from tests import logs


def reading(node, kind, name="", **values):
    return f"#ncclbench reading {markers.pairs(node=node, kind=kind, name=name or None, **values)}\n"


def read(*lines):
    found = hosts.read(read_log("".join(lines)).launch)
    return found, Fabric(found, {}, 1, on_sockets=False)


def test_a_ticket_has_the_serial_on_the_board_where_a_gpu_also_has_a_uuid():
    found, _ = read(reading("a", "gpu", "GPU 0", uuid="GPU-1234", serial="165492"))
    assert found["a"].devices[0].as_part().serial == "165492"


@pytest.mark.parametrize(("seconds", "is_odd"), [(60, True), (36_000, False)])
def test_a_counter_may_rise_further_in_a_longer_run(seconds, is_odd):
    adapter = reading("a", "adapter", "mlx5_0", state="4: ACTIVE", rate="400 Gb/sec", symbol_error="+300")
    assert bool(oddities.find(*read(adapter, reading("a", "node", seconds=seconds)))) == is_odd


def test_two_ports_carry_no_more_than_their_slot():
    slot = {"state": "4: ACTIVE", "rate": "200 Gb/sec", "max_link_width": 16, "max_link_speed": "16.0 GT/s"}
    ports = (reading("a", "adapter", f"mlx5_{at}", path=f"0000:01:00.{at}", **slot) for at in range(2))
    assert read(*ports)[1].gbits() == pytest.approx(205, abs=1)


def test_wrong_values_are_reported_after_an_eviction():
    log = logs.launched(logs.header() + logs.row(1024, 1, wrong=5), status=1, end="Terminated")
    judged = logs.result(log, Context(interruption=finding("WorkerEvicted", "It was evicted")))
    assert (judged.phase, logs.codes(judged, "error")[:2]) == ("Failed", ["WorkerEvicted", "DataCorruption"])


def with_rails(speeds, nics, present=(), down=()):
    """Two nodes of 8 GPUs, each behind a PCIe switch of its own, with adapters beside the GPUs that are `present`."""
    machine = {"platform": "infiniband", "gpu": "H100", "gpus": 8, "nics": nics, "networkGbits": 400 * (nics or 8)}
    values = {"machines": {"m": machine}}
    plan = plan_benchmark({"machine": "m", "checks": ["rails"], "sizes": {"min": "1K", "factor": 4}}, values=values)
    listing = " ".join(f"[{at}]mlx5_{gpu}:1/IB" for at, gpu in enumerate(each for each in present if each not in down))
    head = (
        "".join(logs.info(f"NET/IB : Using {listing} ; OOB", host=f"host-{at}") for at in range(2)) if present else ""
    )
    tail = ""
    for rail, speed in enumerate(speeds):
        table = logs.table(speed, gpus=1, sizes=[1 << 30]).splitlines(keepends=True)
        tail += f"#ncclbench check name=rails rail={rail}\n{''.join(f'#ncclbench | {line}' for line in table)}"
        tail += "#ncclbench checked status=0\n"
    for node, gpu in ((node, gpu) for node in ("node-0", "node-1") for gpu in range(8) if present):
        switch = f"pci0000:{gpu}0/0000:{gpu}0:01.0/0000:{gpu}1:00.0/0000:{gpu}2"
        tail += reading(node, "gpu", f"GPU {gpu}", path=f"{switch}:00.0/0000:{gpu}3:00.0")
        if gpu in present:
            state = "1: DOWN" if gpu in down else "4: ACTIVE"
            tail += reading(node, "adapter", f"mlx5_{gpu}", state=state, path=f"{switch}:01.0/0000:{gpu}4:00.0")
    log = logs.launched(head + logs.table(340 if nics == 4 else 470)).replace("#ncclbench end", f"{tail}#ncclbench end")
    return [each.rail for each in judge_log(read_log(log), plan, values=values).checks if each.phase != "Passed"]


@pytest.mark.parametrize("nics", [8, None])
@pytest.mark.parametrize("down", [[3], [1, 3, 5, 7]])
def test_ports_that_are_down_on_every_node_are_no_design(nics, down):
    assert with_rails([8 if rail in down else 46 for rail in range(8)], nics, range(8), down) == down


@pytest.mark.parametrize("present", [[0, 2, 4, 6], []])
def test_gpus_that_a_machine_has_no_adapter_for_are_not_at_fault(present):
    assert with_rails([46, 12] * 4, 4, present) == []
    assert 0 in with_rails([20, 12, *[46, 12] * 3], 4, present)
