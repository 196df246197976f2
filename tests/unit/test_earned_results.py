"""A benchmark, a comparison and a fleet's logs drop no failure that a layer below saw."""

import json
import random
import zipfile
from itertools import combinations
from xml.etree import ElementTree

import pytest

from ncclbench.api import masking
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.controllers.process import metrics
from ncclbench.logs.reader import read_bytes
from ncclbench.verdict import comparison, context
from testbed.simulated_hardware import Hardware
from testbed.simulated_parts import Fleet
from tests import logs
from tests.logs import codes
from tests.specs import SETTINGS, plan
from tests.unit.test_compare import SIZES, table
from tests.unit.test_devices import reading
from tests.unit.test_sweep import swept

NAMED = {"variants": [{"name": "custom"}]}
WRONG = logs.header() + "".join(logs.row(size, 480, wrong=3) for size in logs.SIZES) + logs.FOOTER


@pytest.mark.parametrize(
    ("text", "status", "phase", "reason"),
    [
        (logs.table(240), 0, "Failed", "LowBandwidth"),
        (WRONG, 1, "Failed", "DataCorruption"),
        (logs.header(), 139, "Error", "Segfault"),
    ],
)
def test_a_named_variant_is_judged_and_a_point_of_a_grid_is_not(cli, file, text, status, phase, reason):
    result, log = swept(NAMED, {"custom": (text, status)})
    assert (result.phase, result.reason, result.message.startswith("Variant custom: ")) == (phase, reason, True)
    ran = cli("analyze", file(log), "--machine", "p5.48xlarge", "-o", "junit")
    assert (ran.code != 0, ElementTree.fromstring(ran.out)[0].get("skipped")) == (True, "0")
    assert comparison.compare(swept(NAMED, {})[0], result, 8).phase != "Passed"
    assert swept({"env": {"A": [1]}}, {"A=1": (text, status)})[0].phase == "Passed"


@pytest.mark.parametrize(("busbw", "reason"), [(240, "VariantSlower"), (400, "Completed")])
def test_with_no_expected_figure_a_named_variant_is_judged_by_the_baseline(busbw, reason):
    assert logs.result(swept(NAMED, {"custom": (logs.table(busbw), 0)})[1]).reason == reason


def test_compare_reads_the_variants_too():
    before, after = (swept({"env": {"A": [1]}}, {"A=1": (logs.table(busbw), 0)})[0] for busbw in (480, 400))
    found = comparison.compare(before, after, 8)
    assert (found.phase, found.message.startswith("all_reduce of A=1 ")) == ("Failed", True)


def test_a_curve_that_collapses_fails_and_one_that_dips_warns():
    collapsed = logs.result(table(SIZES[-2:], 0.25))
    assert (collapsed.phase, collapsed.reason) == ("Failed", "BandwidthCollapsed")
    dipped = logs.result(table([size for size in SIZES if 1 << 20 <= size <= 256 << 20], 0.25))
    assert (dipped.phase, codes(dipped, "warning")) == ("Passed", ["BandwidthDip"])
    assert codes(logs.result(table(SIZES[-4:], 0.76)), "warning") == []


def pair(network, run=480):
    tail = "".join(f"#ncclbench | {line}\n" for line in logs.table(network, sizes=[4 << 30]).splitlines())
    check = f"#ncclbench check name=network\n{tail}#ncclbench checked status=0\n#ncclbench end"
    known = context.of_spec(plan(machine="p5.48xlarge", sizes={"min": "1K", "factor": 4}).spec, SETTINGS.catalogue)
    return logs.result(logs.launched(logs.table(run)).replace("#ncclbench end", check), known)


@pytest.mark.parametrize(
    ("network", "phase", "words"),
    [(250, "Failed", "second failed"), (325, "Failed", "network check"), (360, "Passed", "")],
)
def test_compare_reads_the_checks_and_a_new_failure(network, phase, words):
    found = comparison.compare(pair(365), pair(network, 470), 8)
    assert (found.phase, words in found.message) == (phase, True)
    assert comparison.compare(pair(network), pair(network), 8).phase == "Passed"


@pytest.mark.parametrize(("size", "factor"), [(4 << 30, 0.85), (256 << 10, 0.72), (4096, 0.6)])
def test_compare_fails_a_tuners_typical_bug(size, factor):
    assert comparison.compare(logs.result(table()), logs.result(table([size], factor)), 8).phase == "Failed"


def test_a_soak_test_exports_its_worst_cycle_and_a_crash_nothing():
    def exported(**run):
        status = {
            "phase": "Failed",
            "runs": [{"collective": "all_reduce", "phase": "Failed", "peakBusbwGBps": 487} | run],
        }
        return metrics.samples({"kind": "NcclBenchmark", "metadata": {}, "status": status}).get(
            "busbw_bytes_per_second"
        )

    assert exported(reason="LowBandwidth", worstCycleBusbwGBps=200) == {"all_reduce": 200e9}
    assert exported(reason="IbRetryExceeded") is None


RING = [(at, (at + 1) % 8) for at in range(8)]


def of_pair(team, busbw, above="", **options):
    text = above + logs.table(busbw, **options)
    return text.replace("host-0", f"gpu{team[0]}").replace("host-1", f"gpu{team[1]}")


def fleet_of(cli, tmp_path, texts, *flags):
    for index, text in enumerate(texts):
        (tmp_path / f"{index}.out").write_text(text)
    ran = cli("analyze", "--fleet", tmp_path, "-o", "json", *flags)
    return ran.code, {each["name"]: each["outcome"] for each in ran.json["nodes"] if each["outcome"] != "good"}


@pytest.mark.parametrize("flags", [[], ["--machine", "p5.48xlarge"]])
def test_each_table_of_a_file_is_a_test(cli, tmp_path, flags):
    whole = "".join(of_pair(team, 40 if 5 in team else 480) for team in RING)
    assert fleet_of(cli, tmp_path, [whole], *flags) == (1, {"gpu5": "bad"})


def test_a_smoke_test_above_the_real_run_vouches_for_nobody(cli, tmp_path):
    texts = [of_pair(team, 0.07, sizes=[1024, 4096]) + of_pair(team, 40 if 5 in team else 365) for team in RING]
    assert fleet_of(cli, tmp_path, texts) == (1, {"gpu5": "bad"})


@pytest.mark.parametrize(
    "odd",
    [
        lambda team: of_pair(team, 40, sizes=logs.SIZES[:-1]),
        lambda team: of_pair(team, 365, logs.info("NCCL_ALGO set by environment to Ring")),
        lambda team: of_pair(team, 480).partition("# Out of bounds")[0],
    ],
    ids=["other sizes", "other variables", "cut off"],
)
def test_a_host_that_nothing_was_compared_with_is_neither_good_nor_bad(cli, tmp_path, odd):
    teams = [*RING, (5, 7)] if "Out of" not in odd((0, 1)) else RING
    texts = [odd(team) if 5 in team else of_pair(team, 480) for team in teams]
    assert fleet_of(cli, tmp_path, texts) == (3, {"gpu5": "untested"})


def test_slow_pairs_of_another_size_cannot_vouch_for_each_other(cli, tmp_path):
    texts = [of_pair(team, 480) for team in ((0, 1), (2, 3), (4, 5))]
    texts += [of_pair(team, 40, sizes=logs.SIZES[:-1]) for team in ((6, 7), (8, 9))]
    assert fleet_of(cli, tmp_path, texts) == (3, {f"gpu{host}": "untested" for host in range(6, 10)})


def test_two_programs_that_each_print_as_rank_0_are_no_pair(cli, tmp_path):
    alone = [logs.table(480, nodes=1).replace("host-0", f"gpu{host}") for host in range(4)]
    (tmp_path / "a.out").write_text("".join(first + second for first, second in combinations(alone, 2)))
    assert cli("analyze", "--fleet", tmp_path).code == 2


SECRETS = {"HF_TOKEN": "hunter2hunter2", "https_proxy": "http://u:sesame99@proxy:3128", "NCCL_X_TOKEN": "swordfish"}


@pytest.mark.parametrize("form", ["table", "json", "yaml", "csv", "markdown", "junit", "html"])
def test_no_format_or_bundle_shows_a_secret(cli, file, tmp_path, form):
    crash = "run.sh: line 3: 77 Segmentation fault HF_TOKEN=hunter2hunter2 all_reduce_perf\n"
    log = file(logs.info("NCCL_X_TOKEN set by environment to swordfish") + logs.header() + crash, "a.log")
    resolved = {"spec": {"env": SECRETS}, "backend": "job", "jobName": "a", "why": "", "operatorVersion": "0.2.0"}
    status = {"phase": "Error", "message": "It printed hunter2hunter2.", "resolved": resolved}
    saved = file(
        {"kind": "NcclBenchmark", "metadata": {"name": "a"}, "spec": {"env": SECRETS}, "status": status}, "b.json"
    )
    ran = cli("report", log, saved, "-o", form, "--bundle", tmp_path / "t.zip")
    with zipfile.ZipFile(tmp_path / "t.zip") as bundle:
        shown = ran.out + "".join(bundle.read(name).decode() for name in bundle.namelist())
    assert (ran.code, "proxy:3128" in shown) == (3, True)
    assert [secret for secret in ("hunter2", "sesame99", "swordfish") if secret in shown] == []


def test_a_result_holds_no_secret_of_its_spec_and_the_ranks_get_it():
    made = plan(machine="p5.48xlarge", env=SECRETS)
    log = logs.launched(logs.header() + "wrapper: bad value hunter2hunter2\n", status=3)
    shown = json.dumps(logs.result(log, context.of_spec(made.spec, SETTINGS.catalogue)).dump())
    assert ("bad value ********" in shown, made.spec.env["HF_TOKEN"]) == (True, "hunter2hunter2")


@pytest.mark.parametrize(
    "text",
    [
        "NCCL_IB_PKEY=1",
        "MAX_TOKENS=4096",
        "topologyKey=zone",
        "HF_TOKEN_PATH=/a",
        "PWD=/home",
        "all 3 runs passed: yes",
        "https://a.io/b@c",
        "https://a.io:8443/b@c",
        "sk-prod-h100-worker-3 is bad",
        "the token has expired",
        "3 of 4 pairs did not pass: n1",
        "https_proxy=http://proxy:3128",
    ],
)
def test_what_is_no_secret_stays(text):
    assert masking.text(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("http://u:pa/ss99@proxy:3128", "http://u:*@proxy:3128"),
        ("ALL_PROXY=u:sesame99@proxy:3128 run", "ALL_PROXY=u:*@proxy:3128 run"),
        ("SLURM_JWT=abc.def run", "SLURM_JWT=* run"),
        ("wrap --token hunter2 all_reduce_perf", "wrap --token * all_reduce_perf"),
        ("password: hunter2", "password: *"),
        ("Authorization: Basic dTpw", "Authorization: Basic *"),
        ('HF_TOKEN="unclosed', 'HF_TOKEN="*"'),
        ('HF_TOKEN=\\"a b\\" run', 'HF_TOKEN=\\"*\\" run'),
        ("- name: HF_TOKEN\n  value: hunter2\nnext", "- name: HF_TOKEN\n  value: *\nnext"),
        ("https://hooks.slack.com/services/T0/B0/x1", "https://hooks.slack.com/services/*"),
        ("https://a.io/b?sv=1&sig=abc%3D", "https://a.io/b?sv=1&sig=*"),
    ],
)
def test_a_secret_is_masked_however_it_is_written(text, shown):
    assert masking.text(text) == shown.replace("*", "********")


def test_a_password_that_equals_one_of_our_words_spoils_no_result():
    saved = {"phase": "Passed", "env": {"DB_PASSWORD": "Passed", "ALL_PROXY": "u:sesame99@proxy"}}
    assert masking.document(saved) == {
        "phase": "Passed",
        "env": {"DB_PASSWORD": "********", "ALL_PROXY": "u:********@proxy"},
    }


def named_parts(result):
    return {(part.node, part.name) for each in result.findings or () for part in each.parts or ()}


def slow_pair(adapters, extra=""):
    """`adapters` holds each node's names by slot, or None for a port that is down. Slots 0 to 7 are beside the GPUs."""
    head = tail = ""
    for at, own in enumerate(adapters):
        listing = " ".join(
            f"[{n}]{name}:1/IB" for n, name in enumerate(each for each in own.values() if "!" not in each)
        )
        head += logs.info(f"NET/IB : Using {listing} ; OOB", host=f"host-{at}")
        for slot in range(10):
            switch = f"pci0000:{slot}0/0000:{slot}0:01.0/0000:{slot}1:00.0/0000:{slot}2"
            tail += (
                reading(f"node-{at}", "gpu", f"GPU {slot}", path=f"{switch}:00.0/0000:{slot}3:00.0") if slot < 8 else ""
            )
            if slot in own:
                state, path = "1: DOWN" if "!" in own[slot] else "4: ACTIVE", f"{switch}:01.0/0000:{slot}4:00.0"
                tail += reading(
                    f"node-{at}", "adapter", own[slot].strip("!"), state=state, rate="400 Gb/sec", path=path
                )
    log = logs.launched(head + logs.table(200)).replace("#ncclbench end", f"{tail}{extra}#ncclbench end")
    return logs.result(
        log, context.of_flags(context.Context(), SETTINGS.catalogue, "gd-8xh100ib-i128", read_bytes(b""))
    )


def test_a_card_that_is_absent_at_boot_is_named_by_its_address():
    renamed = {slot: f"mlx5_{at}" for at, slot in enumerate([0, 1, 2, 4, 5, 6, 7])}
    result = slow_pair([{slot: f"mlx5_{slot}" for slot in range(8)}, renamed])
    assert named_parts(result) == {("node-1", "the adapter at 0000:34:00.0")}


def test_a_storage_port_that_is_down_is_not_named():
    usual = {slot: f"mlx5_{slot}" for slot in range(10)}
    assert named_parts(slow_pair([usual | {8: "mlx5_8!"}, usual])) == set()
    assert named_parts(slow_pair([usual | {3: "mlx5_3!"}, usual])) == {("node-0", "mlx5_3")}


@pytest.mark.parametrize(("micros", "parts"), [(9_000_000, {("b", "GPU 3")}), (150_000, set())])
def test_a_moment_of_heat_explains_no_slow_rail(monkeypatch, micros, parts):
    fleet = Fleet({"a": Hardware(), "b": Hardware(fault="gpu hot", place=3)}, 0.4, random.Random(0))
    whole = fleet.log
    monkeypatch.setattr(fleet, "log", lambda job: whole(job).replace("+9000000", f"+{micros}"))
    assert named_parts(fleet.benchmark(BenchmarkSpec(), ["a", "b"])) == parts
