"""Whether the ranks ran the libraries and the settings that were meant."""

import re
from collections.abc import Mapping

from ncclbench.api.base import version_numbers
from ncclbench.api.codes import Code
from ncclbench.api.result import NOT_USED, Environment, Outcome, Run, Variable
from ncclbench.api.spec import DEFAULT_MIN_NCCL_VERSION
from ncclbench.api.sweep import Mscclpp, Variant
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.facts import Facts, version_of_code
from ncclbench.logs.markers import Launch
from ncclbench.planning.libraries import forced_to_fall_back
from ncclbench.platforms.vendors import find_gpu
from ncclbench.platforms.vendors.nvidia import NVIDIA
from ncclbench.verdict import unused_settings
from ncclbench.verdict.context import Context

# The first release with each call. Source: src/nccl.h.in in the tags of NVIDIA/nccl.
_SYMBOLS = {
    "ncclSend": "2.7.3", "ncclRecv": "2.7.3", "ncclRedOpCreatePreMulSum": "2.11.4", "ncclRedOpDestroy": "2.11.4",
    "ncclGetLastError": "2.13.4", "ncclCommInitRankConfig": "2.14.3", "ncclCommFinalize": "2.14.3",
    "ncclCommSplit": "2.18.1", "ncclCommRegister": "2.19.1", "ncclCommDeregister": "2.19.1", "ncclMemAlloc": "2.19.1",
    "ncclMemFree": "2.19.1", "ncclGroupSimulateEnd": "2.22.3", "ncclCommInitRankScalable": "2.23.4",
    "ncclCommWindowRegister": "2.27.3", "ncclCommShrink": "2.27.3", "ncclAlltoAll": "2.28.3", "ncclGather": "2.28.3",
    "ncclDevCommCreate": "2.28.3", "ncclCommRevoke": "2.28.7", "ncclCommGrow": "2.29.2", "ncclPutSignal": "2.29.2",
}  # fmt: skip


def details(code: str, evidence: str, facts: Facts, env: Mapping[str, str]) -> str:
    """The versions, variable or adapter behind a cause, to follow its message."""
    if code == Code.NcclVersionMismatch:
        coded = [version_of_code(int(each)) for each in re.findall(r"version (\d{4,6})\b", evidence)]
        return f": {' and '.join(versions[:4])}" if (versions := coded or facts.values("version")) else ""
    if code == Code.GkeConfigRefused and (setting := re.search(r"enforced: (\w+=.{0,200}\))", evidence)):
        return f": {setting[1]}"
    if code == Code.NetPluginMissing and "any NET plugin" in evidence and "NCCL_NET" in env:
        return f", so no network is called {env['NCCL_NET'][:100]}"
    if code in (Code.IbAsyncEvent, Code.AdapterEvent) and (
        adapter := re.search(r"NET/\w+ : (\w{1,40}:\d+) ", evidence)
    ):
        return f": {adapter[1]}"
    if code == Code.NcclTooOld and (symbol := re.search(r"undefined symbol: (\w{1,60})", evidence)):
        loaded = f"{facts.first('version')} " if facts.first("version") else ""
        since = f", which came with {_SYMBOLS[symbol[1]]}" if symbol[1] in _SYMBOLS else ""
        return f": {loaded or 'it '}lacks {symbol[1]}{since}"
    return ""


def check(run: Run, facts: Facts, launch: Launch, context: Context) -> list[OutcomeFinding]:
    """Returns what is amiss with the libraries and settings, and notes in the run what became of each."""
    environment = run.environment
    assert environment
    setup = context.setup(run.variant)
    unused = unused_settings.find(facts, setup, context.platform.env if context.platform else {})
    variables = {name: _variable(name, value, facts.settings) for name, value in (setup.env or {}).items()}
    for name in filter(None, (each.variable for each in unused)):
        variables[name] = Variable(name=name, state="differs", reported=NOT_USED)
    environment.variables = [variables[name] for name in sorted(variables)] or None
    notes = [unused_settings.as_finding(each, facts, launch) for each in unused if run.rows]
    for each in variables.values():
        if each.state == "differs" and not each.is_unused:
            message = f"{each.name} was set to {(setup.env or {})[each.name]}, and NCCL read {each.reported}"
            notes.append(finding(Code.SettingDiffers, message))
    if setup.mscclpp and run.rows:
        environment.mscclpp = bool(environment.mscclpp)
    if run.rows and environment.mscclpp is not None:
        notes += _mscclpp(run, facts, setup.mscclpp, context)
    return notes + ([] if environment.mscclpp else _versions(environment, facts, context, setup))


def _variable(name: str, value: str | int, settings: dict[str, str]) -> Variable:
    if name not in settings:
        return Variable(name=name, state="silent")
    asked, reported = str(value).lower(), settings[name].lower()
    if re.fullmatch(r"0x[0-9a-f]+", asked):
        asked = str(int(asked, 16))
    # NCCL reports a level by its name, and we keep only the start of a long value.
    same = asked == reported or (len(reported) > 150 and asked.startswith(reported))
    if same or (name.endswith("_LEVEL") and asked.isdecimal() != reported.isdecimal()):
        return Variable(name=name, state="confirmed")
    return Variable(name=name, state="differs", reported=settings[name])


def _versions(environment: Environment, facts: Facts, context: Context, setup: Variant) -> list[OutcomeFinding]:
    if not (loaded := environment.nccl_version):
        if context.min_nccl_version in (None, DEFAULT_MIN_NCCL_VERSION):
            return []
        message = f"The log shows no version of NCCL, so it was not checked against {context.min_nccl_version}"
        return [finding(Code.VersionNotChecked, message)]
    notes, floor = [], context.min_nccl_version or DEFAULT_MIN_NCCL_VERSION
    evidence = next((line.text for line in facts.lines("version") + facts.lines("library_code")), None)
    if version_numbers(loaded) < version_numbers(floor):
        message = f"NCCL {loaded} was loaded, which is older than {floor}"
        remedy = "Use a newer library, or lower minNcclVersion (--min-nccl-version)."
        outcome: Outcome = "Error" if context.min_nccl_version else "Passed"
        notes.append(finding(Code.NcclTooOld, message, remedy=remedy, evidence=evidence, outcome=outcome))
    meant, whose = _version_meant(facts, context, setup) or (loaded, "")
    if version_numbers(loaded) < version_numbers(meant):
        message = f"NCCL {loaded} was loaded in place of the {meant} that {whose}"
        notes.append(finding(Code.NcclShadowed, message, evidence=evidence))
    return notes


def _version_meant(facts: Facts, context: Context, setup: Variant) -> tuple[str, str] | None:
    """The NCCL that should have been loaded, and who says so."""
    if headers := facts.first("headers_code"):
        return version_of_code(int(headers)), "nccl-tests was built with"
    image = (context.spec and context.spec.image) or ""
    tagged = re.search(r":.*[nr]ccl[-v]?(2\.\d{1,2}\.\d{1,2})", image)
    if tagged and not setup.library_path:
        return tagged[1], "the image's tag names"
    return None


def _mscclpp(run: Run, facts: Facts, asked: Mscclpp | None, context: Context) -> list[OutcomeFinding]:
    if not (run.environment and run.environment.mscclpp):
        message = "Nothing in the log shows that MSCCL++ loaded, so the figures are probably NCCL's"
        return [finding(Code.MscclppNotLoaded, message)]
    why = None
    if facts.first("mscclpp_fallback"):
        why = "its log says so"
    elif asked and asked.fallback:
        why = _why_it_cannot_run(run, asked) or _why_it_hands_over(run, run.environment, context)
    return [finding(Code.MscclppFellBack, f"Figures are NCCL's and not MSCCL++'s, as {why}")] if why else []


def _why_it_cannot_run(run: Run, asked: Mscclpp) -> str | None:
    if {"all", run.collective} & set(forced_to_fall_back(asked)):
        return f"{run.collective} is forced to fall back"
    if (run.nodes or 1) > 1:
        return "it has no kernels for several nodes"
    if run.collective not in ("all_reduce", "all_gather"):
        return f"it has no kernel for {run.collective}"
    return None


def _why_it_hands_over(run: Run, environment: Environment, context: Context) -> str | None:
    """On NVIDIA's GPUs, MSCCL++ leaves large messages to NCCL."""
    found = find_gpu(environment.gpu or (context.machine and context.machine.gpu) or "")
    vendor, gpu = found or (NVIDIA, None)
    if vendor is not NVIDIA:
        return None
    largest = max(row.size_bytes for row in run.rows or ())
    if run.collective == "all_gather" and largest > 32 << 20:
        return "it hands over all_gather above 32 MiB"
    lacks_nvls = environment.nvls is False or (gpu is not None and not gpu.switch_reduction)
    if run.collective == "all_reduce" and lacks_nvls and largest > 1 << 20:
        return "without NVLS it hands over all_reduce above 1 MiB"
    return None


def same_as_baseline(run: Run, baseline: Run, variant: Variant) -> list[OutcomeFinding]:
    def loaded(of: Run) -> tuple[str | None, ...]:
        facts = of.environment or Environment()
        return facts.plugin, facts.plugin_version, facts.plugin_path, facts.nccl_version, facts.libfabric_version

    if not variant.library_path or not any(loaded(run)) or loaded(run) != loaded(baseline):
        return []
    names = " ".join(filter(None, loaded(run)[:3])) or "no plugin"
    message = f"It loaded the same plugin ({names}) and NCCL as the baseline, despite its libraryPath"
    return [finding(Code.SamePlugin, message)]
