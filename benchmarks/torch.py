"""Runner torch beside the CPU probe and beside torchrun, on real nodes; and how often `ab` errs, simulated."""

import base64
import json
import random
import time
from statistics import fmean, median

from ncclbench.launch import torch_program
from testbed import cluster as clusters
from testbed import pytorch
from testbed.api import Json
from testbed.benchmarks import User, resource
from testbed.pods import has_ended, is_launcher
from testbed.shell import stop_on_signals, until
from testbed.simulated_turns import compared

_ROUNDS = 5
_MEGABITS = 200
_COMPARISONS = 400
_SPEC = {"nodes": 2, "sizes": {"min": "1M", "max": "8M"}, "iterations": 5, "warmupIterations": 1, "checks": []}
_FLAGS = "gloo all_reduce -b 1M -e 8M -f 2 -n 5 -w 1"


def _by_operator(user: User, name: str, spec: Json) -> tuple[float, float]:
    """Returns the seconds from apply to result, and the bus bandwidth of the largest size."""
    start = time.monotonic()
    user.cluster.kubectl("create", "-f", "-", stdin=json.dumps(resource(name, _SPEC | spec)))
    status = user.wait(name)
    elapsed = time.monotonic() - start
    assert status["phase"] == "Passed", status["message"]
    largest = status["runs"][0]["rows"][-1]
    return elapsed, fmean(largest[half]["busbwGBps"] for half in ("outOfPlace", "inPlace"))


def _by_hand(user: User, name: str) -> float:
    """Returns the seconds until the first pod of an Indexed Job with torchrun has ended."""
    torchrun = f"-m torch.distributed.run --nnodes=2 --node-rank=$JOB_COMPLETION_INDEX --master-addr={name}-0.{name}"
    command = f"/opt/conda/bin/python3 {torchrun} /program/program.pyz rank {_FLAGS}"
    program = {"program.pyz": base64.b64encode(torch_program.archive()).decode()}
    objects = [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "binaryData": program},
        *pytorch.indexed_job(name, 2, command, {"program": {"configMap": {"name": name}}}),
    ]
    manifests = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    start = time.monotonic()
    user.cluster.kubectl("create", "-f", "-", stdin=manifests)
    (first,) = until(lambda: [pod for pod in user.objects("pods") if is_launcher(pod) and has_ended(pod)], "torchrun")
    elapsed = time.monotonic() - start
    log = user.cluster.kubectl("logs", first["metadata"]["name"])
    assert "Collective test concluded" in log, log
    user.cluster.kubectl("delete", "-f", "-", stdin=manifests)
    return elapsed


def _on_real_nodes() -> dict[str, float]:
    figures: dict[str, list[float]] = {name: [] for name in ("probe", "torch", "operator", "torchrun")}
    with clusters.with_real_nodes(2, _MEGABITS) as cluster:
        cluster.install_chart(
            {"platforms": {"torch": {"extends": "cpu"} | pytorch.mounts()}, "allowPrivilegedPlatforms": ["torch"]}
        )
        cluster.load(pytorch.image())
        user = User(cluster)
        torch = {"runner": "torch", "platform": "torch", "image": pytorch.image().name}
        for index in range(_ROUNDS + 1):
            figures["probe"].append(_by_operator(user, f"probe-{index}", {"platform": "cpu"})[1])
            until(lambda: not user.objects("pods"), "the pods to go")
            seconds, busbw = _by_operator(user, f"torch-{index}", torch)
            figures["operator"].append(seconds)
            figures["torch"].append(busbw)
            until(lambda: not user.objects("pods"), "the pods to go")
            figures["torchrun"].append(_by_hand(user, f"hand-{index}"))
            until(lambda: not user.objects("pods"), "the pods to go")
    # The first round unpacks the images.
    medians = {name: median(each[1:]) for name, each in figures.items()}
    for name, each in figures.items():
        print(f"{name:>9}  {'  '.join(f'{figure:8.4g}' for figure in each[1:])}  {'GB/s' if each[1] < 1 else 's'}")
    return {
        "differencePercent": 100 * abs(medians["torch"] / medians["probe"] - 1),
        "overheadRatio": medians["operator"] / medians["torchrun"],
    }


def _of_ab() -> dict[str, float]:
    """An answer that is not the right one counts against it, so also one that stays undecided."""
    chance = random.Random(0)
    errors: dict[float, list[float]] = {0: [], 0.1: []}
    for together in (False, True):
        for noise in (0.02, 0.03, 0.04):
            for loss in errors:
                found = [compared(chance, noise, loss, together) for _ in range(_COMPARISONS)]
                wrong = 100 * fmean(each.phase != ("Failed" if loss else "Passed") for each in found)
                rounds = fmean(each.rounds or 0 for each in found)
                errors[loss].append(wrong)
                kind = "common to a run" if together else "for each row"
                print(f"ab, noise {noise:.0%} {kind:15}  loss {loss:3.0%}  wrong {wrong:4.1f}%  {rounds:4.1f} rounds")
    return {"falseAlarmsPercent": max(errors[0]), "missedPercent": max(errors[0.1])}


def main() -> None:
    stop_on_signals()
    figures = _on_real_nodes() | _of_ab()
    print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))


if __name__ == "__main__":
    main()
