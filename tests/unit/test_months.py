"""Each trouble once, in a small fleet. `make bench-months` has the rates."""

import pytest

from testbed.months.troubles import TROUBLES
from testbed.months.watcher import lived

FAULTS = ("failingNodesHealthy", "failingNodesReleased", "silentFleetEvents", "healthyMarked")
# What each must have led to, so that no case passes because nothing happened.
OF_NODES = ("lost GPU", "faulty node", "faulty new node", "replaced", "operator outage")
OF_THE_FLEET = ("dead switch", "all hang", "rollout to 76%", "rollout to 50%", "rollout to 10%", "drift")


@pytest.mark.parametrize("trouble", [each for each in TROUBLES if each != "drift"])
def test_no_failing_node_stays_healthy_and_no_healthy_one_is_marked(trouble):
    counts = lived(6, [trouble], seed=1, is_known=trouble.endswith(("76%", "GPU")), busy_share=0).counts
    assert [name for name in FAULTS if counts[name]] == []
    assert counts["tests"] > 0
    assert counts["faultyMarked"] > 0 or trouble not in OF_NODES
    assert counts["fleetEvents"] == (trouble in OF_THE_FLEET)
