import random

import pytest

from ncclbench.api.expect import Hardware
from ncclbench.verdict import ab
from ncclbench.verdict.context import Context
from testbed.simulated_turns import compared
from tests import logs

TORCH = "# PyTorch 2.7.0 with backend nccl\n"
H100 = Context(hardware=Hardware(network_gbits=3200))
HEALTHY = logs.table(487)
CRASH = logs.warn("NET/IB : Got completion from peer 10.0.0.2 with error 12, opcode 0")


def answer(baseline, candidate, context=H100, of_the_platform=True):
    question = ab.Question(5, 16, of_the_platform)
    sides = [[logs.result(log, context)] * 3 for log in (baseline, candidate)]
    found = ab.decide(*sides, question)
    return found.phase, found.answer


@pytest.mark.parametrize(
    ("baseline", "candidate", "expected"),
    [
        (HEALTHY, TORCH + logs.table(480), ("Passed", "neither")),
        (HEALTHY, TORCH + logs.table(430), ("Failed", "your image")),
        (HEALTHY, TORCH + logs.table(40), ("Failed", "your image")),
        (HEALTHY, "NCCL WARN Error: network Libfabric not found\n", ("Failed", "your image")),
        (logs.table(200), TORCH + logs.table(200), ("Failed", "the network")),
        (CRASH, TORCH + HEALTHY, ("Failed", "the network")),
        (HEALTHY, "No Python of the image has PyTorch\n", ("Error", None)),
        (HEALTHY, TORCH + logs.table(487, nodes=4), ("Error", None)),
    ],
)
def test_the_answer(baseline, candidate, expected):
    assert answer(baseline, candidate) == expected


def test_a_network_whose_speed_is_unknown_is_not_cleared():
    assert answer(HEALTHY, TORCH + HEALTHY, Context()) == ("Passed", "not your image")


def test_two_images_that_are_both_too_slow_fail_and_a_cure_passes():
    assert answer(logs.table(200), logs.table(200), of_the_platform=False) == ("Failed", None)
    assert answer(logs.table(200), HEALTHY, of_the_platform=False) == ("Passed", None)


def test_small_messages_count_only_between_runs_of_one_runner():
    slow_start = HEALTHY.replace(logs.rows().splitlines()[0], logs.row(1024, 0.005).rstrip())
    assert answer(HEALTHY, TORCH + slow_start)[0] == "Passed"
    assert answer(TORCH + HEALTHY, TORCH + slow_start)[0] == "Failed"


def test_no_answer_comes_before_the_third_round():
    assert ab.decide([logs.result(HEALTHY)] * 2, [logs.result(logs.table(430))] * 2, ab.Question(5, 16)) is None


def test_a_loss_is_put_in_its_range_and_too_much_noise_is_no_pass():
    found = compared(random.Random(1), 0.02, 0.1, together=True)
    assert [(each.min_bytes, each.max_bytes) for each in found.ranges if each.dropped] == [(2 << 20, 32 << 20)]
    noisy = compared(random.Random(1), 0.25, 0, together=True)
    assert (noisy.phase, noisy.reason, noisy.rounds) == ("Error", "TooNoisyToCompare", 16)
