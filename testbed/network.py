"""Network namespaces without names: each lasts only as long as the process that holds it."""

import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from testbed.control_plane import HUB_ADDRESS, SERVICE_ADDRESS
from testbed.shell import background, run, until


class Namespace:
    def __init__(self, stack: ExitStack, state: Path) -> None:
        self.pid = stack.enter_context(background(["unshare", "--net", "sleep", "infinity"], state / "net.log")).pid
        until(lambda: Path(f"/proc/{self.pid}/comm").read_text() == "sleep\n", "a network namespace", 10, 0.01)
        self.enter = ("nsenter", f"--net=/proc/{self.pid}/ns/net")
        self.ip("link set lo up")

    def ip(self, *commands: str) -> None:
        run(*self.enter, "ip", "-batch", "-", input="\n".join(commands) + "\n")


def start_hub(stack: ExitStack, state: Path) -> tuple[Namespace, int]:
    """The switch that joins the nodes, and the loopback port that leads to its API server."""
    hub = Namespace(stack, state)
    hub.ip(
        # Or it takes the lowest address of its ports, and nodes that joined earlier lose it for up to a minute.
        "link add br0 address 02:00:00:00:00:01 type bridge",
        f"addr add {HUB_ADDRESS}/24 dev br0",
        f"addr add {SERVICE_ADDRESS}/32 dev br0",  # so that pods reach the API without kube-proxy
        "link set br0 up",
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = [sys.executable, str(Path(__file__).with_name("relay.py")), str(listener.fileno()), HUB_ADDRESS, "443"]
        stack.enter_context(background([*hub.enter, *relay], state / "relay.log", pass_fds=[listener.fileno()]))
        return hub, listener.getsockname()[1]


def node_address(index: int) -> str:
    return f"10.200.0.{10 + index}"


def pod_subnet(index: int) -> str:
    return f"10.244.{index}.0/24"


def connect(hub: Namespace, node: Namespace, index: int, total: int) -> None:
    def route(peer: int) -> str:
        return f"route add {pod_subnet(peer)} via {node_address(peer)}"

    hub.ip(
        f"link add node{index} type veth peer name eth0 netns {node.pid}",
        f"link set node{index} master br0 up",
        route(index),
    )
    node.ip(
        f"addr add {node_address(index)}/24 dev eth0",
        "link set eth0 up",
        f"route add default via {HUB_ADDRESS}",
        *(route(peer) for peer in range(1, total + 1) if peer != index),
    )


def shape(node: Namespace, megabits: int, link: str = "eth0") -> None:
    # A short queue drops packets, and TCP's pauses after that make the figures 15% noisy.
    limit = f"tbf rate {megabits}mbit burst 24kb latency 2s"
    run(*node.enter, "tc", *f"qdisc replace dev {link} root {limit}".split())


def rail_subnet(rail: int, index: int | None = None) -> str:
    """That of one node's pods, or of all."""
    return f"10.{245 + rail}.0.0/16" if index is None else f"10.{245 + rail}.{index}.0/24"


def connect_rail(hub: Namespace, node: Namespace, index: int, total: int, rail: int) -> None:
    """A further link, to a switch of its own. Pods reach it through an interface of their own."""
    switch, port, link = f"switch{rail}", f"n{index}r{rail}", f"rail{rail}"
    if index == 1:
        hub.ip(f"link add {switch} type bridge", f"link set {switch} up")
    hub.ip(f"link add {port} type veth peer name {link} netns {node.pid}", f"link set {port} master {switch} up")
    peers = (peer for peer in range(1, total + 1) if peer != index)
    node.ip(
        f"addr add 10.{201 + rail}.0.{10 + index}/24 dev {link}",
        f"link set {link} up",
        *(f"route add {rail_subnet(rail, peer)} via 10.{201 + rail}.0.{10 + peer}" for peer in peers),
    )
