"""One self-contained page."""

import re

import jinja2
from markupsafe import Markup, escape

from ncclbench.api import documents
from ncclbench.api.fleet import FleetReport
from ncclbench.report import fleet_page, plots, ticket
from ncclbench.report.comparisons import Compared
from ncclbench.report.subject import Subject, scaling_of, text_of
from ncclbench.version import __version__


def as_html(subjects: list[Subject]) -> str:
    first = subjects[0]
    if isinstance(first.status, FleetReport) and not (subjects[1:] or first.is_of_one_node):
        page = fleet_page.values(first.status)
        return _page(
            "fleet.html", title=f"{first.name}: {first.phase}", subject=first, plots=plots.of(first, ""), **page
        )
    sections = [
        {
            "subject": subject,
            "plots": plots.of(subject, str(index)),
            "rails": ticket.rail_map(ticket.checks_in(subject.status)),
            "manifest": documents.dump_all([subject.to_repeat]) if subject.to_repeat else None,
        }
        for index, subject in enumerate(subjects)
    ]
    title = f"{subjects[0].name}: {subjects[0].phase}"
    scaling = {"grids": scaling_of(subjects), "plots": plots.of_scaling(subjects)}
    return _page("report.html", title=title, sections=sections, scaling=scaling)


def of_comparison(compared: Compared) -> str:
    curves = plots.of_comparison(compared.before, compared.after, compared.found)
    return _page("comparison.html", title=f"{compared.title}: {compared.found.phase}", compared=compared, plots=curves)


def _prose(text: str) -> Markup:
    """With the commands that stand in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text_of(text)))))


def _page(template: str, **values: object) -> str:
    engine = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    engine.filters["text"], engine.filters["prose"] = text_of, _prose
    page = engine.get_template(template).render(version=__version__, **values)
    # In ASCII, so that no pipe or terminal can spoil it.
    return page.encode("ascii", "xmlcharrefreplace").decode() + "\n"
