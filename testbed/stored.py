"""`python -m testbed.stored` writes what this release stores into tests/stored, from simulated H100 nodes."""

import json
from dataclasses import replace

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.names import HISTORY_LABEL
from ncclbench.version import __version__
from testbed import cluster as clusters
from testbed import guides
from testbed.benchmarks import User
from testbed.shell import REPOSITORY, stop_on_signals, until
from testbed.simulated_nodes import simulated_nodes

_FOLDER = REPOSITORY / "tests/stored" / __version__
_SIZES = {"min": "4G", "max": "16G"}


def _save(file: str, user: User, name: str, body: Json | None = None) -> None:
    body = (body or user.cluster.api.get(user.path(name))) | {"metadata": {"name": name}}
    (_FOLDER / f"{file}.yaml").write_text(documents.dump_all([body]))


def _save_resources(user: User, fleet: guides.ExampleFleet) -> None:
    scans, schedules, guards = (replace(user, kind=kind) for kind in ("NcclScan", "NcclSchedule", "NcclGuard"))
    user.run("soak", sizes=_SIZES, duration="1h")
    _save("benchmark", user, "soak")
    scans.run("accept", accept=True, template={"spec": {"placement": {"nodeNames": ["gpu-1", "gpu-2", "gpu-3"]}}})
    _save("acceptance", scans, "accept")
    schedules.apply("nightly", schedule="0 2 * * *", benchmarkTemplate={"spec": {"sizes": _SIZES}})
    user.cluster.kubectl("annotate", "nsched/nightly", "ncclbench.dev/trigger=now")
    until(lambda: schedules.status("nightly").get("history"), "the schedule's run")
    _save("schedule", schedules, "nightly")
    fleet.set_fault(True)
    scans.apply("find", onBadNode="Taint", maxParallel=1)
    until(lambda: scans.status("find").get("counts", {}).get("good"), "a result", interval=0.05)
    _save("running-scan", scans, "find")
    scans.wait("find")
    _save("scan", scans, "find")
    guards.apply("fleet")
    until(lambda: guards.status("fleet").get("counts"), "the guard")
    _save("guard", guards, "fleet")


def main() -> None:
    stop_on_signals()
    _FOLDER.mkdir(exist_ok=True)
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart(guides.VALUES)
        with cluster.local_operator():
            _save_resources(User(cluster), guides.ExampleFleet(nodes))
        node = cluster.api.get(f"/api/v1/nodes/{guides.FAULTY}")
        del node["metadata"]["managedFields"]
        (_FOLDER / "node.json").write_text(json.dumps(node, indent=1) + "\n")
        history = cluster.api.items("/api/v1/configmaps", labelSelector=HISTORY_LABEL)
        kept = [each | {"metadata": {key: each["metadata"][key] for key in ("name", "labels")}} for each in history]
        (_FOLDER / "history.json").write_text(json.dumps(kept, indent=1) + "\n")


if __name__ == "__main__":
    main()
