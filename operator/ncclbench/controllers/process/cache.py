"""What the operator remembers of running benchmarks, so that waiting costs no requests.

It may be behind the cluster. So it only ever justifies waiting, and any other action is decided on new reads.
"""

import json
import time
from collections import defaultdict
from dataclasses import dataclass

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.names import UID_LABEL
from ncclbench.api.result import is_finished
from ncclbench.backends import of_job, slim_job
from ncclbench.cluster import jobs
from ncclbench.cluster.kube import Kube
from ncclbench.cluster.listing import Listings
from ncclbench.controllers.process.queue import Key
from ncclbench.workload.job_state import JobState

_JOB_LISTING_SECONDS = 2


@dataclass
class _Entry:
    version: int
    is_finished: bool
    body: str | None
    """While it has a job to follow. As text it takes a fifth of the memory, and no pass can change it."""
    job: Json | None = None
    job_read_at: float = 0


class Cache:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._entries: dict[Key, _Entry] = {}
        # By the benchmark's key, and then by the pod's name.
        self._pods: dict[Key, dict[str, Json]] = defaultdict(dict)
        self._job_versions = Listings(self._read_job_versions, _JOB_LISTING_SECONDS)
        self.pods_version = 0
        """Of the newest change that the watch of pods has shown."""

    def offer(self, key: Key, body: Json) -> None:
        """Keeps a benchmark's body, if it is the newest.

        From a request, which a watch may have overtaken. The versions of one kind are rising numbers.
        """
        old = self._entries.get(key)
        version = int(body["metadata"]["resourceVersion"])
        status = body["status"]
        if old and old.version > version:
            return
        finished = is_finished(status.get("phase"))
        job_uid = status.get("resolved", {}).get("jobUID")
        text = json.dumps(body | {"metadata": body["metadata"] | {"managedFields": None}})
        entry = self._entries[key] = _Entry(version, finished, text if job_uid and not finished else None)
        if old and old.job and entry.body and old.job["metadata"]["uid"] == job_uid:
            entry.job = old.job
            entry.job_read_at = old.job_read_at

    def notice(self, key: Key, body: Json) -> None:
        """Notes that a benchmark has changed.

        From a watch. One that began under an earlier CRD leaves fields out, so its body is never kept.
        """
        old = self._entries.get(key)
        version = int(body["metadata"]["resourceVersion"])
        if not old or old.version < version:
            entry = self._entries[key] = _Entry(version, is_finished(body["status"].get("phase")), None)
            if old and not entry.is_finished:
                entry.job = old.job
                entry.job_read_at = old.job_read_at

    def forget(self, key: Key) -> None:
        self._entries.pop(key, None)

    def body(self, key: Key) -> Json | None:
        entry = self._entries.get(key)
        return json.loads(entry.body) if entry and entry.body else None

    def is_finished(self, key: Key) -> bool:
        return key in self._entries and self._entries[key].is_finished

    def keep_pod(self, key: Key, pod: Json) -> None:
        self._pods[key][pod["metadata"]["name"]] = pod
        self.pods_version = max(self.pods_version, int(pod["metadata"]["resourceVersion"]))

    def forget_pod(self, key: Key, name: str) -> None:
        self._pods[key].pop(name, None)
        if not self._pods[key]:
            del self._pods[key]

    def keep_job(self, key: Key, job: Json | None) -> None:
        if (entry := self._entries.get(key)) and entry.body:
            entry.job = job and slim_job(job)
            entry.job_read_at = time.monotonic()

    async def job_state(self, key: Key, benchmark: NcclBenchmark) -> JobState | None:
        """Returns the job's state from memory. None where the cluster must be asked."""
        entry = self._entries.get(key)
        if not (entry and (job := entry.job)):
            return None
        pods = self._pods.get(key, {}).values()
        own = [pod for pod in pods if pod["metadata"]["labels"].get(UID_LABEL) == benchmark.metadata.uid]
        state = of_job(job).observe(job, sorted(own, key=lambda pod: pod["metadata"]["name"]))
        if state.has_queue:
            return None
        # While it runs with all its pods, whatever happens to a job shows in them.
        may_change_unseen = state.told_to_suspend or state.lacks_pods(benchmark.spec.node_count)
        if may_change_unseen and await self._has_changed(entry, state, benchmark):
            return None
        return state

    async def _has_changed(self, entry: _Entry, job: JobState, benchmark: NcclBenchmark) -> bool:
        assert benchmark.status.resolved
        listing = self._job_versions[jobs.collection(benchmark, benchmark.status.resolved.backend)]
        versions = await listing()
        return listing.read_at > entry.job_read_at and (job.uid, job.resource_version) not in versions

    async def _read_job_versions(self, path: str) -> list[tuple[str, str]]:
        listed = self._kube.each(path, metadata_only=True, labelSelector=UID_LABEL)
        return [(job["metadata"]["uid"], job["metadata"]["resourceVersion"]) async for job in listed]
