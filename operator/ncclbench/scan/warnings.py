"""The warnings of a scan's tests and their odd readings. A pass does not make them go away."""

from collections import defaultdict

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.findings.finding import OutcomeFinding, finding, lower_first, make_finding
from ncclbench.scan.evidence.ledger import Ledger

# The scan has findings of its own for these.
_TOLD_OTHERWISE = (Code.BelowExpected, Code.OddReading, Code.BandwidthNotJudged, Code.UnknownField)


def of_tests(ledger: Ledger) -> list[OutcomeFinding]:
    """Returns one finding for each code, with the words of the first test that had it."""
    counts: dict[str, int] = defaultdict(int)
    for trial in (each for each in ledger.trials if each.state == "Passed"):
        for code in trial.warnings or ():
            counts[code] += 1
    found = []
    for code, count in counts.items():
        if code not in _TOLD_OTHERWISE:
            first = ledger.warnings[code]
            message = f"In {counted(count, 'test')} that passed, {lower_first(first.message)}"
            found.append(make_finding("Passed", code, message, first.remedy, first.evidence, first.nodes or ()))
    return found


def of_readings(ledger: Ledger, explained: set[str]) -> list[OutcomeFinding]:
    """`explained` are the nodes whose faulty parts are named already."""
    names = [member.name for member in ledger.members if member.odd_tests and member.name not in explained]
    if not names:
        return []
    readings = listed((each.sentence for name in names for each in ledger.readings.get(name, ())), 5)
    return [
        finding(Code.OddReading, f"The devices of {counted(len(names), 'node')} read oddly: {readings}", nodes=names)
    ]
