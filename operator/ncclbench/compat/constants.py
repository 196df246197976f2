"""Release 0.1.0's constants that the table of findings has replaced."""

from ncclbench.api.codes import Code
from ncclbench.findings import table

TOO_SLOW = Code.LowBandwidth.value
BELOW_EXPECTED = Code.BelowExpected.value
NOT_JUDGED = Code.BandwidthNotJudged.value
BELOW_PEERS = Code.BelowPeers.value
FLEET_SLOW = Code.FleetSlow.value
MISSING_DEVICES = Code.MissingDevices.value
RUN_AGAIN = table.entry(Code.JobDeleted).remedy
INTERRUPTIONS = frozenset(
    code for code, entry in table.entries().items() if entry.outcome == "Error" and not entry.accuses
)
