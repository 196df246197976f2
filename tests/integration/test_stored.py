"""What earlier releases stored must open whole. A release that adds fields adds a folder to tests/stored."""

import base64
import gzip
import json
from datetime import UTC, datetime

import pytest

from ncclbench.api import documents
from ncclbench.history import known_faults, record
from ncclbench.node_health import records
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.scan.evidence.ledger import Ledger
from testbed.benchmarks import User
from testbed.shell import REPOSITORY

STORED = sorted((REPOSITORY / "tests/stored").glob("*/*.yaml"))
NODES = sorted((REPOSITORY / "tests/stored").glob("*/node.json"))
HISTORIES = sorted((REPOSITORY / "tests/stored").glob("*/history.json"))


def holds(later, stored):
    if isinstance(stored, dict):
        return all(key in later and holds(later[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(later) == len(stored) and all(map(holds, later, stored))
    return later == stored


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_api_server_and_the_cli_keep_every_field(cluster, _operator, cli, path):
    _operator.kill()  # it would act on them
    (stored,) = documents.load_all(path.read_bytes())
    user = User(cluster, kind=stored["kind"])
    own_path = user.path(stored["metadata"]["name"])
    created = cluster.api.request("POST", user.path(), stored, fieldValidation="Strict")
    written = cluster.api.request(
        "PUT", f"{own_path}/status", created | {"status": stored["status"]}, fieldValidation="Strict"
    )
    cluster.api.request("DELETE", own_path)
    assert holds(written, stored)
    if stored["kind"] != "NcclGuard":  # it has no report
        assert holds(json.loads(cli("report", path, "-o", "json").out), stored["status"])
    if "ledger" in stored["status"]:
        judged = [each for each in Ledger.unpack(stored["status"]["ledger"]).members if not each.is_partner]
        assert len(judged) == stored["status"]["counts"]["total"]


@pytest.mark.parametrize("path", NODES, ids=lambda path: path.parent.name)
def test_a_nodes_record_is_read_whole(path):
    node = Node.of(json.loads(path.read_text()))
    assert holds(records.of(node).dump(), json.loads(node.record))
    assert NodeHealth.of(node, datetime.now(UTC)).state == "bad"


@pytest.mark.parametrize("path", HISTORIES, ids=lambda path: path.parent.name)
def test_a_history_is_read_whole_and_written_back_the_same(path):
    for config_map in json.loads(path.read_text()):
        (content,) = map(base64.b64decode, config_map["binaryData"].values())
        if config_map["metadata"]["name"].endswith("-faults"):
            again = known_faults.packed(known_faults.unpacked(content))
        else:
            again = record.packed(record.unpacked(content, ""))
        later, stored = (json.loads(gzip.decompress(each)) for each in (again, content))
        # A later release may add fields at the end of a test's row.
        for node, before in zip(later.get("nodes", ()), stored.get("nodes", ()), strict=True):
            node["tests"] = [row[: len(before["tests"][0])] for row in node["tests"]]
        assert holds(later, stored)
