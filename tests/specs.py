"""Specs, nodes and renderings for tests."""

from datetime import UTC, datetime

import pytest

from ncclbench.api import documents
from ncclbench.api.errors import PlanError
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.backends import BACKENDS
from ncclbench.launch import keys
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.cluster_state import OFFLINE
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.render.identity import Identity

SETTINGS = Settings()
NOW = datetime(2031, 1, 10, tzinfo=UTC)
# Each is refused at apply and by `render`, with the word in the message.
BAD_SPECS = [
    ({"nodes": 0}, "nodes"),
    ({"collectives": ["allreduce_fast"]}, "collectives"),
    ({"collectives": []}, "collectives"),
    ({"sizes": {"min": "2G", "max": "1024M"}}, "min must not be above max"),
    ({"sizes": {"max": "16 GB"}}, "max"),
    ({"sizes": {"min": 0}}, "min"),
    ({"timeout": "ten minutes"}, "timeout"),
    ({"timeout": "0s"}, "timeout"),
    ({"env": {"A B": "1"}}, "env"),
    ({"libraryPath": ["lib"]}, "libraryPath"),
    ({"nodes": 3, "placement": {"nodeNames": ["a", "b"]}}, "nodeNames"),
    ({"hardware": {"networkGbits": 0}}, "networkGbits"),
    ({"expect": {"collectives": [{"name": "alltoall"}, {"name": "alltoall"}]}}, "collectives"),
    ({"sweep": {}}, "from 1 to 128"),
    ({"sweep": {"preset": "flagcx", "env": {"A": list(range(9)), "B": list(range(9))}}}, "from 1 to 128"),
    ({"sweep": {"variants": [{"name": "baseline"}]}}, "reserved"),
    ({"minNcclVersion": 2.20}, "minNcclVersion"),
    ({"extraArgs": ["-n", 5]}, "sets this flag itself"),
    ({"extraArgs": ["--maxbytes=1G"]}, "sets this flag itself"),
    ({"extraArgs": ["--"]}, "sets this flag itself"),
    ({"extraArgs": ["-G 10"]}, "extraArgs"),
    ({"testsPath": "build"}, "testsPath"),
    ({"noeds": 2}, "noeds"),
]


def node(name, machine="p5.48xlarge", labels=None, devices=None, **fields):
    devices = (
        {"nvidia.com/gpu": 8, "vpc.amazonaws.com/efa": 32, "hugepages-2Mi": 1 << 34} if devices is None else devices
    )
    known = {"node.kubernetes.io/instance-type": machine} if machine else {}
    return Node(
        name,
        known | {"topology.kubernetes.io/zone": "a", "kubernetes.io/hostname": name} | (labels or {}),
        devices,
        **fields,
    )


def plan(nodes_seen=(), settings=SETTINGS, state=OFFLINE, **spec):
    return make_plan(documents.parse(BenchmarkSpec, spec), list(nodes_seen), settings, state)


def rendered(backend="mpijob", name="test", **spec):
    identity = Identity(ObjectMeta(name=name, namespace="default"))
    return BACKENDS[backend].render(plan(**spec), identity, keys.generate).in_order()


def templates(job):
    """The launcher's and the worker's."""
    if job["kind"] == "Job":
        return job["spec"]["template"], job["spec"]["template"]
    return tuple(job["spec"]["mpiReplicaSpecs"][role]["template"] for role in ("Launcher", "Worker"))


def script(**spec):
    return templates(rendered(**spec)[-1])[0]["spec"]["containers"][0]["command"][-1]


def worker(**spec):
    """The spec of its pod."""
    return templates(rendered(**spec)[-1])[1]["spec"]


def refusal(**spec):
    with pytest.raises(PlanError) as refused:
        plan(**spec)
    return refused.value
