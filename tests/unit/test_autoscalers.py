"""What the Events of autoscalers say of a job."""

import pytest

from ncclbench.workload.autoscalers import PodEvent, last_word
from ncclbench.workload.job_state import (
    PodState,
)
from tests.states import at, job


@pytest.mark.parametrize(
    ("events", "word"),
    [
        ([("a", "Nominated", "karpenter", 0)], "Nominated"),
        ([("a", "TriggeredScaleUp", "cluster-autoscaler", -901)], None),
        ([("placed", "Nominated", "karpenter", 0)], None),
        ([("a", "FailedScheduling", "volcano", 0)], None),
        ([("a", "Nominated", "karpenter", 0), ("b", "FailedScheduling", "karpenter", -5)], "FailedScheduling"),
        ([("a", "Nominated", "karpenter", 0), ("a", "FailedScheduling", "karpenter", -5)], "Nominated"),
        ([("a", "TriggeredScaleUp", "x", -5), ("a", "FailedScaleUp", "x", 0)], "FailedScaleUp"),
    ],
)
def test_an_autoscalers_promise_counts_while_it_is_fresh_and_covers_every_pod(events, word):
    pods = [PodState("a", "a"), PodState("b", "b"), PodState("placed", "placed", node="n0")]
    told = [PodEvent(pod, reason, "", source, at(second)) for pod, reason, source, second in events]
    found = last_word(job(pods=pods), told, at(0))
    assert (found and found.reason) == word
