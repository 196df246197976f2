"""Nodes with a history, and guards over them."""

import json
from datetime import timedelta

from ncclbench.api import documents
from ncclbench.api.guard import NcclGuard
from ncclbench.guard import batches, roster
from ncclbench.platforms.settings import Settings
from tests import specs
from tests.specs import NOW

SETTINGS = Settings.of({"nodeActions": {"allow": "Taint"}, "idlePriorityClass": "idle"})
GATE = ({"key": "gate", "effect": "NoSchedule"},)
MARK = ({"key": "ncclbench.dev/bad", "value": "SlowRail", "effect": "NoSchedule"},)
DRIVER = "nvidia.com/cuda.driver-version.full"


def node(name, hours=None, outcome="good", result=None, **fields):
    """Tested so many hours ago."""
    tested = {"time": f"{NOW - timedelta(hours=hours or 0):%FT%TZ}", "outcome": outcome, "scan": "a/b"} | (result or {})
    record = {"uid": "u", "bootID": "b", "kernelVersion": "k", "driverVersion": "580", "results": [tested]}
    usual = {"uid": "u", "boot_id": "b", "kernel_version": "k", "created_at": NOW - timedelta(days=30)}
    return specs.node(name, **usual | {"record": None if hours is None else json.dumps(record)} | fields)


def new(name, minutes=1, **fields):
    return node(name, **{"taints": GATE, "created_at": NOW - timedelta(minutes=minutes)} | fields)


PROVEN = [node(f"p{hours}", hours) for hours in range(1, 7)]


def guard(**spec):
    return documents.parse(NcclGuard, {"metadata": {"name": "g"}, "spec": {"startupTaint": {"key": "gate"}} | spec})


def planned(nodes, busy=(), engaged=(), slots=0, **spec):
    own = guard(**spec)
    entries = roster.of(own, nodes, SETTINGS, NOW).entries
    found = batches.plan(own.spec, entries, batches.Load(set(busy), set(engaged), set(), slots), NOW)
    return [(" ".join(each.targets), " ".join(each.partners)) for each in found]
