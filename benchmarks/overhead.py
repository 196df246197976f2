"""The time from apply to Finished, over that of the same pods applied by hand; what the network check adds; and
how long a scan takes to name a link."""

import json
import time
from contextlib import ExitStack
from dataclasses import replace
from statistics import median

from testbed import cluster as clusters
from testbed import demo
from testbed.benchmarks import User, resource
from testbed.pods import has_ended, is_launcher
from testbed.shell import stop_on_signals, until

_ROUNDS = 5


def _by_operator(user: User, benchmark: str) -> float:
    start = time.monotonic()
    user.cluster.kubectl("create", "-f", "-", stdin=benchmark)
    status = user.wait(json.loads(benchmark)["metadata"]["name"])
    assert status["phase"] == "Passed", status["message"]
    return time.monotonic() - start


def _by_hand(user: User, benchmark: str) -> float:
    """Until the launcher has ended, which is the first moment that its whole log can be read."""
    manifests = user.cli("render", "-f", "-", "--backend", "job", stdin=benchmark).stdout
    start = time.monotonic()
    user.cluster.kubectl("create", "-f", "-", stdin=manifests)
    until(lambda: any(is_launcher(pod) and has_ended(pod) for pod in user.objects("pods")), "the launcher")
    elapsed = time.monotonic() - start
    user.cluster.kubectl("delete", "-f", "-", stdin=manifests)
    return elapsed


def _naming() -> dict[str, float]:
    """Returns the time in which a scan of eight nodes names a slow one and its link, and that of its own pair test."""
    with ExitStack() as stack:
        stage = demo.on_real_nodes(stack, with_mpi_operator=False)
        assert stage, "real nodes need root"
        cluster = stage.cluster
        user = User(cluster)
        # The first pod on each node unpacks the image.
        assert user.run("warm-up", platform="cpu", nodes=8, sizes={"max": "1K"}, checks=[])["phase"] == "Passed"
        until(lambda: not user.objects("pods"), "the pods to go")
        stage.set_fault(True)
        start = time.monotonic()
        status = replace(user, kind="NcclScan").run("naming", 600, template={"spec": stage.test}, **stage.scan)
        naming = time.monotonic() - start
        node = stage.slow_node
        assert [part["node"] for each in status.get("badNodes", ()) for part in each["parts"]] == [node], status
        own = cluster.api.get(user.path(status["badNodes"][0]["tests"][0]["benchmark"]))["spec"]
        del own["podMetadata"]
        own["placement"]["nodeNames"] = [name for name in cluster.nodes if name != node][:2]
        pairs = []
        for index in range(_ROUNDS):
            until(lambda: not user.objects("pods"), "the pods to go")
            pairs.append(_by_operator(user, json.dumps(resource(f"pair-{index}", own))))
    print(f"  naming  {naming:5.1f} s\n    pair  {'  '.join(f'{seconds:5.1f} s' for seconds in pairs)}")
    return {"namingRatio": naming / median(pairs), "namingSeconds": naming, "pairSeconds": median(pairs)}


def main() -> None:
    stop_on_signals()
    ways = {"operator": (_by_operator, []), "hand": (_by_hand, []), "checked": (_by_operator, ["network"])}
    times: dict[str, list[float]] = {way: [] for way in ways}
    with clusters.with_real_nodes(2) as cluster:
        cluster.install_chart()
        user = User(cluster)
        for index in range(_ROUNDS + 1):
            for way, (measure, checks) in ways.items():
                elapsed = measure(user, json.dumps(resource(f"{way}-{index}", {"platform": "cpu", "checks": checks})))
                until(lambda: not user.objects("pods"), "the pods to go")
                if index:  # the first round unpacks the image
                    times[way].append(elapsed)
    for way, each in times.items():
        print(f"{way:>8}  {'  '.join(f'{seconds:5.1f} s' for seconds in each)}")
    medians = {f"{way}Seconds": round(median(each), 2) for way, each in times.items()}
    plain = median(times["operator"])
    ratios = {"ratio": plain / median(times["hand"]), "checksRatio": median(times["checked"]) / plain}
    ratios |= _naming()
    print(json.dumps({name: round(ratio, 3) for name, ratio in ratios.items()} | medians))


if __name__ == "__main__":
    main()
