"""A whole scan of plain hosts."""

import secrets
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

from ncclbench.api import conditions, documents
from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.scan import NcclScan, ScanSpec, ScanStatus
from ncclbench.api.spec import BenchmarkSpec, BenchmarkTemplate
from ncclbench.hosts import benchmark, inventory
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.settings import Settings
from ncclbench.scan import from_logs
from ncclbench.scan.local import LocalExecutor
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Start

# Each is a thread and, as a rule, a process of the user's.
_DEFAULT_PARALLEL = 64
_ONLY_IN_A_CLUSTER = ("nodeSelector", "topologyKey")
_ONLY_IN_A_POD = ("runner", "image", "resources", "placement", "libraryPath", "preload", "mscclpp")
_REMEDIES: dict[str, str] = {
    Code.BadNodes: "Check their adapters, cables and GPUs, and scan again.",
    Code.BandwidthNotJudged: "Give `machine`, or set hardware or expect in the template.",
    Code.TooManyUntested: "Run `run` by hand on those hosts, and read its log.",
}


def scan(
    hosts: Iterable[str] | Mapping[str, str], run: benchmark.Run, machine: str | None, spec: Json | None
) -> ScanStatus:
    settings = Settings(allow_privileged_platforms=["*"])
    asked = _spec(documents.parse(ScanSpec, spec or {}), machine)
    assert asked.template
    template = asked.template.spec
    domains = inventory.domains_of(hosts)
    nodes = inventory.as_nodes(domains, template, settings)
    runner = benchmark.Runner(run, domains, settings.catalogue, bool(template.machine or template.gpus_per_node))
    own = NcclScan(metadata=ObjectMeta(name="scan", uid=secrets.token_hex(4)), spec=asked)

    def measure(test: Start) -> PairResult:
        names = [node.name for node in test.nodes]
        plan = make_plan(test.benchmark(own, settings), test.nodes, settings)
        return PairResult.of(runner.measure(plan, names), names)

    with ThreadPoolExecutor(asked.max_parallel) as threads:
        LocalExecutor(nodes, measure, threads).run(own, settings)
    status = own.status
    assert status.finished_at
    status.kept = None
    from_logs.reword(status, _REMEDIES)
    status.conditions = conditions.updated([], conditions.of_result(status), None, status.finished_at)
    return status


def _spec(asked: ScanSpec, machine: str | None) -> ScanSpec:
    """Returns the spec with the machine, and refuses the fields that would have no effect."""
    template = asked.template.spec if asked.template else BenchmarkSpec()
    idle = [name for name in _ONLY_IN_A_CLUSTER if name in asked.dump()]
    idle += [f"template.spec.{name}" for name in _ONLY_IN_A_POD if name in template.dump()]
    if asked.on_bad_node != "Report":
        idle.append("onBadNode")
    if idle:
        raise InputError(f"spec: {listed(idle)} can be used only in Kubernetes")
    if machine and template.machine not in (None, machine):
        raise InputError(f"machine is {machine}, and spec.template.spec.machine is {template.machine}")
    # With an image of its own, planning assumes nothing of the platform's.
    own = {"machine": machine or template.machine, "image": "the-hosts"}
    changes = {
        "template": BenchmarkTemplate(spec=template.model_copy(update=own)),
        # No host is busy or cordoned here, so one that could not be tested has a fault.
        "max_untested": asked.max_untested if "max_untested" in asked.model_fields_set else 0,
        "topology_key": inventory.DOMAIN_LABEL,
        "max_parallel": asked.max_parallel or _DEFAULT_PARALLEL,
    }
    return asked.model_copy(update=changes)
