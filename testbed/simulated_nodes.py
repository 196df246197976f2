"""Nodes with no kubelet. The scheduler places pods on them for real; this moves the pods along and serves logs."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse
from uuid import uuid4

import requests

from ncclbench.api.names import OWNER_ANNOTATION, ROLE_LABEL, UID_LABEL
from testbed import simulated_logs
from testbed.api import Json
from testbed.cluster import Cluster
from testbed.pods import is_launcher, phase
from testbed.shell import TestbedError
from testbed.simulated_logs import Job
from testbed.simulated_pairs import Play as Play
from testbed.simulated_pairs import played

P5_LABELS = {"node.kubernetes.io/instance-type": "p5.48xlarge"}
P5_DEVICES = {"nvidia.com/gpu": "8", "vpc.amazonaws.com/efa": "32"}


class SimulatedNodes:
    def __init__(self, cluster: Cluster, port: int) -> None:
        self._api, self._port = replace(cluster.api), port
        self.speeds: dict[str, float] = {}
        """Each node's bus bandwidth in GB/s. A job gets that of its slowest node."""
        self.plays: dict[str, Callable[[Job], Play] | None] = {}
        """By benchmark, what happens instead of a healthy run. None leaves its pods pending."""
        self.usual_play: Callable[[Job], Play] = self.healthy
        self.jobs: list[Job] = []
        """Every job whose ranks started."""
        self.launched_twice: set[str] = set()
        """The benchmarks that had two launchers at once."""
        self.dead: set[str] = set()
        """The nodes that no longer move their pods along, nor confirm that one has gone."""
        self.logs: dict[str, str] = {}
        self.unreadable_logs = 0
        """So many of the next requests for a log fail."""
        self._pods: dict[str, dict[str, Json]] = {}
        self._started: dict[str, Play] = {}
        self._held: dict[str, dict[str, str]] = {}
        """By a launcher's UID, the UID that each pod of its job had at the start."""

    def add(
        self, name: str, labels: Json = P5_LABELS, devices: Json = P5_DEVICES, speed: float = 485, **spec: object
    ) -> None:
        self.speeds[name] = speed
        capacity = {"cpu": "192", "memory": "2000Gi", "pods": "250", "hugepages-2Mi": "10256Mi", **devices}
        common = {"kubernetes.io/hostname": name, "kubernetes.io/arch": "amd64", "topology.kubernetes.io/zone": "a"}
        node = {
            "metadata": {"name": name, "labels": common | labels},
            "spec": {"providerID": f"simulated://{name}", **spec},
        }
        self._api.request("POST", "/api/v1/nodes", node | {"status": self._ready() | {"capacity": capacity}})

    def advertise(self, name: str, devices: Json = P5_DEVICES) -> None:
        """As a device plugin does, some time after its node has joined."""
        self._api.request(
            "PATCH", f"/api/v1/nodes/{name}/status", {"status": {"capacity": devices, "allocatable": devices}}
        )

    def reboot(self, name: str) -> None:
        self._api.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": {"nodeInfo": {"bootID": str(uuid4())}}})

    def boot(self, name: str, speed: float = 485) -> None:
        """A Node that an autoscaler has made."""
        self.speeds[name] = speed
        self._api.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": self._ready()})

    def _ready(self) -> Json:
        return {
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._port}},
            "nodeInfo": {"kernelVersion": "6.8.0-simulated", "bootID": "first"},
        }

    def remove_all(self) -> None:
        self._api.request("DELETE", "/api/v1/nodes")
        self.speeds.clear()

    def follow(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            try:
                self._pods.clear()
                for event in self._api.watch("/api/v1/pods", labelSelector=ROLE_LABEL, resourceVersion="0"):
                    if event.get("object", {}).get("kind") == "Pod":
                        with suppress(TestbedError):  # the pod changed meanwhile
                            self._changed(event["object"], event["type"])
            except requests.RequestException:
                time.sleep(0.2)

    def _changed(self, pod: Json, change: str) -> None:
        metadata = pod["metadata"]
        owner = metadata["annotations"][OWNER_ANNOTATION]
        if pod["spec"].get("nodeName") in self.dead:
            return
        group = self._pods.setdefault(metadata["labels"].get(UID_LABEL, owner), {})
        group[metadata["name"]] = pod
        if is_launcher(pod) and sum(is_launcher(each) for each in group.values()) > 1:
            self.launched_twice.add(owner)
        if change == "DELETED" or "deletionTimestamp" in metadata:
            del group[metadata["name"]]
            # An API server that dies in the middle of a deletion leaves it to the kubelet.
            if change == "ADDED" or (change == "MODIFIED" and metadata.get("deletionGracePeriodSeconds")):
                if phase(pod) in ("Pending", "Running"):
                    self._set_state(pod, "Failed", {"terminated": {"exitCode": 143}})
                self._api.request("DELETE", _path(pod), gracePeriodSeconds="0")
            self._start_if_whole(owner, list(group.values()))  # it may have been a duplicate
        elif phase(pod) == "Pending" and pod["spec"].get("nodeName") and self.plays.get(owner, True):
            self._set_state(pod, "Running", {"running": {}})
        elif phase(pod) == "Running":
            self._start_if_whole(owner, list(group.values()))

    def _start_if_whole(self, owner: str, pods: list[Json]) -> None:
        launcher = next((pod for pod in pods if is_launcher(pod)), None)
        if not launcher:
            return
        if play := self._started.get(launcher["metadata"]["uid"]):
            if play.exit_code is None and (lost := self._replaced(launcher, pods)):
                self._play(Play(f"{play.log}#ncclbench end reason=WorkerLost host={lost}\n", 1), launcher, pods)
            else:
                self._end(play, launcher, pods)  # again, as the API server may have been away
            return
        script = launcher["spec"]["containers"][0]["command"][-1]
        workers = [pod for pod in pods if pod["metadata"]["labels"][ROLE_LABEL] == "worker"]
        if not script.startswith(f"nodes={len(workers)} ") or any(phase(pod) != "Running" for pod in pods):
            return
        job = Job(owner, script, sorted(pod["spec"]["nodeName"] for pod in workers))
        self.jobs.append(job)
        self._held[launcher["metadata"]["uid"]] = _uids(pods)
        play = played(job, self.plays.get(owner) or self.usual_play)
        self._play(self.endless(job) if play.seconds else play, launcher, pods)
        if play.seconds:
            timer = threading.Timer(play.seconds, self._play_to_its_end, [play, launcher, pods])
            timer.daemon = True
            timer.start()

    def _replaced(self, launcher: Json, pods: list[Json]) -> str | None:
        """mpi-operator makes a deleted worker again, under its old name. A real launcher notices the loss."""
        held, now = self._held[launcher["metadata"]["uid"]], _uids(pods)
        return next((name for name in held.keys() & now.keys() if held[name] != now[name]), None)

    def _play(self, play: Play, launcher: Json, pods: list[Json]) -> None:
        self._started[launcher["metadata"]["uid"]], self.logs[launcher["metadata"]["name"]] = play, play.log
        self._end(play, launcher, pods)

    def _play_to_its_end(self, play: Play, launcher: Json, pods: list[Json]) -> None:
        """Unless a pod was taken away meanwhile."""
        left = self._pods.get(launcher["metadata"]["labels"].get(UID_LABEL), {})
        if all(pod["metadata"]["name"] in left for pod in pods):
            with suppress(TestbedError, requests.RequestException):
                self._play(play, launcher, pods)

    def _end(self, play: Play, launcher: Json, pods: list[Json]) -> None:
        for pod in sorted(pods, key=lambda pod: pod is not launcher):
            if play.exit_code is not None and phase(pod) == "Running":
                code = play.exit_code if pod is launcher else 0
                self._set_state(pod, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code}})
                pod["status"]["phase"] = "Succeeded"

    def succeed(self, pod: Json) -> None:
        self._set_state(pod, "Succeeded", {"terminated": {"exitCode": 0}})

    def endless(self, job: Job) -> Play:
        return Play(simulated_logs.opening(job), None)

    def healthy(self, job: Job) -> Play:
        busbw = min(self.speeds.get(node, 1) for node in job.nodes)
        return Play(
            simulated_logs.whole(job, busbw * (simulated_logs.RING_SHARE if job.is_ring and job.nodes[1:] else 1))
        )

    def _set_state(self, pod: Json, name: str, state: Json) -> None:
        container = pod["spec"]["containers"][0]
        entry = {
            "name": container["name"],
            "image": container["image"],
            "imageID": "simulated@sha256:0",
            "state": state,
        }
        status = {"phase": name, "containerStatuses": [entry | {"ready": name == "Running", "restartCount": 0}]}
        self._api.request("PATCH", f"{_path(pod)}/status", {"status": status})


def _uids(pods: list[Json]) -> dict[str, str]:
    return {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in pods}


def _path(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


@contextmanager
def simulated_nodes(cluster: Cluster) -> Iterator[SimulatedNodes]:
    class Kubelet(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            url = urlparse(self.path)
            lines = nodes.logs.get(url.path.split("/")[3], "").splitlines(keepends=True)
            body = "".join(lines[-int(parse_qs(url.query).get("tailLines", ["0"])[0]) :]).encode()
            self.send_response(500 if nodes.unreadable_logs else 200)
            nodes.unreadable_logs = max(nodes.unreadable_logs - 1, 0)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(body)

        def log_message(self, *_: object, **__: object) -> None:
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.state / "api.crt", cluster.state / "api.key")
    stopped = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Kubelet) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        nodes = SimulatedNodes(cluster, server.server_port)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        threading.Thread(target=nodes.follow, args=[stopped], daemon=True).start()
        try:
            yield nodes
        finally:
            stopped.set()
            server.shutdown()
