"""Each command of each guide must run, and give the outcome that its page shows."""

import re

import pytest

from testbed import guides

OUTCOME = re.compile(
    r"(?m)^(?:Passed|Failed|Error) \(\w+\)|^(?:export|allreduce,0,)\S*(?: \S+=\S+)?|^gpu-\d +(?:good|bad)"
)
QUICK = ("first-run", "repair-ticket", "slurm")
PAGES = [pytest.param(page, marks=() if page.stem in QUICK else pytest.mark.long) for page in guides.PAGES]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_guide(cluster, nodes, operator, page):
    operator.reinstall(guides.VALUES)
    with guides.reader(cluster, nodes) as reader:
        reader.follow(page.read_text())
    assert reader.steps
    for step in reader.steps:
        fails = "Failed (" in step.documented or "# exits with 1" in step.command
        assert (step.status, OUTCOME.findall(step.output)) == (int(fails), OUTCOME.findall(step.documented)), step
