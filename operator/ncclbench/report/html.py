"""One self-contained page."""

from importlib.resources import files

import jinja2

from ncclbench import __version__
from ncclbench.api import documents
from ncclbench.api.result import Result
from ncclbench.report import plots, settings
from ncclbench.report.subject import Subject, text_of


def as_html(subjects: list[Subject]) -> str:
    engine = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    engine.filters["text"] = text_of
    sections = [
        {
            "subject": subject,
            "plots": plots.of(subject, str(index)),
            "sweep": (sweep := subject.status.sweep if isinstance(subject.status, Result) else None),
            "settings": settings.blocks(sweep) if sweep else [],
            "manifest": documents.dump_all([subject.to_repeat]) if subject.to_repeat else None,
        }
        for index, subject in enumerate(subjects)
    ]
    template = engine.from_string((files(__package__) / "report.html").read_text())
    # In ASCII, so that no pipe or terminal can spoil it.
    return template.render(sections=sections, version=__version__).encode("ascii", "xmlcharrefreplace").decode() + "\n"
