import pytest

from ncclbench.api.errors import PlanError
from ncclbench.verdict import context
from testbed.benchmarks import resource
from tests import logs
from tests.logs import codes, info
from tests.specs import SETTINGS, plan, script

P5 = {"machine": "p5.48xlarge", "sizes": {"min": "1K", "factor": 4}}
MSCCLPP = {"library": "/opt/libmscclpp_nccl.so"}


def judged(before, nodes=2, peak=487, **spec):
    known = context.of_spec(plan(**P5, nodes=nodes, **spec).spec, SETTINGS.catalogue)
    return logs.result(logs.launched(before + logs.table(peak, nodes), nodes=nodes), known)


def banner(headers, library):
    return f"# nccl-tests version 2.17.6 nccl-headers={headers} nccl-library={library}\n"


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("NCCL_BUFFSIZE", "8M", "8388608"),
        ("NCCL_BUFFSIZE", "4MiB", "4194304"),
        ("NCCL_BUFFSIZE", "1e6", "1000000"),
        ("NCCL_BUFFSIZE", "0x10", "0x10"),
        ("NCCL_IB_DISABLE", True, "1"),
        ("NCCL_IB_DISABLE", "No", "0"),
        ("NCCL_IB_TIMEOUT", '"4"', "4"),
        ("NCCL_IB_TIMEOUT", "08", "8"),
        ("NCCL_NET_GDR_LEVEL", "pix", "PIX"),
        ("NCCL_ALGO", "ring; allreduce:^Tree", "ring;allreduce:^Tree"),
        ("MSCCLPP_ENABLE_NCCL_FALLBACK", "false", "0"),
        ("NCCL_ALGO", "all_reduce: Ring Tree", "allreduce:Ring,Tree"),
        ("NCCL_ALGO", "allreduse:ring", None),
        ("MSCCLPP_FORCE_NCCL_FALLBACK_OPERATION", "all_reduce, broadcast", "allreduce,broadcast"),
        ("RCCL_MSCCL_ENABLE", "true", "1"),
        ("MY_OWN", "8M", "8M"),
        ("NCCL_IB_TIMEOUT", "010", None),
        ("NCCL_IB_TIMEOUT", "8M", None),
        ("NCCL_NTHREADS", "many", None),
        ("NCCL_NTHREADS", "1.5", None),
        ("NCCL_ALGO", "Rnig", None),
        ("NCCL_P2P_LEVEL", "NVLINK", None),
        ("MSCCLPP_ENABLE_NCCL_FALLBACK", "maybe", None),
    ],
)
def test_a_value_is_converted_where_plain_and_else_refused(name, written, read):
    if read:
        made = plan(**P5, env={name: written}, sweep={"env": {name: [written]}}).spec
        assert (made.env[name], made.sweep.env[name]) == (read, [read])
    else:
        with pytest.raises(PlanError, match=name):
            plan(**P5, env={name: written})


def test_an_unknown_name_gets_the_nearest_real_one(cli, file):
    ran = cli("render", "-f", file(resource("a", P5 | {"env": {"NCCL_BUFSIZE": 1, "NCCL_TESTS_SPLIT": "MOD 8"}})))
    assert ran.err == "warning: NCCL has no variable NCCL_BUFSIZE. Did you mean NCCL_BUFFSIZE?\n"


def test_each_variable_is_confirmed_or_not():
    said = info("NCCL_CROSS_NIC set by environment to 1.", "NCCL_BUFFSIZE set by environment to 8388608.")
    result = judged(said, env={"NCCL_CROSS_NIC": 1, "NCCL_BUFFSIZE": "4M", "NCCL_IB_TC": 5})
    states = [(each.state, each.reported) for each in result.environment.variables]
    assert states == [("differs", "8388608"), ("confirmed", None), ("silent", None)]
    assert (result.phase, codes(result, "warning")) == ("Passed", ["SettingDiffers"])


@pytest.mark.parametrize(
    ("before", "spec", "phase", "code", "words"),
    [
        (info("NCCL version 2.9.9+cuda11.3"), {}, "Error", "NcclTooOld", ["2.9.9", "2.19"]),
        (banner(22707, 22707), {"minNcclVersion": "2.28"}, "Error", "NcclTooOld", ["2.27.7", "2.28"]),
        ("", {"minNcclVersion": "2.28"}, "Passed", "VersionNotChecked", ["2.28"]),
        (banner(23004, 22105), {}, "Passed", "NcclShadowed", ["2.21.5", "2.30.4"]),
        (info("NCCL version 2.27.7+cuda12.9"), {}, "Passed", "NcclShadowed", ["2.27.7", "2.30.4"]),
        (
            info("NCCL version 2.30.4+cuda13.0") + info("NCCL version 2.27.7+cuda12.9", host="host-1"),
            {},
            "Error",
            "NcclVersionMismatch",
            ["2.30.4", "2.27.7"],
        ),
    ],
)
def test_versions_are_named(before, spec, phase, code, words):
    result = judged(before, **spec)
    assert (result.phase, result.findings[0].code) == (phase, code)
    assert all(word in result.findings[0].message for word in words)


def test_an_undefined_symbol_tells_the_version_that_is_needed():
    assert "2.18.1" in logs.result("perf: symbol lookup error: perf: undefined symbol: ncclCommSplit\n").message


def test_in_analyze_an_old_version_warns_unless_a_floor_is_given(cli, file):
    log = file(info("NCCL version 2.9.9+cuda11.3") + logs.table())
    assert (cli("analyze", log).code, cli("analyze", log, "--min-nccl-version", "2.10").code) == (0, 3)
    assert "warning NcclTooOld" in cli("analyze", log).out


@pytest.mark.parametrize(
    ("operations", "forced"),
    [(None, "all"), ([], "none"), (["all_gather", "reduce_scatter"], "allgather,reducescatter")],
)
def test_mscclpps_fallback_means_the_same_in_every_version(operations, forced):
    text = script(**P5, mscclpp=MSCCLPP | {"fallback": {"operations": operations}})
    for word in ("ENABLE_NCCL_FALLBACK=1 ", "NCCL_LIB_PATH=libnccl.so.2 ", f"FORCE_NCCL_FALLBACK_OPERATION={forced} "):
        assert f"-x MSCCLPP_{word}" in text
    assert "FALLBACK" not in script(**P5, mscclpp=MSCCLPP)


@pytest.mark.parametrize(
    ("library", "nodes", "fallback", "loaded", "warnings"),
    [
        (800, 1, None, True, []),
        (800, 1, {"operations": ["all_gather"]}, True, []),
        (800, 1, {}, True, ["MscclppFellBack"]),
        (800, 2, {"operations": []}, True, ["MscclppFellBack"]),
        (23004, 1, None, False, ["MscclppNotLoaded"]),
    ],
)
def test_the_result_says_whose_figures_they_are(library, nodes, fallback, loaded, warnings):
    result = judged(banner(23004, library), nodes, mscclpp=MSCCLPP | {"fallback": fallback})
    assert (result.phase, result.environment.mscclpp, codes(result, "warning")) == ("Passed", loaded, warnings)
