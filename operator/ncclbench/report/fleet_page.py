"""The data and the script of the fleet's page. The browser draws the nodes, as a page of 10,000 would be too large."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files

from ncclbench.api.base import Json
from ncclbench.api.fleet import FleetReport, Machine


def values(report: FleetReport) -> Json:
    script = (files(__package__) / "templates/fleet.js").read_text()
    rows = json.dumps(list(map(_row, report.machines)), separators=(",", ":"))
    return {
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": base64.b64encode(gzip.compress(rows.encode(), 6, mtime=0)).decode(),
    }


def _row(machine: Machine) -> Json:
    return {
        "name": machine.name,
        "state": machine.state,
        "cause": machine.cause,
        "domain": machine.domain,
        "kind": machine.kind,
        "provider": machine.provider_id,
        "earlier": machine.earlier_names,
        "busbw": machine.busbw_gbps,
        "tested": machine.tested_at and int(machine.tested_at.timestamp()),
        "faults": machine.faults,
        "parts": [[each.name, each.serial, each.firmware] for each in machine.installed or ()],
        "tests": [
            [int(t.time.timestamp()), t.node, t.outcome, t.reason, t.busbw_gbps, t.driver, t.notes, t.scan]
            for t in machine.tests
        ],
    }
