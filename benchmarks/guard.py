"""A guard over 1,000 simulated nodes that are mostly busy, turn over, join and go bad."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import median

from testbed import cluster as clusters
from testbed import guarded
from testbed.api import Json
from testbed.benchmarks import User
from testbed.shell import peak_rss_mib, say, stop_on_signals, until
from testbed.simulated_logs import Job
from testbed.simulated_nodes import Play, SimulatedNodes, simulated_nodes

_NODES, _BUSY, _DUE, _BAD, _JOINING, _PREEMPTIONS = 1000, 800, 100, 10, 7, 10
# Real pairs take a minute or more. Longer tests would only improve gateRatio.
_SECONDS_AT_THE_GATE, _SECONDS = 10, 1
# In place of 90 minutes, as the tests are shorter too.
_CONFIRM = "20s"
_GPUS, _PODS = {"nvidia.com/gpu": 8}, "/api/v1/namespaces/default/pods"
_WRITES = ("create", "update", "patch", "delete")


class Fleet:
    def __init__(self, cluster: clusters.Cluster, nodes: SimulatedNodes) -> None:
        self.cluster, self.nodes, self.chance = cluster, nodes, random.Random(0)
        self.names = [f"n{index:04}" for index in range(_NODES)]
        self.due = self.chance.sample(self.names, _DUE)
        self.bad, self.busy = set(self.due[:_BAD]), set(self.chance.sample(self.names, _BUSY))
        self.delays: list[float] = []
        self.preemptions = 0
        nodes.usual_play = self._play
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._add, self.names))

    def _play(self, job: Job) -> Play:
        is_new = any(node.startswith("new") for node in job.nodes)
        return replace(self.nodes.healthy(job), seconds=_SECONDS_AT_THE_GATE if is_new else _SECONDS)

    def _add(self, name: str) -> None:
        """With a pass on its record, and a list of images that brings it to 25 KB."""
        api = replace(self.cluster.api)
        self.nodes.add(name, speed=250 if name in self.bad else 485)
        then = f"{datetime.now(UTC) - timedelta(days=8 if name in self.due else 1):%FT%TZ}"
        record = {
            "uid": guarded.node(self.cluster, name)["metadata"]["uid"],
            "bootID": "first",
            "kernelVersion": "6.8.0-simulated",
        }
        record["results"] = [{"time": then, "outcome": "good", "scan": "default/earlier"}]
        status = {
            "images": [{"names": [f"registry.example.com/{'x' * 420}{index}"], "sizeBytes": 1} for index in range(50)],
            "conditions": [{"type": kind, "status": "True"} for kind in ("Ready", "NcclHealthy")],
        }
        metadata = {"annotations": {"ncclbench.dev/results": json.dumps(record)}}
        api.request("PATCH", f"/api/v1/nodes/{name}/status", {"metadata": metadata, "status": status})
        if name in self.busy:
            pod = guarded.work(name, name, _GPUS)
            api.request("POST", _PODS, pod | {"spec": pod["spec"] | {"nodeName": name}})

    def turn_over(self, user: User) -> None:
        """Work leaves one node that is due and one other, and takes two: one of them under a test, if there is one."""
        waiting = sorted(self.busy.intersection(self.due))
        for name in {*waiting[:1], self.chance.choice(sorted(self.busy))}:
            self.cluster.api.request("DELETE", f"{_PODS}/{name}", gracePeriodSeconds="0")
            self.busy.remove(name)
        free = set(self.names) - self.busy - set(self.due)
        held = user.held_nodes() if self.preemptions < _PREEMPTIONS else set()
        tested = sorted(name for name in held - self.busy if name in self.names)
        self.chance.shuffle(tested)
        for name in {*tested[:1], *self.chance.sample(sorted(free), 2 - len(tested[:1]))}:
            self._start_work(name)
        if tested:
            self.count_preemptions()

    def free_the_suspects(self) -> None:
        """A node that work took after a failure is due as well, and stays so until that work ends."""
        for node in self.cluster.api.items("/api/v1/nodes"):
            name = node["metadata"]["name"]
            if name in self.busy and guarded.health(node).get("status") != "True":
                self.cluster.api.request("DELETE", f"{_PODS}/{name}", gracePeriodSeconds="0")
                self.busy.remove(name)

    def count_preemptions(self) -> None:
        """Seldom, as the API server reads every Event for it, on the cores that the gate's tests need."""
        self.preemptions = len(self.cluster.api.items("/api/v1/events", fieldSelector="reason=Preempted"))

    def _start_work(self, name: str) -> None:
        start = time.monotonic()
        self.cluster.api.request("POST", _PODS, guarded.work(name, name, _GPUS))
        until(lambda: self.cluster.api.get(f"{_PODS}/{name}")["spec"].get("nodeName"), f"work on {name}")
        self.delays.append(time.monotonic() - start)
        self.busy.add(name)

    def join(self, name: str, speed: float = 485) -> tuple[float, Json]:
        """With work waiting for it. Returns the time from its devices to the gate's end, and the node by then."""
        self.nodes.add(name, devices={}, speed=speed, taints=[guarded.GATE])
        self.cluster.api.request("POST", _PODS, guarded.work(name, name, _GPUS))
        time.sleep(1)
        start = time.monotonic()
        self.nodes.advertise(name)

        def let_go() -> Json | None:
            node = guarded.node(self.cluster, name)
            return None if guarded.GATE_KEY in guarded.taints(node) else node

        node = until(let_go, f"the gate of {name}", 800)
        return time.monotonic() - start, node


def _pair_seconds(user: User, name: str, index: int) -> float:
    """On that new node and the one before it."""
    start = time.monotonic()
    assert user.run(name, placement={"nodeNames": [f"new-{index - 1}", f"new-{index}"]})["phase"] == "Passed"
    return time.monotonic() - start


def _join_and_pair(fleet: Fleet, user: User) -> tuple[list[tuple[float, Json]], list[float]]:
    """In turns, so that both meet the same load."""
    joins, pairs = [], []
    for index in range(_JOINING):
        joins.append(fleet.join(f"new-{index}"))
        fleet.cluster.api.request("DELETE", f"{_PODS}/new-{index}", gracePeriodSeconds="0")
        if index:
            pairs.append(_pair_seconds(user, f"busy-{index}", index))
    return joins, pairs


def _measure(fleet: Fleet, user: User) -> Json:
    guards, cluster = replace(user, kind="NcclGuard"), fleet.cluster
    guards.apply("fleet", startupTaint={"key": guarded.GATE_KEY}, scanTemplate={"spec": {"confirmAfter": _CONFIRM}})
    until(lambda: guards.status("fleet").get("active"), "the first scans")
    say("Turning the fleet over, while nodes join")
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(fleet.join, "bad-new", 250)
        joining = pool.submit(_join_and_pair, fleet, user)
        while fleet.busy.intersection(fleet.due):
            fleet.turn_over(user)
            time.sleep(1)
    fleet.free_the_suspects()
    until(
        lambda: not guards.status("fleet")["counts"]["due"] and "active" not in guards.status("fleet"), "calm", 900, 1
    )

    nodes = cluster.api.items("/api/v1/nodes")
    accused = {
        each["metadata"]["name"]
        for each in nodes
        if guarded.MARK in each["metadata"]["labels"] or guarded.health(each).get("status") == "False"
    }
    marked = {each["metadata"]["name"] for each in nodes if guarded.MARK in each["metadata"]["labels"]}
    joins, pairs = joining.result()
    left, gates = [node for _, node in (*joins, slow.result())], [seconds for seconds, _ in joins]
    at_rest = [_pair_seconds(user, f"rest-{index}", index) for index in (1, 2, 3)]
    for name, times in (("gate", gates), ("pair", pairs), ("pair at rest", at_rest)):
        print(name, *(f"{each:.1f}" for each in times), "s")
    fleet.count_preemptions()
    assert fleet.preemptions, "no work met a test, so preemptSeconds would mean nothing"
    is_on_bad_node = "nodeName" in cluster.api.get(f"{_PODS}/bad-new")["spec"]
    time.sleep(10)
    before = len(cluster.operator_requests())
    time.sleep(65)
    return {
        "missed": len((fleet.bad | {"bad-new"}) - marked),
        "accused": len(accused - fleet.bad - {"bad-new"}),
        "unproven": int(is_on_bad_node)
        + len(
            [
                node
                for node in left
                if guarded.health(node).get("status") != "True" and guarded.MARK not in guarded.taints(node)
            ]
        ),
        "gateRatio": round(median(gates) / median(pairs), 2),
        "gateRatioToRest": round(median(gates) / median(at_rest), 2),
        "preemptSeconds": round(max(fleet.delays), 1),
        "preemptions": fleet.preemptions,
        "idleWrites": len([verb for _, _, verb in cluster.operator_requests()[before:] if verb in _WRITES]),
        "tests": len(fleet.nodes.jobs),
    }


def main() -> None:
    stop_on_signals()
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart({"nodeActions": {"allow": "Taint", "maxTainted": 20}})
        say(f"Adding {_NODES:,} nodes")
        fleet, user = Fleet(cluster, nodes), User.in_new_namespace(cluster, "guard")
        with cluster.local_operator() as operator:
            figures = _measure(fleet, user)
            print(json.dumps(figures | {"peakRssMiB": peak_rss_mib(operator.pid)}))


if __name__ == "__main__":
    main()
