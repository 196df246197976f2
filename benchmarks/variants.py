"""Twelve variants in one sweep, over twelve benchmarks one after another, on real nodes."""

import json
import time

from testbed import cluster as clusters
from testbed.benchmarks import User
from testbed.shell import stop_on_signals

_VALUES = list(range(12))


def _seconds(user: User, name: str, **spec: object) -> float:
    start = time.monotonic()
    status = user.run(name, 600, platform="cpu", sizes={"max": "1M"}, **spec)
    assert status["phase"] == "Passed", status["message"]
    return time.monotonic() - start


def main() -> None:
    stop_on_signals()
    with clusters.with_real_nodes(2) as cluster:
        cluster.install_chart()
        user = User(cluster)
        _seconds(user, "unpack")
        sweep = _seconds(user, "sweep", sweep={"env": {"TRY": _VALUES}})
        separate = sum(_seconds(user, f"one-{value}", env={"TRY": value}) for value in _VALUES)
    print(f"   sweep {sweep:6.1f} s\nseparate {separate:6.1f} s")
    print(json.dumps({"ratio": round(sweep / separate, 2)}))


if __name__ == "__main__":
    main()
