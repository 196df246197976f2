"""What the history loses across restarts, replaced Nodes and an outage, and what its record and its report cost.

The results are simulated. They go through the operator's own code to a real API server and a real S3 server.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from prometheus_client import Gauge

from benchmarks.analyze import measured
from ncclbench.cluster import history_store, kube
from ncclbench.cluster.bucket import Bucket
from ncclbench.cluster.history_store import HistoryStore
from ncclbench.controllers.archive import Archive
from ncclbench.history import record
from ncclbench.history.record import Registration
from testbed import cluster as clusters
from testbed.s3 import S3
from testbed.shell import run, stop_on_signals
from testbed.simulated_history import Past

_OUTAGE = range(30, 45)


async def _lost(server: S3) -> int:
    """Each day has a new store and archive, as after a restart, and every tenth repeats its write, as after a crash."""
    made = set()
    async with kube.connect() as client:
        with ExitStack() as up:
            for day, (now, tested) in enumerate(Past(60, 90, int(time.time())).each_day()):
                if day in (0, _OUTAGE.stop):
                    up.enter_context(server.running())
                elif day == _OUTAGE.start:
                    up.close()
                archive = Archive(client, "default", "bench", Bucket(server.url), Gauge("waiting", "", registry=None))
                for _ in range(2 if day % 10 == 0 else 1):
                    await archive.add({f"nodes/{day}.json.gz": record.packed(tested)})
                    await HistoryStore(client, "default", "bench").add(tested, now)
                made |= {each.tests[0].scan_id for each in tested}
            await archive.send_what_waits()
            copies = await archive.bucket.get_all(await archive.bucket.keys())
        in_cluster = [test.scan_id for each in await history_store.read(client) for test in each.tests]
    in_bucket = [test.scan_id for key in copies for each in record.unpacked(copies[key], key) for test in each.tests]
    print(f"{len(made)} results: {len(in_cluster)} in the cluster and {len(in_bucket)} in the bucket")
    return len(made - set(in_cluster)) + len(made - set(in_bucket))


def _records(nodes: int, days: int) -> list[Registration]:
    return record.merged([], (each for _, own in Past(nodes, days, int(time.time())).each_day() for each in own))


def _report(nodes: int, folder: Path) -> tuple[float, float]:
    """Returns the seconds that the page of 90 days takes, and its MiB."""
    (folder / "nodes").mkdir(parents=True)
    (folder / "nodes/all.json.gz").write_bytes(record.packed(_records(nodes, 90)))
    command = ("-m", "ncclbench", "report", "fleet", "--from", str(folder), "-o", "html")
    page = run("sh", "-c", '"$@"; true', "sh", sys.executable, *command)
    seconds, memory = measured(*command, exit_status=1 if "phase Failed" in page else 0)
    print(f"{nodes:6} nodes: {seconds:.1f} s, {memory:.0f} MiB, and a page of {len(page) / 2**20:.1f} MiB", flush=True)
    return seconds, len(page) / 2**20


def _in_etcd(nodes: int, days: int) -> float:
    shards = defaultdict(list)
    for each in record.thinned(_records(nodes, days), int(time.time())):
        shards[history_store.shard_of(each.name)].append(each)
    sizes = [len(record.packed(own)) for own in shards.values()]
    print(
        f"{nodes:6} nodes over {days} days: {sum(sizes) / 2**20:.1f} MiB, and {max(sizes) / 1024:.0f} KiB in one part"
    )
    return round(sum(sizes) / 2**20, 1)


def main() -> None:
    stop_on_signals()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, _ = _report(1000, folder / "small")
        large, page = _report(10_000, folder / "large")
        server = S3(folder)
        with clusters.without_nodes() as cluster:
            os.environ.update(cluster.environment | server.variables)
            lost = asyncio.run(_lost(server))
    etcd = {"etcdMiB": _in_etcd(10_000, 90), "etcdMiBOfAYear": _in_etcd(10_000, 399)}
    print(json.dumps({"lost": lost, "growth": round(large / small, 1), "pageMiB": round(page, 1)} | etcd))


if __name__ == "__main__":
    main()
