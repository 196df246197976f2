"""What a scan's test of a node can find. A mark is removed only by a test that could have found its cause."""

import hashlib
import json
from contextlib import suppress

from pydantic import Field

from ncclbench.api import stored
from ncclbench.api.base import Json, Record, format_size, listed, size_bytes
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError, PlanError
from ncclbench.api.names import BAD_NODE
from ncclbench.api.scan import ScanSpec
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan.selection.pair_spec import benchmark_for

# Every fabric is at its plateau between two nodes by then, and latency is taken up to the other.
_LARGE_ENOUGH = 1 << 30
_SMALL_ENOUGH = 1 << 10
_MANNER = ("cycles", "datatype", "op", "extraArgs")


class TestStrength(Record):
    platform: str = ""
    gpus: int = 0
    collectives: list[str] = Field(default_factory=list)
    largest_bytes: int = 0
    has_latency: bool = False
    checks_values: bool = False
    checks: list[str] = Field(default_factory=list)
    tolerance_percent: float = 100
    settings: dict[str, str] = Field(default_factory=dict)
    """A digest of each variable, expectation, rate and option that the template states. Anybody may read a Node."""


def of_test(spec: ScanSpec, node: Node, settings: Settings) -> TestStrength:
    """Returns what a scan's test of this node can find. Empty where that scan cannot test the node."""
    try:
        plan = make_plan(benchmark_for(spec, [node], settings, final=False), [node], settings)
    except PlanError:
        return TestStrength()
    asked = plan.spec
    assert asked.sizes and asked.sizes.min and asked.sizes.max
    return TestStrength(
        platform=plan.pool.platform_name,
        gpus=(asked.gpus_per_node or 0) if plan.platform.vendor else 0,
        collectives=list(asked.collectives),
        largest_bytes=min(size_bytes(asked.sizes.max), _LARGE_ENOUGH),
        has_latency=size_bytes(asked.sizes.min) <= _SMALL_ENOUGH,
        checks_values=asked.check,
        checks=list(asked.checks or ()),
        tolerance_percent=spec.tolerance_percent,
        settings=_settings(spec.template.spec.dump() if spec.template else {}),
    )


def as_annotation(spec: ScanSpec, node: Node, settings: Settings) -> str:
    return json.dumps(of_test(spec, node, settings).dump())


def key(spec: ScanSpec, node: Node, settings: Settings) -> str:
    """Returns a short text that is the same for scans whose first figure can be compared."""
    test = of_test(spec, node, settings)
    # Limits change how a figure is judged, and not the figure.
    stated = sorted(each for each in test.settings.items() if not each[0].startswith(("expect.", "hardware.")))
    parts = [test.platform, test.gpus, test.collectives[:1], test.largest_bytes, stated]
    return hashlib.sha256(str(parts).encode()).hexdigest()[:6]


def _settings(template: Json) -> dict[str, str]:
    stated = {
        f"{part}.{name}": value
        for part in ("env", "expect", "hardware")
        for name, value in template.get(part, {}).items()
        if not name.startswith("NCCL_DEBUG")
    }
    usual = BenchmarkSpec().dump()
    stated |= {name: template[name] for name in _MANNER if name in template and template[name] != usual.get(name)}
    return {name: hashlib.sha256(str(value).encode()).hexdigest()[:6] for name, value in stated.items()}


def of_mark(node: Node, settings: Settings) -> TestStrength:
    """Returns what the test that marked this node could find.

    A mark that does not say is taken to be from the default scan.
    """
    with suppress(ValueError, InputError):
        if (noted := stored.parse(TestStrength, json.loads(node.found_by or ""))).platform:
            return noted
    return of_test(ScanSpec(), node, settings)


def why_not_enough(spec: ScanSpec, node: Node, settings: Settings) -> str | None:
    """Returns what a scan would need in order to clear this node."""
    test = of_test(spec, node, settings)
    needed = of_mark(node, settings)
    cause = node.labels.get(BAD_NODE)
    if cause == Code.MissingDevices:  # any scan of the GPUs counts them
        return None if test.gpus and needed.platform in ("", test.platform) else "its GPUs and its own platform"
    untested = [name for name in needed.collectives if name not in test.collectives]
    changed = [name for name, digest in needed.settings.items() if test.settings.get(name) != digest]
    may_be_latency = cause == Code.HighLatency or (cause == Code.Intermittent and needed.has_latency)
    lacks = {
        f"platform {needed.platform}": needed.platform not in ("", test.platform),
        f"{needed.gpus} GPUs": test.gpus < needed.gpus,
        listed(untested): bool(untested),
        f"sizes up to {format_size(needed.largest_bytes)}": test.largest_bytes < needed.largest_bytes,
        "sizes from 1 KiB": may_be_latency and not test.has_latency,
        f"the same {listed(changed)} as then": bool(changed),
        f"the checks {listed(needed.checks)}": not set(needed.checks).issubset(test.checks),
        "check: true": needed.checks_values and not test.checks_values,
        f"tolerancePercent {needed.tolerance_percent:g}": test.tolerance_percent > needed.tolerance_percent,
    }
    return ", ".join(what for what in lacks if lacks[what]) or None
