"""What else two results measured besides their tables: their outcomes and their checks."""

from ncclbench.api.base import listed
from ncclbench.api.result import Check, Result


def new_failure(before: Result, after: Result) -> tuple[str, str] | None:
    """Returns the reason and the sentence of a failure that only the second result has."""
    if after.phase == "Failed":
        faults = [each for each in after.findings or () if each.severity == "error"]
        known = {each.code for each in before.findings or () if each.severity == "error"} | {before.reason}
        if before.phase != "Failed" or after.reason not in known:
            return str(after.reason), f"Only the second failed: {after.message}"
        if new := next((each for each in faults if each.code not in known), None):
            return new.code, f"Only in the second: {new.message}"
    passed = {name for name, check in checks_of(before).items() if check.phase == "Passed"}
    broken = {name: check for name, check in checks_of(after).items() if name in passed and check.phase != "Passed"}
    if broken:
        reason = str(next(iter(broken.values())).reason)
        return reason, f"{listed(broken)} passed in the first, and not in the second ({reason})."
    return None


def checks_of(result: Result) -> dict[str, Check]:
    """Returns the checks by a name that two results share. Of those that each node runs alone, the worst counts."""
    found: dict[str, Check] = {}
    for check in sorted(result.checks or (), key=lambda check: (check.phase == "Passed", check.busbw_gbps or 0)):
        found.setdefault(f"The {check.name} check" if check.rail is None else f"Rail {check.rail}", check)
    return found


def figures_of_torch(result: Result) -> dict[tuple[str, str], float]:
    """Returns, by name and unit, the speed of each kind of group and of the slowest GPU."""
    found = {
        (f"The {each.kind} groups of {each.ranks} ranks", "GB/s"): each.busbw_gbps for each in result.traffic or ()
    }
    if devices := [device for check in result.checks or () for device in check.devices or ()]:
        found["The slowest GPU's multiplication", "TFLOP/s"] = min(each.tflops for each in devices)
        found["The slowest GPU's copying", "GB/s"] = min(each.copy_gbps for each in devices)
    return found
