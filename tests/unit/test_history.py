"""The record of a fleet's tests, what is recognised in it, and its report."""

import json
import random
import time
import zipfile

import pytest

from ncclbench.api.scan import ScanSpec
from ncclbench.history import known_faults, record, summary
from ncclbench.history.record import DAY, Registration
from ncclbench.platforms.nodes import Node
from testbed.simulated_hardware import Hardware
from testbed.simulated_history import Past
from testbed.simulated_parts import Fleet

NOW = 1000 * DAY
PERIOD = summary.Period(NOW - 90 * DAY, NOW)


def seen(name, uid, days_ago, outcome="good", provider=None, serials="", part=None):
    installed = ",".join(f"mlx5_{at}={serial}@1" for at, serial in enumerate(serials))
    parts = [["mlx5_0", part]] if part else None
    test = record.Test(
        NOW - int(days_ago * DAY), "a/scan", f"{uid}{days_ago}", outcome, 300, "LowBandwidth", parts=parts
    )
    return Registration(name, uid, provider, "h100", "rack", 8, installed or None, [test])


def reported(*records, nodes=None):
    return summary.report(record.merged([], records), nodes, PERIOD)


@pytest.mark.parametrize(
    ("first", "second", "is_one"),
    [
        ({}, {"name": "a"}, True),
        ({"provider": "p"}, {"provider": "p"}, True),
        ({"provider": "p"}, {"name": "a", "provider": "q"}, False),
        ({"provider": "p", "serials": "rstu"}, {"provider": "q", "serials": "rstx"}, True),
        ({"provider": "p", "serials": "rstu"}, {"name": "a", "provider": "p", "serials": "wxyz"}, False),
        ({"serials": "rstu"}, {"serials": "rxyz"}, False),
    ],
)
def test_a_machine_is_known_by_its_serials_then_its_provider_then_its_name(first, second, is_one):
    bad = seen("a", "1", 9, "bad", **first)
    again = seen(**{"name": "b", "uid": "2", "days_ago": 5} | second)
    assert (len(reported(bad, again).machines) == 1) == is_one
    warnings = known_faults.recognised(known_faults.updated([], [bad], NOW), [again])
    assert [each.code for each in warnings] == ["MachineReturned"] * is_one


def test_a_faulty_part_is_known_in_another_machine_after_its_own_was_repaired():
    faults = known_faults.updated([], [seen("a", "1", 9, "bad", serials="rstu", part="r")], NOW)
    faults = known_faults.updated(faults, [seen("a", "1", 8, serials="qstu")], NOW)
    (warning,) = known_faults.recognised(faults, [seen("b", "2", 1, serials="wrxy")])
    assert (warning.code, "mlx5_1 of b" in warning.finding.message) == ("FaultyPartMoved", True)
    twins = [seen(name, name, 1, serials="wrxy") for name in "bc"]
    assert list(known_faults.recognised(faults, twins)) == []


def test_faults_repairs_and_lost_hours_are_counted_within_the_period():
    outcomes = {100: "bad", 89: "good", 10: "bad", 9: "bad", 8.5: "partial", 8: "good", 1: "bad", 0.5: "inconclusive"}
    found = reported(*(seen("a", "1", days, outcome) for days, outcome in outcomes.items()), seen("b", "2", 3))
    assert [each.gpu_hours_lost for each in found.faults] == [192, 384, 192]
    assert (found.median_hours_to_repair, [each.name for each in found.repeat_offenders]) == (156, ["a"])
    assert (found.phase, found.usable_nodes, found.whole_domains) == ("Failed", 1, 0)


@pytest.mark.parametrize(("outcome", "state"), [("bad", "bad"), ("good", "untested")])
def test_registering_again_keeps_a_failure_and_voids_a_pass(outcome, state):
    nodes = {"new": Node("new", uid="2", provider_id="p")}
    found = reported(seen("old", "1", 2, outcome, "p"), seen("other", "3", 2, provider="q"), nodes=nodes)
    assert [(each.name, each.state, each.earlier_names) for each in found.machines] == [
        ("new", state, ["old"]),
        ("other", "gone", None),
    ]
    assert found.phase != "Passed"


def test_running_nodes_with_the_same_virtual_serials_stay_apart():
    tested = [seen("a", "1", 9, "bad", serials="rs"), seen("b", "2", 5, serials="rs")]
    found = reported(*tested, nodes={"a": Node("a", uid="1"), "b": Node("b", uid="2")})
    assert [(each.name, each.state) for each in found.machines] == [("a", "bad"), ("b", "good")]
    assert list(known_faults.recognised(known_faults.updated([], tested[:1], NOW), tested[1:], {"1", "2"})) == []


def test_saved_scans_keep_machines_of_one_name_apart_and_forget_those_before_the_period():
    found = reported(seen("a", None, 9, "bad", "p"), seen("a", None, 5, provider="q"), seen("b", None, 200, "bad"))
    assert sorted((each.provider_id, each.state) for each in found.machines) == [("p", "bad"), ("q", "good")]


@pytest.mark.parametrize(("method", "state"), [("large", "good"), ("small", "bad")])
def test_a_saved_pass_ends_only_a_fault_that_was_found_in_the_same_way(method, state):
    bad, good = seen("a", None, 9, "bad"), seen("a", None, 5)
    bad.tests = [bad.tests[0]._replace(method="large")]
    good.tests = [good.tests[0]._replace(method=method)]
    assert reported(bad, good).machines[0].state == state


def test_the_record_is_bounded_and_keeps_each_change_for_a_year():
    kept = []
    for hour in range(500 * 24, 0, -6):
        new = seen("a", "1", hour / 24, "bad" if hour == 360 * 24 else "good")
        kept = record.thinned(record.merged(kept, [new, new]), new.tests[0].time)
    ((own,),) = [record.unpacked(record.packed(kept), "")]
    assert (len(own.tests) < 100, [test.outcome for test in own.tests].count("bad")) == (True, 1)
    assert NOW - 401 * DAY < own.tests[0].time < NOW - 390 * DAY


def test_a_full_shard_gives_up_the_nodes_that_never_failed_first():
    tested = [each for _, own in Past(300, 7, NOW).each_day() for each in own]
    bad = {each.name for each in tested if each.tests[0].outcome == "bad"}
    content = record.packed_within(tested, 10_000)
    assert len(content) <= 10_000
    assert set() < bad <= {each.name for each in record.unpacked(content, "")}


@pytest.fixture(scope="module")
def accepted():
    def scan(*hardware):
        fleet = Fleet(
            {f"n{at}": each for at, each in enumerate([*hardware, *[Hardware()] * 3])}, 0.999, random.Random(0), 0.002
        )
        return fleet.scan(ScanSpec(accept=True, duration="8h")).dump()

    return {
        "clean": scan(Hardware()),
        "errors": scan(Hardware(fault="cable with errors", place=2)),
        "swapped": scan(Hardware(spare_adapter=(3, "aaaa:bbbb:cccc:dddd"))),
    }


def test_an_acceptance_states_each_criterion_and_every_part(accepted, cli, file):
    status = accepted["clean"]
    assert (status["phase"], [each.get("met") for each in status["criteria"]]) == (
        "Passed",
        [True] * 4 + [None, True, True],
    )
    assert {"name": "GPU 3", "serial": "1652923010003", "firmware": "96.00.74.00.01"} in status["nodes"][3]["installed"]
    page = cli("report", file(status), "-o", "markdown").out
    assert [each in page for each in ("A real training job", "28.39.1002", "A soak of 8h")] == [True] * 3


def test_rising_errors_at_full_speed_are_not_accepted(accepted):
    status = accepted["errors"]
    assert (status["phase"], status["reason"], status["counts"]["good"]) == ("Failed", "NotAccepted", 4)
    assert "mlx5_2 of n0" in status["message"]


def test_a_saved_refusal_is_no_usable_node_and_has_a_ticket(accepted, cli, tmp_path):
    (tmp_path / "deep/first/logs").mkdir(parents=True)
    (tmp_path / "deep/first/result.json").write_text(json.dumps(accepted["errors"]))
    (tmp_path / "deep/first/logs/pair.log").write_text("its log")
    found = cli("report", "fleet", "--from", tmp_path, "-o", "json").json
    assert (found["phase"], found["usableNodes"]) == ("Failed", 3)
    for place in (tmp_path, tmp_path / "deep/first"):
        ran = cli("report", "node/n0", "--from", place, "--bundle", tmp_path / "t.zip")
        with zipfile.ZipFile(tmp_path / "t.zip") as ticket:
            assert "t/2-first/pair.log" in ticket.namelist(), ran.err


def test_two_acceptances_show_a_part_that_is_gone(accepted, cli, file):
    later = json.loads(json.dumps(accepted["clean"]))
    gone = later["nodes"][3]["installed"].pop()
    found = cli("compare", file(accepted["clean"], "a"), file(later, "b"), "-o", "json").json
    assert [(each["name"], each["after"]) for each in found["parts"]] == [(f"n3: {gone['name']}", "absent")]


def test_two_acceptances_show_a_swapped_part(accepted, cli, file):
    found = cli("compare", file(accepted["clean"], "a"), file(accepted["swapped"], "b"), "-o", "json").json
    assert [(each["name"], each["after"]) for each in found["parts"]] == [
        ("n0: serial of mlx5_3", "aaaa:bbbb:cccc:dddd")
    ]


@pytest.mark.parametrize("form", ["table", "wide", "json", "yaml", "csv", "markdown", "junit", "html"])
def test_a_folder_of_saved_scans_is_a_history_in_every_format(accepted, cli, tmp_path, form):
    (tmp_path / "first").mkdir()
    (tmp_path / "first/result.json").write_text(json.dumps(accepted["clean"]))
    ran = cli("report", "fleet", "--from", tmp_path, "--since", "1w", "-o", form)
    assert (ran.code, "n3" in ran.out or "4 of 4 nodes are usable" in ran.out) == (0, True), ran.err


@pytest.mark.long
def test_the_page_is_searched_and_sorted_by_keyboard_in_a_browser(cli, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    from testbed.browser import chromium
    from testbed.shell import until

    records = record.merged([], (each for _, own in Past(400, 90, int(time.time())).each_day() for each in own))
    records[0].tests[-1] = records[0].tests[-1]._replace(busbw=1.5, notes=["</script><img src=x>"])
    records[0].tests.append(records[0].tests[-1]._replace(time=int(time.time()), scan_id="last"))
    (tmp_path / "nodes").mkdir()
    (tmp_path / "nodes/all.json.gz").write_bytes(record.packed(records))
    (tmp_path / "page.html").write_text(cli("report", "fleet", "--from", tmp_path, "-o", "html").out)
    with chromium() as browser:

        def text(selector):
            return browser.find_element("css selector", selector).text

        def press(*keys):
            ActionChains(browser).send_keys(*keys).perform()

        browser.get((tmp_path / "page.html").as_uri())
        until(lambda: text("#count") == "100 of 400 shown", "the table")
        assert len(browser.find_elements("css selector", "#map i")) == 400
        press("/", *[Keys.TAB] * 5, Keys.ENTER)
        assert " 1.5 " in text("#nodes tr")
        press(*[Keys.TAB] * 3, Keys.ENTER)
        assert ("</script><img src=x>" in text("#node-tests"), "28.39.1002" in text("#node-parts")) == (True, True)
        press(Keys.ESCAPE, "/", "rack-003")
        assert (text("#count"), browser.get_log("browser")) == ("18 of 18 shown", [])
