"""1,000 benchmarks at once, beside 5,000 unrelated pods, against a bare kopf handler. The nodes are simulated."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchmarks import named_nodes
from testbed import cluster as clusters
from testbed.api import Json
from testbed.benchmarks import User
from testbed.shell import REPOSITORY, background, peak_rss_mib, say, stop_on_signals, until
from testbed.simulated_nodes import simulated_nodes

_NODES, _UNRELATED_PODS, _REST_SECONDS = 200, 5000, 60
_WRITES = ("create", "update", "patch", "delete")
_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


def _in_parallel(count: int, action: Callable[[int], object]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(action, range(count)))


def _apply_and_time(user: User, count: int, path: str, is_done: Callable[[Json], bool]) -> float:
    """Until the watch of `path` has shown `count` objects that are done."""
    api, start, done = replace(user.cluster.api), time.monotonic(), set[str]()
    with ThreadPoolExecutor(1) as pool:
        applying = pool.submit(_in_parallel, count, lambda index: user.apply(f"b{index}", nodes=2))
        while len(done) < count:
            for event in api.watch(path, "application/json" if path == user.path() else _METADATA):
                if event["type"] != "ERROR" and is_done(event["object"]):
                    done.add(event["object"]["metadata"]["name"])
                if len(done) == count:
                    break
        applying.result()
    return time.monotonic() - start


def _floor(cluster: clusters.Cluster, count: int) -> float:
    user = User.in_new_namespace(cluster, "floor")
    command = [sys.executable, "-m", "benchmarks.floor_operator"]
    with background(command, cluster.state / "floor.log", env=cluster.environment, cwd=REPOSITORY):
        user.apply("ready")
        user.wait("ready", "Pending")
        user.clear()
        seconds = _apply_and_time(user, count, user.path(), lambda each: "phase" in each["status"])
    user.clear()
    return seconds


def _ours(cluster: clusters.Cluster, count: int) -> tuple[float, User]:
    user = User.in_new_namespace(cluster, f"ours-{count}")
    # A benchmark's Service is made last, after its Job and its Secret. With those, its pods can start.
    seconds = _apply_and_time(user, count, f"/api/v1/namespaces/{user.namespace}/services", lambda _: True)
    say(f"{count} benchmarks had all that their pods need after {seconds:.1f} s")
    jobs = f"/apis/batch/v1/namespaces/{user.namespace}/jobs"
    until(lambda: not cluster.api.items(jobs, limit="1"), "every benchmark to end", 3600, 2)
    return seconds, user


def main(count: int = 1000, names: int = 4096) -> None:
    stop_on_signals()
    with clusters.without_nodes(hurried=False) as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart()
        say(f"Adding {_NODES} nodes and {_UNRELATED_PODS} pods")
        _in_parallel(_NODES, lambda index: nodes.add(f"n{index}"))

        def add_pod(index: int) -> None:
            spec = {"nodeName": f"n{index % _NODES}", "containers": [{"name": "c", "image": "other"}]}
            cluster.api.request(
                "POST", "/api/v1/namespaces/default/pods", {"metadata": {"name": f"p{index}"}, "spec": spec}
            )

        _in_parallel(_UNRELATED_PODS, add_pod)
        floor = _floor(cluster, count)
        say(f"The floor is {floor:.1f} s")
        with cluster.local_operator() as operator:
            User(cluster).run("ready", nodes=2)
            tenth, small = _ours(cluster, count // 10)
            small.clear()
            before = len(cluster.operator_requests())
            start = time.monotonic()
            seconds, user = _ours(cluster, count)
            until_all_ended = time.monotonic() - start
            time.sleep(10)
            busy = cluster.operator_requests()
            time.sleep(_REST_SECONDS)
            at_rest = cluster.operator_requests()[len(busy) :]
            peak = peak_rss_mib(operator.pid)
        statuses = [each["status"] for each in cluster.api.items(user.path())]
    for (_, resource, verb), times in Counter(busy[before:]).most_common(12):
        print(f"{times / count:6.2f} {verb} {resource}, for each benchmark")
    whole = sum(each.get("phase") == "Passed" and len(each["runs"][0].get("rows", ())) == 32 for each in statuses)
    result = {
        "ratio": round(seconds / floor, 2),
        "peakRssMiB": peak,
        "namedNodesRssMiB": named_nodes.measure(names),
        "idleWrites": sum(verb in _WRITES for _, _, verb in at_rest),
        "lost": count - whole,
        "growth": round(seconds / tenth, 1),
        "requestsPerBenchmark": round((len(busy) - before) / count, 1),
        "seconds": round(seconds, 1),
        "secondsUntilAllEnded": round(until_all_ended),
        "floorSeconds": round(floor, 1),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
