"""Each case runs the real kubectl and ncclbench alike, and compares what reaches the server."""

import json
import os
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ncclbench.api import documents
from ncclbench.api.errors import InputError
from ncclbench.api.placement import Placement
from ncclbench.cli import selectors
from ncclbench.platforms.nodes import Node, allowed_by
from testbed import tools
from testbed.shell import TestbedError

OURS = [sys.executable, "-m", "ncclbench", "logs", "x"]
# Prints a new token each time that it is run.
LOGIN = """echo x >>"$HOME/logins"; echo "Open this page" >&2
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
"status": {"token": "'$(wc -l <"$HOME/logins")'"}}'"""
EXEC = {
    "apiVersion": "client.authentication.k8s.io/v1",
    "command": "sh",
    "args": ["-c", LOGIN],
    "interactiveMode": "Never",
}


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        twins = self.server.twins
        headers = [(name.title(), value) for name, value in self.headers.items()]
        identity = sorted(each for each in headers if each[0].startswith(("Author", "Imperson")))
        twins.sent.append((self.server.name, self.path.split("/namespaces/")[1].split("/")[0], identity))
        self.send_response(twins.answers.pop(0) if twins.answers else 403)
        self.send_header("Retry-After", "1")
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def do_CONNECT(self):
        self.server.twins.sent.append("proxy")
        self.send_error(502)

    def log_message(self, *_):
        pass


class Twins:
    def __init__(self, home):
        self.home, self.ports, self.sent, self.answers = home, {}, [], []

    def write(self, name, current=None, user=None, namespace=None, host="127.0.0.1", **more):
        server = {"server": f"https://{host}:{self.ports[name]}", "insecure-skip-tls-verify": True} | more
        context = {"cluster": name, "user": name} | ({"namespace": namespace} if namespace else {})
        config = {
            "current-context": name if current is None else current,
            "clusters": [{"name": name, "cluster": server}],
            "users": [{"name": name, "user": user or {"token": name}}],
            "contexts": [{"name": name, "context": context}],
        }
        (self.home / name).write_text(json.dumps(config))

    def run(self, command, flags=(), answers=(), **variables):
        self.sent, self.answers = [], list(answers)
        (self.home / "logins").write_text("")
        environment = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "KUBECONFIG": "a:b"} | variables
        environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
        ran = subprocess.run([*command, *flags], env=environment, cwd=self.home, capture_output=True, text=True)
        self.errors = ran.stderr
        assert "Traceback" not in ran.stderr
        return self.sent

    def agreed(self, *flags, **options):
        theirs = self.run([tools.kubernetes("kubectl"), "create", "configmap", "x"], flags, **options)
        assert self.run(OURS, flags, **options) == theirs
        return theirs


@pytest.fixture
def twins(cluster, tmp_path):
    twins, tls = Twins(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.state / "api.crt", cluster.state / "api.key")
    with ExitStack() as stack:
        for name in ("a", "b", "proxy"):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Recorder))
            server.name, server.twins, twins.ports[name] = name, twins, server.server_port
            if name != "proxy":
                server.socket = tls.wrap_socket(server.socket, server_side=True)
                twins.write(name)
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
        yield twins


@pytest.mark.parametrize(
    ("first", "flags", "variables", "where"),
    [
        ({}, [], {}, ("a", "default")),
        ({"current": ""}, [], {}, ("b", "default")),
        ({"current": "b"}, [], {"KUBECONFIG": "absent::a:b"}, ("b", "default")),
        ({"namespace": "team"}, [], {}, ("a", "team")),
        ({"namespace": "team"}, ["-n", "other"], {}, ("a", "other")),
        ({"namespace": "team"}, ["--context", "b"], {}, ("b", "default")),
        ({}, ["--kubeconfig", "b"], {}, ("b", "default")),
        ({}, [], {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "1"}, ("a", "default")),
    ],
)
def test_the_same_cluster_and_namespace(twins, first, flags, variables, where):
    twins.write("a", **first)
    assert twins.agreed(*flags, **variables)[0][:2] == where


@pytest.mark.parametrize(
    ("user", "flags", "name"),
    [
        ({"as": "ann", "as-groups": ["x", "y"], "as-uid": "7", "as-user-extra": {"Scopes": ["view"]}}, [], "ann"),
        ({"as": "ann"}, ["--as", "bo", "--as-group", "x", "--as-group", "y"], "bo"),
    ],
)
def test_the_same_impersonation(twins, user, flags, name):
    twins.write("a", user={"token": "a"} | user)
    (twins.home / ".netrc").write_text("default login someone password secret\n")
    assert ("Impersonate-User", name) in twins.agreed(*flags)[0][2]


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        # This address is loopback to the kernel, and not to the rules for proxies.
        ("0.0.0.0", "", True),
        ("0.0.0.0", "example.com, 0.0.0.0/8", False),
        ("0.0.0.0", "10.0.0.0/8", True),
        ("0.0.0.0", "0.0.0.0:1", True),
        ("0.0.0.0", "*", False),
        ("127.0.0.1", "", False),
    ],
)
def test_the_same_proxy(twins, host, no_proxy, is_proxied):
    twins.write("a", host=host)
    sent = twins.agreed(HTTPS_PROXY=f"127.0.0.1:{twins.ports['proxy']}", NO_PROXY=no_proxy)
    assert (sent[0] == "proxy") == is_proxied


def test_a_kubeconfigs_own_proxy(twins):
    twins.write("a", **{"proxy-url": f"http://127.0.0.1:{twins.ports['proxy']}"})
    assert twins.agreed(NO_PROXY="*") == ["proxy"]


def test_both_try_again_when_told_to(twins):
    assert len(twins.agreed(answers=[429, 503])) == 3


def test_a_login_is_shown_and_renewed(twins):
    twins.write("a", user={"exec": EXEC})
    assert twins.agreed()[0][2] == [("Authorization", "Bearer 1")]
    assert "Open this page" in twins.errors
    assert [identity[0][1] for *_, identity in twins.run(OURS, answers=[401])] == ["Bearer 1", "Bearer 2"]


def test_a_failed_login_sends_nothing(twins):
    twins.write("a", user={"exec": EXEC | {"args": ["-c", "exit 1"]}})
    assert twins.agreed() == []


def test_the_same_nodes_for_each_selector(cluster, nodes):
    for name, labels in {"x": {"a": "1", "b": "y"}, "y": {"a": "7", "b": ""}, "z": {"c.io/d": "in"}}.items():
        nodes.add(name, labels)
    seen = [Node.of(body) for body in cluster.api.items("/api/v1/nodes")]

    def ours(text):
        with suppress(InputError):
            selection = selectors.parse([text])
            placement = {"nodeSelector": selection.labels, "nodeAffinity": selection.affinity({})}
            return [node.name for node in allowed_by(documents.parse(Placement, placement), seen)]
        return None

    def theirs(text):
        with suppress(TestbedError):
            return cluster.kubectl("get", "nodes", "-l", text, "-o", "jsonpath={.items[*].metadata.name}").split()
        return None

    texts = [
        "a=1", "a==7", "a!=1", "a", "!a", "a,!c.io/d", "a in (1,7)", "a notin (1)", "a in (1, 7),b=y", "b=", "b!=",
        "b in (,y)", "a>1", "a<7", " a = 1 , b ", "a=1,a=7", "c.io/d=in", "c.io/d in (in)", "a in ()", "a>x", "a=1,",
        "a in 1", "a=(1)", "=1", "a b", "!a=1",
    ]  # fmt: skip
    assert {text: ours(text) for text in texts} == {text: theirs(text) for text in texts}
