"""`scan_fleet` on made-up hosts, whose logs follow from the command that they are given."""

import asyncio
import os
import re
import subprocess
import sys
import threading
import time

import pytest

import ncclbench
from testbed.shell import REPOSITORY
from tests import logs
from tests.specs import SETTINGS

HOSTS = [f"gpu-{index}" for index in range(8)]
PLAIN = {"template": {"spec": {"checks": []}}}
P5 = "p5.48xlarge"


def output(hosts, command, env, gpus, slow=()):
    """On a slow host, rail 3 has 40% of its speed."""
    flags = dict(zip(command[1::2], command[2::2], strict=True))
    sizes = [int(flags["-b"])]
    while sizes[-1] * int(flags["-f"]) <= int(flags["-e"]):
        sizes.append(sizes[-1] * int(flags["-f"]))
    rail = env.get("NCCL_TESTS_DEVICE")
    share = 0.4 if set(slow) & set(hosts) and rail in (None, "3") else 1
    speed = 360 if len(hosts) == 1 else (46 if rail else 365) * share
    table = logs.table(speed, len(hosts), gpus, command[0].removesuffix("_perf"), sizes)
    return re.sub(r"host-(\d+)", lambda match: hosts[int(match[1])], table)


def with_slow(*slow):
    return lambda test: output(test.hosts, test.command, test.env, test.ranks_per_host or 8, slow)


@pytest.mark.parametrize("machine", [P5, None])
@pytest.mark.parametrize("spec", [PLAIN, None])
def test_a_slow_host_is_named_and_a_healthy_fleet_passes(machine, spec):
    status = ncclbench.scan_fleet(HOSTS, with_slow("gpu-5"), machine, spec).dump()
    assert (status["phase"], [each["name"] for each in status["badNodes"]]) == ("Failed", ["gpu-5"])
    parts = [each["name"] for each in status["badNodes"][0].get("parts", ())]
    assert parts == (["rail 3"] if machine and not spec else [])
    status = ncclbench.scan_fleet(HOSTS, with_slow(), machine, spec)
    assert (status.phase, status.counts.good, status.bandwidth_judged) == ("Passed", 8, bool(machine))


def test_pairs_run_at_once_within_their_domains_and_share_no_host():
    lock, engaged, most, seen = threading.Lock(), set(), [], []

    def run(test):
        with lock:
            assert engaged.isdisjoint(test.hosts)
            engaged.update(test.hosts)
            most.append(len(engaged))
            seen.append(test)
        time.sleep(0.2)
        with lock:
            engaged.difference_update(test.hosts)
        return with_slow()(test)

    domains = {host: index % 2 for index, host in enumerate(HOSTS)}
    assert ncclbench.scan_fleet(domains, run, P5, PLAIN | {"maxParallel": 3}).phase == "Passed"
    assert (max(most), [len({domains[host] for host in test.hosts}) for test in seen]) == (6, [1] * 4)
    assert (seen[0].command[0], seen[0].env) == ("all_reduce_perf", {"NCCL_DEBUG": "INFO", "NCCL_ALGO": "Ring"})


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda text: "", "NoResults"),
        (lambda text: text[: len(text) * 3 // 4], "Incomplete"),
        (lambda text: "srun: error: Unable to create step for job 12: Requested nodes are busy", "Cancelled"),
    ],
)
def test_a_log_that_is_not_the_test_never_passes(spoil, reason):
    status = ncclbench.scan_fleet(HOSTS, lambda test: spoil(with_slow()(test)), P5, PLAIN)
    assert (status.phase, status.reason, status.bad_nodes) == ("Error", reason, None)


def test_an_error_of_the_function_is_raised_and_a_running_event_loop_does_no_harm():
    async def in_a_notebook():
        ncclbench.scan_fleet(HOSTS, lambda test: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        asyncio.run(in_a_notebook())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"hosts": "gpu-0,gpu-1"}, "list of names"),
        ({"hosts": ["a", "a", "b"]}, "more than once"),
        ({"hosts": ["a"]}, "at least two"),
        ({"machine": "p5.48large"}, "did you mean p5.48xlarge"),
        ({"spec": {"tolerance": 5}}, "did you mean tolerancePercent"),
        ({"spec": {"onBadNode": "Taint"}}, "only in Kubernetes"),
        ({"run": lambda test: None}, "returned NoneType"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(ncclbench.InputError, match=words):
        ncclbench.scan_fleet(**{"hosts": HOSTS, "run": with_slow()} | arguments)


@pytest.mark.long
def test_the_example_prints_what_its_page_says(tmp_path):
    code, printed = re.findall(r"```\w*\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.S)[2:]
    (tmp_path / "srun").write_text(
        f"#!{sys.executable}\nimport os, sys\nfrom tests.unit.test_scan_fleet import output\n"
        "options = dict(each.split('=') for each in sys.argv if each.startswith('--'))\n"
        "hosts, ranks = options['--nodelist'].split(','), int(options['--ntasks-per-node'])\n"
        "print(output(hosts, sys.argv[len(options) + 1 :], os.environ, ranks, ['gpu-3']))\n"
    )
    (tmp_path / "srun").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(REPOSITORY)]))
    ran = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == (printed, "")


@pytest.mark.parametrize("hosts", [HOSTS, [f"10.0.0.{index}" for index in range(8)]])
@pytest.mark.parametrize("always", [["gpu-0", "gpu-1"], ["login-a", "login-b"], ["10.0.0.0", "10.0.0.1"]])
def test_a_launcher_that_ignores_its_hosts_never_passes(hosts, always):
    status = ncclbench.scan_fleet(hosts, lambda test: output(always, test.command, test.env, 8), P5, PLAIN)
    assert (status.phase, "RanElsewhere" in [each.reason for each in status.nodes]) == ("Error", True)


def test_hosts_may_have_other_names_than_their_addresses_and_tagged_output():
    def run(test):
        names = [f"ip-{host.replace('.', '-')}" for host in test.hosts]
        return re.sub("(?m)^", "[1,0]<stdout>:", output(names, test.command, test.env, test.ranks_per_host))

    assert ncclbench.scan_fleet([f"10.0.0.{index}" for index in range(4)], run, P5).phase == "Passed"


@pytest.mark.parametrize("hosts", [1, 2])
def test_a_run_or_a_check_with_too_few_ranks_is_no_pass(hosts):
    def run(test):
        is_short = "gpu-1" in test.hosts and len(test.hosts) == hosts
        return output(test.hosts, test.command, test.env, 2 if is_short else test.ranks_per_host)

    status = ncclbench.scan_fleet(HOSTS, run, P5)
    assert (status.phase, status.nodes[1].outcome, status.nodes[1].reason) == ("Error", "untested", "TooFewRanks")


def test_every_machine_of_the_catalogue_gets_its_tests():
    def reason(machine):
        return ncclbench.scan_fleet(HOSTS[:2], lambda test: "", machine, PLAIN).reason

    assert [name for name in SETTINGS.catalogue.machines if reason(name) != "NoResults"] == []
