"""A whole cluster for the length of a `with` block."""

import json
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen

from testbed import control_plane, image_store, images, network, real_nodes, tools
from testbed.api import Api, Json
from testbed.shell import REPOSITORY, background, run, say, until

OPERATOR_NAMESPACE = "ncclbench"
CHART = REPOSITORY / "charts/ncclbench"


@dataclass
class Cluster:
    state: Path
    api: Api
    restart_api_server: Callable[[], None]
    hub: network.Namespace | None = None
    nodes: dict[str, real_nodes.RealNode] = field(default_factory=dict)
    megabits: int = 0
    """The rate of a real node's link."""
    _advertised: dict[str, Json] = field(default_factory=dict)
    """By node, the labels and devices that take back what `advertise` did."""

    def __post_init__(self) -> None:
        self.kubeconfig = self.api.write_kubeconfig(self.state / "kubeconfig")
        # Nothing started with this environment sees the user's own cluster, configuration or caches.
        outside = {name: value for name, value in os.environ.items() if not name.startswith(("KUBE", "HELM_", "XDG_"))}
        self.environment = outside | {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.state)}
        # A client of a bucket that has no key would ask a cloud's metadata service, which is not on loopback.
        self.environment["AWS_METADATA_ENDPOINT"] = "http://127.0.0.1:9"

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return run(tools.kubernetes("kubectl"), *arguments, input=stdin, env=self.environment)

    def helm(self, *arguments: str | Path, stdin: str = "") -> str:
        return run(tools.helm(), *arguments, input=stdin, env=self.environment)

    def load(self, *loaded: images.Image) -> None:
        with ThreadPoolExecutor() as pool:
            for image in loaded:
                list(pool.map(real_nodes.RealNode.load, self.nodes.values(), [image] * len(self.nodes)))

    def install_chart(self, values: Json | None = None, chart: Path = CHART) -> str:
        """On real nodes this also waits for the operator's pod."""
        options = []
        if self.nodes:
            # Tests take other nodes away, and load other images of the operator here.
            first = next(iter(self.nodes.values()))
            values, options = {"nodeSelector": {"kubernetes.io/hostname": first.name}} | (values or {}), ["--wait"]
        else:  # its pod would only pretend to run
            values = {"nodeSelector": {"ncclbench.dev/nowhere": ""}} | (values or {})
        say("Installing the chart with Helm")
        release = ["ncclbench", str(chart), "--namespace", OPERATOR_NAMESPACE, "--create-namespace"]
        notes = self.helm(
            "upgrade", "--install", *release, *options, "--reset-values", "--values=-", stdin=json.dumps(values or {})
        )
        self.await_crds()
        return notes

    def await_crds(self) -> None:
        def is_established(crd: Json) -> bool:
            return ("Established", "True") in {
                (each["type"], each["status"]) for each in crd["status"]["conditions"] or ()
            }

        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        until(lambda: all(map(is_established, self.api.items(path))), "the CRDs")

    def audit_log(self) -> Iterator[Json]:
        """The API server's entry for each request of the operator so far."""
        lines = (self.state / "audit.log").read_text().splitlines(keepends=True)
        return (json.loads(line) for line in lines if line.endswith("\n"))

    def operator_requests(self) -> list[tuple[str, str, str]]:
        """The group, resource and verb of each so far."""
        requests = []
        for entry in self.audit_log():
            target = entry.get("objectRef", {})
            resource = "/".join(filter(None, (target.get("resource"), target.get("subresource"))))
            requests.append((target.get("apiGroup", ""), resource, entry["verb"]))
        return requests

    @contextmanager
    def local_operator(self, *flags: str, url: str | None = None) -> Iterator[Popen[bytes]]:
        """The operator as a process of this machine, with the rights that the chart gives it."""
        token = self.kubectl("create", "token", "ncclbench", "--namespace", OPERATOR_NAMESPACE, "--duration=24h")
        account = Api(url or self.api.url, token.strip(), self.api.certificate)
        environment = self.environment | {"KUBECONFIG": str(account.write_kubeconfig(self.state / "operator.json"))}
        values = self.state / "values.yaml"
        values.write_text(
            self.api.get(f"/api/v1/namespaces/{OPERATOR_NAMESPACE}/configmaps/ncclbench")["data"][values.name]
        )
        command = [sys.executable, "-m", "ncclbench", "operator", f"--values={values}", *flags]
        with background(command, self.state / "operator.log", env=environment) as process:
            yield process

    @contextmanager
    def mpi_operator(self, version: str | None = None) -> Iterator[Callable[[], None]]:
        """The real mpi-operator. It listens on a fixed port, so it runs only in a network namespace of ours.

        It exits when the API server is away for some seconds. The function given restarts it then, as a kubelet would.
        """
        assert self.hub or socket.if_nameindex() == [(1, "lo")]
        version = version or tools.mpi_operator_version()
        say(f"Starting mpi-operator {version}")
        program, crd = tools.mpi_operator(version), tools.mpijob_crd(version)
        self.kubectl("apply", "--server-side", "--filename", crd)
        self.await_crds()
        environment = self.environment | ({"KUBECONFIG": str(self.state / "inner.kubeconfig")} if self.hub else {})
        command = [*(self.hub.enter if self.hub else ()), str(program), "--lock-namespace=default"]
        lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/mpi-operator"
        log = self.state / "mpi-operator.log"
        with ExitStack() as stack:
            process = stack.enter_context(background(command, log, env=environment))

            def keep_up() -> None:
                nonlocal process
                if process.poll() is not None:
                    say("mpi-operator has exited, and starts again")
                    process = stack.enter_context(background(command, log, env=environment))

            until(lambda: self.api.get(lease), "mpi-operator")
            yield keep_up
        self.api.request("DELETE", lease)
        self.kubectl("delete", "--filename", crd)

    @contextmanager
    def throttled(self, node: str, megabits: int, link: str = "eth0") -> Iterator[None]:
        network.shape(self.nodes[node].network, megabits, link)
        try:
            yield
        finally:
            network.shape(self.nodes[node].network, self.megabits, link)

    def advertise(self, node: str, labels: dict[str, str], devices: dict[str, str]) -> None:
        """Makes a real node look like a machine with these devices."""
        undo = self._advertised.setdefault(node, {"labels": {}, "capacity": {}})
        undo["labels"] |= dict.fromkeys(labels.keys() - {"topology.kubernetes.io/zone"})
        undo["capacity"] |= {name: "0" for name in devices if "/" in name}
        path = f"/api/v1/nodes/{node}"
        self.api.request("PATCH", path, {"metadata": {"labels": labels}})
        self.api.request("PATCH", f"{path}/status", {"status": {"capacity": devices}})
        until(lambda: devices.items() <= self.api.get(path)["status"]["allocatable"].items(), f"{node}'s devices")

    def withdraw_devices(self) -> None:
        """Makes the real nodes look like machines with no devices again."""
        for node, undo in list(self._advertised.items()):
            self.advertise(node, dict(undo["labels"]), dict(undo["capacity"]))
        self._advertised.clear()


@contextmanager
def without_nodes(hurried: bool = True) -> Iterator[Cluster]:
    """A real control plane on loopback, for any user."""
    with ExitStack() as stack:
        state = _state_folder(stack)
        yield Cluster(state, *control_plane.start(stack, state, control_plane.free_port(), hurried=hurried))


@contextmanager
def with_real_nodes(count: int, megabits: int = 400, rails: int = 0) -> Iterator[Cluster]:
    """Needs root. Links are shaped, which keeps their speed steady where the nodes share a few cores.

    With `rails`, each node has so many further links of that rate.
    """
    real_nodes.check_possible()
    image_store.unpacked(image_store.contents())
    with ExitStack() as stack:
        state = _state_folder(stack)
        real_nodes.remove_new_cgroups_on_exit(stack)
        hub, port = network.start_hub(stack, state)
        cluster = Cluster(state, *control_plane.start(stack, state, port, hub.enter), hub, megabits=megabits)
        say(f"Starting {count} kubelets")
        real_nodes.start_dns(stack, state, hub)
        for index in range(1, count + 1):
            node = real_nodes.RealNode(stack, state, hub, index, count, rails)
            for link in ("eth0", *(f"rail{rail}" for rail in range(rails))):
                network.shape(node.network, megabits, link)
            cluster.nodes[node.name] = node
        until(lambda: len(cluster.api.items("/api/v1/nodes")) == count, "the kubelets")
        cluster.kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")
        yield cluster


def _state_folder(stack: ExitStack) -> Path:
    tools.kubernetes("etcd")
    say("Starting the control plane")
    # Under /tmp because a socket's path must be short.
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ncclbench-", dir="/tmp")))
