"""What a later release stored opens here, while a user's own mistake is still refused."""

from copy import deepcopy

import pytest

from ncclbench.api import documents, stored
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from testbed.shell import REPOSITORY


def released(name):
    return documents.load_all((REPOSITORY / f"tests/stored/0.1.0/{name}.yaml").read_bytes())[0]


def with_later_fields(value, name=""):
    """An unknown field in every object that is not a free map."""
    if isinstance(value, list):
        return [with_later_fields(each) for each in value]
    if not isinstance(value, dict) or name in ("env", "settings", "nodeSelector", "requests", "limits", "metadata"):
        return value
    if any(isinstance(each, float) for each in value.values()) and name in ("busbwGBps", "figures"):
        return value
    return {key: with_later_fields(inner, key) for key, inner in value.items()} | {"later": {"a": 1}}


@pytest.mark.parametrize("name", ["benchmark", "scan", "running-scan", "schedule"])
def test_a_result_with_later_fields_gives_the_same_report(cli, file, name):
    before, after = (
        cli("report", file(body), "-o", "json") for body in (released(name), with_later_fields(released(name)))
    )
    assert (after.code, after.err, after.json) == (before.code, "", before.json)


def test_a_result_with_a_later_value_in_its_spec_is_compared(cli, file):
    later = released("benchmark")
    later["status"]["resolved"]["spec"] |= {"collectives": ["all_reduce_v2"], "sizes": {"max": "auto"}}
    ran = cli("compare", file(released("benchmark"), "a"), file(later, "b"), "-o", "json")
    assert (ran.code, ran.json["reason"]) == (0, "NoDrop")


@pytest.mark.parametrize("with_status", [False, True])
def test_a_misspelt_field_in_a_users_file_is_refused(cli, file, with_status):
    body = released("benchmark") | {"spec": {"machine": "p5.48xlarge", "noeds": 4}}
    ran = cli("render", "-f", file(body if with_status else body | {"status": None}))
    assert (ran.code, "did you mean nodes" in ran.err) == (2, True)


def test_what_was_left_out_is_named_and_the_document_is_left_alone():
    body = {"metadata": {"name": "a"}, "spec": {"nodes": 4, "later": 1, "sizes": {"min": "1K", "max": "auto"}}}
    before = deepcopy(body)
    read = stored.read(NcclBenchmark, body)
    assert (sorted(read.ignored), read.value.spec.nodes, read.value.spec.sizes.min) == (
        ["spec.later", "spec.sizes.max"],
        4,
        "1K",
    )
    assert (read.invalid.startswith("spec.sizes.max"), body) == (True, before)


@pytest.mark.parametrize(
    "later",
    [
        {"expect": {"collectives": [{"name": "later", "minBusbwGBps": 1}, {"name": "all_reduce", "minBusbwGBps": 9}]}},
        {"collectives": ["all_reduce", "all_reduce"]},
        {"collectives": ["later", "all_reduce", "later still"]},
        {"nodes": 3, "placement": {"nodeNames": ["a"]}},
    ],
)
def test_a_later_value_takes_no_floor_and_no_cancel_with_it(later):
    spec = {"cancel": True, "expect": {"collectives": [{"name": "all_reduce", "minBusbwGBps": 9}]}} | later
    read = stored.parse(NcclBenchmark, {"metadata": {"name": "a"}, "spec": spec}).spec
    assert (read.cancel, read.expect.of("all_reduce").min_busbw_gbps) == (True, 9)


def test_a_later_word_in_a_status_costs_only_its_own_item(cli, file):
    later = released("benchmark")
    findings = [{"code": "A", "severity": severity, "message": "."} for severity in ("notice", "info", "hint")]
    later["status"]["findings"] = findings
    ran = cli("report", file(later), "-o", "json")
    assert (ran.json["findings"], ran.json["runs"]) == (findings[1:2], later["status"]["runs"])
    later["status"]["phase"] = "Flaky"
    assert cli("report", file(later)).code == 2


def test_a_damaged_result_is_still_refused():
    with pytest.raises(InputError, match="peakBusbwGBps"):
        stored.parse(NcclBenchmark, {"metadata": {"name": "a"}, "status": {"peakBusbwGBps": "fast"}})


def test_a_write_keeps_the_fields_that_we_do_not_know():
    as_stored = {"phase": "Running", "later": 1, "timings": {"startedAt": 1, "later": 2}, "progress": {"run": 1}}
    as_read = {"phase": "Running", "timings": {"startedAt": 1}, "progress": {"run": 1}}
    ours = {"phase": "Passed", "timings": {"startedAt": 1, "finishedAt": 3}}
    assert stored.with_unknown_fields(ours, as_read, as_stored) == {
        "phase": "Passed",
        "later": 1,
        "timings": {"startedAt": 1, "finishedAt": 3, "later": 2},
    }
