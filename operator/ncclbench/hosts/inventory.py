"""Describes plain hosts as the Nodes that planning takes."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ncclbench.api.base import listed
from ncclbench.api.errors import InputError
from ncclbench.api.names import HOSTNAME_LABEL, INSTANCE_TYPE_LABEL
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS

DOMAIN_LABEL = "ncclbench.dev/domain"


def domains_of(hosts: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    """Returns each host's topology domain, which is empty where none is given."""
    if isinstance(hosts, str | bytes):
        raise InputError("hosts: give a list of names, or a dict from name to topology domain")
    names = list(hosts)
    if not all(isinstance(name, str) and name.split() == [name] for name in names):
        raise InputError("hosts: each name must be text with no white space")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"hosts: {listed(twice)} is given more than once")
    if len(names) < 2:
        raise InputError("hosts: a scan needs at least two")
    if isinstance(hosts, Mapping):
        return {name: "" if hosts[name] is None else str(hosts[name]) for name in names}
    return dict.fromkeys(names, "")


def as_nodes(domains: Mapping[str, str], template: BenchmarkSpec, settings: Settings) -> list[Node]:
    """Gives each host the labels and devices of the template's machine. With no machine, they only have GPUs."""
    labels = {INSTANCE_TYPE_LABEL: "hosts"}
    devices = {VENDORS["nvidia"].resource: float(template.gpus_per_node or 1)}
    if template.machine or template.platform:
        gpus = template.gpus_per_node or (None if template.machine else 1)
        plan = make_plan(template.model_copy(update={"nodes": 2, "gpus_per_node": gpus}), [], settings)
        labels = plan.placement.node_selector or {}
        devices = plan.devices
        if vendor := plan.platform.accelerator:
            devices = devices | {vendor.resource: plan.pool.machine.gpus}
    return [
        Node(name, labels | {HOSTNAME_LABEL: name, DOMAIN_LABEL: domain}, devices) for name, domain in domains.items()
    ]
