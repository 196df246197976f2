"""Whether a run was fast enough."""

from ncclbench.api.result import Run
from ncclbench.verdict.context import Context
from ncclbench.verdict.notes import Note, note

NOT_JUDGED = "BandwidthNotJudged"


def check(run: Run, context: Context) -> list[Note]:
    floor, reached = context.expect.min_busbw_gbps, run.judged_busbw
    if not floor:
        return [note("Passed", NOT_JUDGED, "Speed was not judged, as no figure is expected", severity="info")]
    if reached < floor:
        return [note("Failed", "LowBandwidth", f"Bus bandwidth is {reached:g} GB/s, below the floor of {floor:g}")]
    return []
