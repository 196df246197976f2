"""One self-contained page."""

from importlib.resources import files

import jinja2

from ncclbench.api import documents
from ncclbench.report import env_snippets, plots, ticket
from ncclbench.report.subject import Subject, text_of
from ncclbench.version import __version__


def as_html(subjects: list[Subject]) -> str:
    engine = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    engine.filters["text"] = text_of
    sections = [
        {
            "subject": subject,
            "plots": plots.of(subject, str(index)),
            "sweep": subject.sweep,
            "rails": ticket.rail_map(ticket.checks_in(subject.status)),
            "settings": env_snippets.blocks(subject.sweep) if subject.sweep else [],
            "manifest": documents.dump_all([subject.to_repeat]) if subject.to_repeat else None,
        }
        for index, subject in enumerate(subjects)
    ]
    template = engine.from_string((files(__package__) / "report.html").read_text())
    # In ASCII, so that no pipe or terminal can spoil it.
    return template.render(sections=sections, version=__version__).encode("ascii", "xmlcharrefreplace").decode() + "\n"
