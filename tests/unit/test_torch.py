"""What is planned for runner torch, and what is made of its log."""

import pytest

from ncclbench import InputError, plan_benchmark, render_manifests
from tests import logs

TORCH = {"runner": "torch", "image": "my/training", "machine": "p5.48xlarge"}


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        (TORCH | {"image": None}, "spec.image"),
        (TORCH | {"testsPath": "/opt"}, "spec.testsPath"),
        (TORCH | {"extraArgs": ["-G", "1"]}, "spec.extraArgs"),
        (TORCH | {"collectives": ["hypercube"]}, "spec.collectives"),
        (TORCH | {"datatype": "uint64"}, "spec.datatype"),
        (TORCH | {"op": "avg", "datatype": "int8"}, "spec.op"),
        (TORCH | {"sweep": {"env": {"NCCL_TESTS_SPLIT": ["MOD 2"]}}}, "NCCL_TESTS_SPLIT"),
        (TORCH | {"runner": None, "checks": ["compute"]}, "spec.runner"),
        (TORCH | {"runner": None, "parallelism": {"tensor": 2}}, "spec.runner"),
        (TORCH | {"parallelism": {"tensor": 8, "pipeline": 3}}, "24, which does not divide the 16 ranks"),
        (TORCH | {"parallelism": {"expert": 32}}, "32, which does not divide the 16 ranks"),
    ],
)
def test_a_field_that_cannot_apply_is_refused_by_name(spec, named):
    with pytest.raises(InputError, match=named):
        plan_benchmark(spec)


def test_it_runs_as_a_job_with_the_platforms_devices():
    *_, job = render_manifests(plan_benchmark(TORCH), "a")
    (container,) = job["spec"]["template"]["spec"]["containers"]
    assert (job["kind"], container["resources"]["limits"]["vpc.amazonaws.com/efa"]) == ("Job", 32)
    assert "-x FI_PROVIDER=efa" in container["command"][-1]
    with pytest.raises(InputError, match="no use for an MPIJob") as refusal:
        render_manifests(plan_benchmark(TORCH), "a", backend="mpijob")
    assert refusal.value.reason == "NotForThisRunner"


@pytest.mark.parametrize(
    ("layout", "nodes", "of_rank_0"),
    [
        # The example in Megatron's own description of its groups.
        ({"tensor": 2, "pipeline": 4}, 2, {"tensor": [0, 1], "data": [0, 2], "pipeline": [0, 4, 8, 12]}),
        (
            {"tensor": 2, "context": 2, "expert": 4},
            2,
            {"tensor": [0, 1], "context": [0, 2], "expert": [0, 2, 4, 6], "data": [0, 4, 8, 12]},
        ),
        ({"tensor": 4, "expert": 8}, 1, {"tensor": [0, 1, 2, 3], "expert": list(range(8)), "data": [0, 4]}),
    ],
)
def test_groups_follow_megatrons_order(layout, nodes, of_rank_0):
    kinds = plan_benchmark(TORCH | {"nodes": nodes, "parallelism": layout}).group_kinds
    assert {kind.name: [kind.stride * at for at in range(kind.ranks)] for kind in kinds} == of_rank_0


def with_checks(*checks, nodes=2, slots=2):
    start, _, end = logs.launched(logs.table(nodes=nodes, gpus=slots), nodes=nodes, slots=slots).partition(
        "#ncclbench end"
    )
    for marker, lines, status in checks:
        start += f"#ncclbench check {marker}\n" + "".join(f"#ncclbench | {line}\n" for line in lines)
        start += f"#ncclbench checked status={status}\n"
    return logs.result(f"{start}#ncclbench end{end}")


def gpu(index, tflops=700, copy=2900, wrong=0, model="NVIDIA H100 80GB HBM3"):
    return f"# Compute device {index} [0x00] tflops {tflops} copy {copy} wrong {wrong} {model}"


@pytest.mark.parametrize(
    ("last", "status", "reason", "parts"),
    [
        ([gpu(1, tflops=640)], 0, "Completed", []),
        ([gpu(1, tflops=300, model="NVIDIA A100-SXM4-80GB")], 0, "Completed", []),
        ([gpu(1, tflops=500)], 0, "SlowGpu", [("node-1", "GPU 1")]),
        ([gpu(1, copy=1400)], 0, "SlowGpu", [("node-1", "GPU 1")]),
        ([gpu(1, wrong=3)], 7, "GpuComputesWrong", [("node-1", "GPU 1")]),
        (["CUDA error: uncorrectable ECC error encountered"], 1, "GpuHardwareFault", []),
        ([gpu(1)], 139, "Segfault", []),
        (["PyTorch 2.4.0+cpu was built without NCCL"], 1, "TorchUnsuitable", []),
        ([], 0, "NoResults", []),
    ],
)
def test_the_compute_check(last, status, reason, parts):
    result = with_checks(
        ("name=compute worker=0", [gpu(0), gpu(1, tflops=720)], 0), ("name=compute worker=1", [gpu(0), *last], status)
    )
    assert (result.reason, [(part.node, part.name) for each in result.findings or () for part in each.parts or ()]) == (
        reason,
        parts,
    )


def group(first, busbw, wrong=0):
    return f"# Group of tensor all_gather first {first} stride 1 ranks 2 size 4096 busbw {busbw} wrong {wrong}"


def test_a_gpu_with_no_peer_of_its_model_is_said_to_be_uncompared():
    result = with_checks(("name=compute worker=0", [gpu(0)], 0), ("name=compute worker=1", [gpu(0, model="B200")], 0))
    assert "ComputeNotCompared" in [each.code for each in result.findings]


def test_a_group_is_compared_only_with_its_like():
    """With three ranks on a node, the second and the fifth group span two nodes."""

    def outcome(*figures):
        lines = [group(2 * at, busbw) for at, busbw in enumerate(figures)]
        return with_checks(("name=groups groups=6", lines, 0), nodes=4, slots=3)

    assert outcome(300, 45, 300, 290, 44, 300).phase == "Passed"
    slow = outcome(300, 45, 300, 290, 20, 300)
    assert (slow.reason, slow.findings[0].nodes, slow.traffic[0].slow_groups[0].ranks) == (
        "SlowGroup",
        ["node-2", "node-3"],
        "8 to 9",
    )
    assert outcome(300, 45, 300).phase == "Error"


def test_wrong_values_in_a_group_fail():
    result = with_checks(("name=groups groups=2", [group(0, 300), group(2, 300, wrong=1)], 7))
    assert (result.phase, result.reason) == ("Failed", "DataCorruption")


def test_a_debug_file_is_warned_of():
    plan = plan_benchmark(TORCH | {"env": {"NCCL_DEBUG_FILE": "/tmp/nccl.%h.log"}})
    assert [each.code for each in plan.warnings] == ["DebugFileSet"]
