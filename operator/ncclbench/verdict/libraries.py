"""Whether the ranks ran the libraries and the settings that were meant."""

import re

from ncclbench.api.base import version_numbers
from ncclbench.api.result import Environment, Run, Variable
from ncclbench.api.spec import DEFAULT_MIN_NCCL_VERSION
from ncclbench.api.sweep import Mscclpp, Variant
from ncclbench.logs.facts import Facts, version_of_code
from ncclbench.platforms.vendors import find_gpu
from ncclbench.platforms.vendors.nvidia import NVIDIA
from ncclbench.render.libraries import forced_to_fall_back
from ncclbench.verdict.context import Context
from ncclbench.verdict.notes import Note, note

# The first release with each call. Source: src/nccl.h.in in the tags of NVIDIA/nccl.
_SYMBOLS = {
    "ncclSend": "2.7.3", "ncclRecv": "2.7.3", "ncclRedOpCreatePreMulSum": "2.11.4", "ncclRedOpDestroy": "2.11.4",
    "ncclGetLastError": "2.13.4", "ncclCommInitRankConfig": "2.14.3", "ncclCommFinalize": "2.14.3",
    "ncclCommSplit": "2.18.1", "ncclCommRegister": "2.19.1", "ncclCommDeregister": "2.19.1", "ncclMemAlloc": "2.19.1",
    "ncclMemFree": "2.19.1", "ncclGroupSimulateEnd": "2.22.3", "ncclCommInitRankScalable": "2.23.4",
    "ncclCommWindowRegister": "2.27.3", "ncclCommShrink": "2.27.3", "ncclAlltoAll": "2.28.3", "ncclGather": "2.28.3",
    "ncclDevCommCreate": "2.28.3", "ncclCommRevoke": "2.28.7", "ncclCommGrow": "2.29.2", "ncclPutSignal": "2.29.2",
}  # fmt: skip
_FIND_IT_FIRST = "Put the intended library's folder in spec.libraryPath; the image's LD_PRELOAD comes before even that."


def details(code: str, evidence: str, facts: Facts) -> str:
    """The versions behind a cause, to follow its message."""
    if code == "NcclVersionMismatch":
        coded = [version_of_code(int(each)) for each in re.findall(r"version (\d{4,6})\b", evidence)]
        return f": {' and '.join(versions[:4])}" if (versions := coded or facts.values("version")) else ""
    if code == "NcclTooOld" and (symbol := re.search(r"undefined symbol: (\w{1,60})", evidence)):
        loaded = f"{facts.first('version')} " if facts.first("version") else ""
        since = f", which came with {_SYMBOLS[symbol[1]]}" if symbol[1] in _SYMBOLS else ""
        return f": {loaded or 'it '}lacks {symbol[1]}{since}"
    return ""


def check(run: Run, facts: Facts, context: Context, setup: Variant) -> list[Note]:
    """Also notes in the run's environment what became of MSCCL++ and of each variable."""
    environment = run.environment
    assert environment
    environment.variables = [_variable(*each, facts.settings) for each in sorted((setup.env or {}).items())] or None
    notes = [
        note(
            "Passed",
            "SettingDiffers",
            f"{each.name} was set to {(setup.env or {})[each.name]}, and NCCL read {each.reported}",
            "A plugin may override it, or NCCL misread it.",
        )
        for each in environment.variables or ()
        if each.state == "differs"
    ]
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


def _versions(environment: Environment, facts: Facts, context: Context, setup: Variant) -> list[Note]:
    if not (loaded := environment.nccl_version):
        if context.min_nccl_version in (None, DEFAULT_MIN_NCCL_VERSION):
            return []
        message = f"The log shows no version of NCCL, so it was not checked against {context.min_nccl_version}"
        return [note("Passed", "VersionNotChecked", message, "Leave NCCL_DEBUG at INFO, WARN or VERSION.")]
    notes, floor = [], context.min_nccl_version or DEFAULT_MIN_NCCL_VERSION
    evidence = next((line.text for line in facts.lines("version") + facts.lines("library_code")), None)
    if version_numbers(loaded) < version_numbers(floor):
        message = f"NCCL {loaded} was loaded, which is older than {floor}"
        remedy = "Use a newer library, or lower spec.minNcclVersion."
        notes.append(note("Error" if context.min_nccl_version else "Passed", "NcclTooOld", message, remedy, evidence))
    headers, image = facts.first("headers_code"), (context.spec and context.spec.image) or ""
    tagged = None if setup.library_path else re.search(r":.*[nr]ccl[-v]?(2\.\d{1,2}\.\d{1,2})", image)
    meant = version_of_code(int(headers)) if headers else tagged[1] if tagged else loaded
    if version_numbers(loaded) < version_numbers(meant):
        whose = "nccl-tests was built with" if headers else "the image's tag names"
        message = f"NCCL {loaded} was loaded in place of the {meant} that {whose}"
        notes.append(note("Passed", "NcclShadowed", message, _FIND_IT_FIRST, evidence))
    return notes


def _mscclpp(run: Run, facts: Facts, asked: Mscclpp | None, context: Context) -> list[Note]:
    if not (run.environment and run.environment.mscclpp):
        message = "Nothing in the log shows that MSCCL++ loaded, so the figures are probably NCCL's"
        return [note("Passed", "MscclppNotLoaded", message, "Check that mscclpp.library is libmscclpp_nccl.so.")]
    reasons = {"its log says so": bool(facts.first("mscclpp_fallback"))}
    if asked and asked.fallback:
        reasons |= {
            f"{run.collective} is forced to fall back": bool({"all", run.collective} & {*forced_to_fall_back(asked)}),
            "it has no kernels for several nodes": (run.nodes or 1) > 1,
            f"it has no kernel for {run.collective}": run.collective not in ("all_reduce", "all_gather"),
        }
        found = find_gpu(run.environment.gpu or (context.machine and context.machine.gpu) or "")
        largest = max(row.size_bytes for row in run.rows or ())
        if not found or found[0] is NVIDIA:
            lacks_nvls = run.environment.nvls is False or bool(found and not found[1].switch_reduction)
            reasons["it hands over all_gather above 32 MiB"] = run.collective == "all_gather" and largest > 32 << 20
            reasons["without NVLS it hands over all_reduce above 1 MiB"] = (
                run.collective == "all_reduce" and lacks_nvls and largest > 1 << 20
            )
    return [
        note("Passed", "MscclppFellBack", f"Figures are NCCL's and not MSCCL++'s, as {why}", "See mscclpp.fallback.")
        for why, holds in reasons.items()
        if holds
    ][:1]


def same_as_baseline(run: Run, baseline: Run, variant: Variant) -> list[Note]:
    def loaded(of: Run) -> tuple[str | None, ...]:
        facts = of.environment or Environment()
        return facts.plugin, facts.plugin_version, facts.plugin_path, facts.nccl_version, facts.libfabric_version

    if not variant.library_path or not any(loaded(run)) or loaded(run) != loaded(baseline):
        return []
    names = " ".join(filter(None, loaded(run)[:3])) or "no plugin"
    message = f"It loaded the same plugin ({names}) and NCCL as the baseline, despite its libraryPath"
    return [note("Passed", "SamePlugin", message, "Check that the folder holds libnccl-net.so or the NCCL library.")]
