"""The one table of reasons and findings: codes.yaml, and the causes in a log."""

from functools import cache
from importlib.resources import files

from ncclbench.api import documents
from ncclbench.api.base import Model
from ncclbench.api.result import Outcome, Severity
from ncclbench.logs import causes

CAUSES_SECTION = "Causes in a log"


class Entry(Model):
    code: str
    section: str
    """Its heading in Troubleshooting."""
    meaning: str
    remedy: str | None = None
    """A finding may bring a more exact one."""
    elsewhere: str | None = None
    """The remedy for a run that was not ours, whose user has no spec."""
    outcome: Outcome | None = None
    """What it leads to. Passed is a warning or a note. Absent for a code that only names a state."""
    severity: Severity | None = None
    """Default: warning with outcome Passed, else error."""
    waits: str | None = None
    """For the docs: how long a benchmark waits for it to clear."""
    accuses: bool = False
    """Whether a scan may hold it against the nodes of a test."""
    measured: bool = False
    """Whether a run that ends with it still has a whole table of right values."""
    proves_fault: bool = False
    """Whether it makes a run with rows Failed, whatever led to it."""
    of_speed: bool = False
    """Whether it says only that something was slow, as other traffic can make it."""
    is_own: bool = False
    """Whether only the node itself can cause it, so that a guard need not wait for it to recur."""
    symptom: bool = False
    """Whether it says only that a job stopped, so that a cause in the log comes before it."""
    unplaced: bool = False
    """Whether it means that pods found no node."""

    @property
    def remedy_elsewhere(self) -> str | None:
        return self.elsewhere or self.remedy


@cache
def entries() -> dict[str, Entry]:
    (sections,) = documents.load_all((files(__package__) / "codes.yaml").read_bytes())
    table = {}
    for section, codes in sections.items():
        for code, fields in codes.items():
            table[code] = documents.parse(Entry, {"code": code, "section": section, **fields})
    for code, cause in causes.catalogue().items():
        shared = cause.model_dump(include=Entry.model_fields.keys() & causes.Cause.model_fields.keys())
        table[code] = Entry(section=CAUSES_SECTION, meaning=cause.message, **shared)
    return table


def entry(code: str | None) -> Entry:
    """A stored status may hold a code of a later release, of which nothing is assumed."""
    return entries().get(code or "") or _UNKNOWN


_UNKNOWN = Entry(code="", section="", meaning="")
