"""Real kubelets, each with its own containerd, in namespaces of this machine."""

import json
import os
import signal
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

from testbed import image_store, images, network, tools
from testbed.api import Api, Json
from testbed.control_plane import HUB_ADDRESS
from testbed.shell import TestbedError, background, run


def check_possible() -> None:
    """Raises with the reason where real nodes cannot start here."""
    if os.geteuid() != 0:
        raise TestbedError("real nodes need root")
    try:
        run("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true")
    except TestbedError as error:
        raise TestbedError("this machine does not allow new namespaces") from error


class RealNode:
    def __init__(
        self, stack: ExitStack, state: Path, hub: network.Namespace, index: int, total: int, rails: int = 0
    ) -> None:
        self.name = f"node{index}"
        self._folder = state / self.name
        self._loaded = set(wanted := image_store.contents())
        self._root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="node-", dir=tools.CACHE)), "store")
        image_store.clone(image_store.unpacked(wanted), self._root)
        self.network = network.Namespace(stack, state)
        network.connect(hub, self.network, index, total)
        for rail in range(rails):
            network.connect_rail(hub, self.network, index, total, rail)
        self.devices = self._folder / "devices"
        """Stand-ins for its GPUs and adapters go here. Pods can mount it from /var/lib/devices."""
        self.devices.mkdir(parents=True)
        self._write_networks(index, rails)
        self._write_configuration(rails)
        kubelet = [
            str(tools.kubernetes("kubelet")),
            f"--config={self._folder}/kubelet.json",
            f"--kubeconfig={state}/inner.kubeconfig",
            f"--hostname-override={self.name}",
            f"--node-ip={network.node_address(index)}",
            "--node-labels=topology.kubernetes.io/zone=local",
        ]
        isolate = ["unshare", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"]
        script = ["sh", str(Path(__file__).with_name("node.sh")), str(self._folder)]
        command = [*self.network.enter, *isolate, *script, *kubelet]
        self._process = stack.enter_context(background(command, state / f"{self.name}.log"))
        stack.callback(self._stop)

    def load(self, image: images.Image) -> None:
        ctr = ["ctr", "--address", str(self._folder / "containerd.sock"), "--namespace", "k8s.io"]
        if image not in self._loaded:
            run(*ctr, "images", "import", "--no-unpack", image.archive)
            self._loaded.add(image)

    def leave(self, api: Api) -> None:
        self._order("stop")
        api.request("DELETE", f"/api/v1/nodes/{self.name}")

    def register_anew(self, taints: list[Json]) -> None:
        """After `leave`."""
        settings = self._folder / "kubelet.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"registerWithTaints": taints}))
        self._order("start")

    def reboot(self) -> None:
        """As far as the cluster can tell."""
        self._order("stop")
        (self._folder / "boot_id").write_text(f"{uuid4()}\n")
        self._order("start")

    def _order(self, word: str) -> None:
        (self._folder / "orders").write_text(f"{word}\n")

    def _stop(self) -> None:
        """Kills the node's first process; its parent returns only when everything in the namespace is gone."""
        pid = self._process.pid
        with suppress(OSError, ValueError):
            os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGKILL)
            self._process.wait()

    def _write_networks(self, index: int, rails: int) -> None:
        """A pod gets eth0, and eth1 and up for the rails."""
        networks = [(network.pod_subnet(index), "0.0.0.0/0")]
        networks += [(network.rail_subnet(rail, index), network.rail_subnet(rail)) for rail in range(rails)]
        (self._folder / "cni").mkdir()
        for number, (subnet, reach) in enumerate(networks):
            ipam = {"type": "host-local", "subnet": subnet, "routes": [{"dst": reach}]}
            cni = {"cniVersion": "0.4.0", "name": f"pods{number}", "plugins": [{"type": "ptp", "ipam": ipam}]}
            (self._folder / f"cni/{number}-pods.conflist").write_text(json.dumps(cni))

    def _write_configuration(self, rails: int) -> None:
        folder = self._folder
        (folder / "containerd.toml").write_text(f"""version = 2
root = "{self._root}"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "{folder}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{images.sandbox().name}"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni = {{ bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni", max_conf_num = {1 + rails} }}
""")
        kubelet = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            # Safe because nothing outside the testbed's namespaces can reach a kubelet.
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "containerRuntimeEndpoint": f"unix://{folder}/containerd.sock",
            "clusterDNS": [HUB_ADDRESS],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "podLogsDir": f"{folder}/logs",
            "volumePluginDir": f"{folder}/plugins",
            "cgroupsPerQOS": False,
            "enforceNodeAllocatable": [],
            "failSwapOn": False,
            "makeIPTablesUtilChains": False,
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
            "nodeStatusUpdateFrequency": "2s",
            "providerID": f"testbed://{self.name}",
        }
        (folder / "kubelet.json").write_text(json.dumps(kubelet))


def start_dns(stack: ExitStack, state: Path, hub: network.Namespace) -> None:
    corefile = state / "Corefile"
    zones = "kubernetes cluster.local in-addr.arpa"
    corefile.write_text(f".:53 {{\n  {zones} {{\n    kubeconfig {state}/inner.kubeconfig testbed\n  }}\n}}\n")
    stack.enter_context(background([*hub.enter, tools.kubernetes("coredns"), "-conf", corefile], state / "dns.log"))


def remove_new_cgroups_on_exit(stack: ExitStack) -> None:
    """Killed containers leave their cgroups behind. The kernel refuses to remove one that is in use."""

    def cgroups() -> set[Path]:
        patterns = ("k8s.io", "k8s.io/*/", "*/k8s.io", "*/k8s.io/*/")
        return {path for pattern in patterns for path in Path("/sys/fs/cgroup").glob(pattern)}

    def remove(before: set[Path]) -> None:
        for path in sorted(cgroups() - before, reverse=True):
            with suppress(OSError):
                path.rmdir()

    stack.callback(remove, cgroups())
