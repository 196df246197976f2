"""Applies ncclbench's resources to a testbed cluster and waits for them."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ncclbench.api import crd
from ncclbench.api.names import API_VERSION, ROLE_LABEL, TRIGGER_ANNOTATION
from testbed.api import Json
from testbed.cluster import Cluster
from testbed.pods import has_ended
from testbed.shell import TestbedError, until


def resource(name: str, spec: Json, kind: str = "NcclBenchmark") -> Json:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


@dataclass
class User:
    cluster: Cluster
    namespace: str = "default"
    kind: str = "NcclBenchmark"

    @classmethod
    def in_new_namespace(cls, cluster: Cluster, namespace: str) -> "User":
        cluster.api.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        until(lambda: cluster.api.get(f"/api/v1/namespaces/{namespace}/serviceaccounts/default"), "the namespace")
        return cls(cluster, namespace)

    def clear(self) -> None:
        """Deletes all of the namespace's resources of ours, and waits until their nodes are free."""
        for definition in reversed(crd.definitions()):
            kind = definition["spec"]["names"]["kind"]
            self.cluster.api.request("DELETE", User(self.cluster, self.namespace, kind).path())
        until(
            lambda: not any(ROLE_LABEL in pod["metadata"].get("labels", ()) for pod in self.objects("pods")),
            "the pods to go",
        )

    def path(self, name: str = "") -> str:
        return f"/apis/{API_VERSION}/namespaces/{self.namespace}/{self.kind.lower()}s/{name}".rstrip("/")

    def apply(self, name: str, **spec: object) -> None:
        self.cluster.api.request("POST", self.path(), resource(name, spec, self.kind), fieldValidation="Strict")

    def change(self, name: str, **spec: object) -> None:
        self.cluster.api.request("PATCH", self.path(name), {"spec": spec})

    def annotate(self, name: str, key: str, value: object) -> None:
        self.cluster.api.request("PATCH", self.path(name), {"metadata": {"annotations": {key: str(value)}}})

    def trigger(self, name: str, seconds: float = 120) -> Json:
        """Has a schedule run once, and returns its status after that."""
        runs = len(self.status(name).get("history", ()))
        self.annotate(name, TRIGGER_ANNOTATION, runs)
        until(lambda: len(self.status(name).get("history", ())) > runs, f"a run of {name}", seconds)
        return self.status(name)

    def status(self, name: str) -> Json:
        return dict(self.cluster.api.get(self.path(name)).get("status", {}))

    def wait(self, name: str, *states: str, seconds: float = 120) -> Json:
        """Until the phase or the reason is one of `states`, or there is an outcome."""

        def reached() -> Json | None:
            status = self.status(name)
            return (
                status if {status.get("phase"), status.get("reason")} & {*states, "Passed", "Failed", "Error"} else None
            )

        try:
            return until(reached, name, seconds)
        except TestbedError as error:
            raise TestbedError(f"{error} Its status: {self.status(name).get('message')}") from None

    def run(self, name: str, seconds: float = 120, **spec: object) -> Json:
        self.apply(name, **spec)
        return self.wait(name, seconds=seconds)

    def objects(self, plural: str) -> list[Json]:
        root = {"jobs": "/apis/batch/v1", "mpijobs": "/apis/kubeflow.org/v2beta1"}.get(plural, "/api/v1")
        return self.cluster.api.items(f"{root}/namespaces/{self.namespace}/{plural}")

    def held_nodes(self) -> set[str]:
        """Those on which a worker holds its devices."""
        workers = (pod for pod in self.objects("pods") if pod["metadata"].get("labels", {}).get(ROLE_LABEL) == "worker")
        return {pod["spec"]["nodeName"] for pod in workers if "nodeName" in pod["spec"] and not has_ended(pod)}

    def cli(self, *arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "ncclbench", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, env=self.cluster.environment)
