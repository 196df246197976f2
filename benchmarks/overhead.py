"""The time from apply to Finished, over that of the same pods applied by hand; and what the network check adds."""

import json
import time
from statistics import median

from testbed import cluster as clusters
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
    print(json.dumps({name: round(ratio, 3) for name, ratio in ratios.items()} | medians))


if __name__ == "__main__":
    main()
