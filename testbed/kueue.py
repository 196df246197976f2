"""The real Kueue, with its webhooks, in the hub of real nodes."""

import base64
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from ncclbench.api import documents
from testbed import tools
from testbed.api import Json
from testbed.cluster import Cluster
from testbed.shell import TestbedError, background, until

API = "/apis/kueue.x-k8s.io/v1beta2"
_WEBHOOKS = ("mjob.kb.io", "mmpijob.kb.io")


@contextmanager
def kueue(cluster: Cluster) -> Iterator[None]:
    assert cluster.hub
    program = tools.go_program(f"{tools.KUEUE}/cmd/kueue", tools.KUEUE_VERSION)
    components = tools.go_source(tools.KUEUE, tools.KUEUE_VERSION) / "config/components"
    cluster.kubectl("apply", "--server-side", "--filename", components / "crd/bases")
    cluster.await_crds()
    certificates = cluster.state / "kueue"
    certificates.mkdir()
    for suffix in ("crt", "key"):
        shutil.copy(cluster.state / f"api.{suffix}", certificates / f"tls.{suffix}")
    config = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "namespace": "kube-system",
        "webhook": {"port": 9443, "certDir": str(certificates)},
        "metrics": {"bindAddress": "0"},
        "leaderElection": {"leaderElect": False},
        "internalCertManagement": {"enable": False},
        "integrations": {"frameworks": ["batch/job", "kubeflow.org/mpijob"]},
        "featureGates": {"VisibilityOnDemand": False},
    }
    (certificates / "config.json").write_text(json.dumps(config))
    environment = cluster.environment | {"KUBECONFIG": str(cluster.state / "inner.kubeconfig")}
    # It reads the certificate of its metrics from a fixed path, so it gets a mount namespace with one there.
    script = 'mount -t tmpfs none /etc && mkdir -p /etc/kueue/metrics && cp -r "$1" /etc/kueue/metrics/certs'
    script += ' && exec "$2" "$3"'
    command = [*cluster.hub.enter, "unshare", "--mount", "sh", "-c", script, "-", str(certificates), str(program)]
    with background([*command, f"--config={certificates}/config.json"], cluster.state / "kueue.log", env=environment):
        webhooks = _webhooks(cluster, documents.load_all((components / "webhook/manifests.yaml").read_bytes())[0])
        cluster.kubectl("create", "-f", "-", stdin=json.dumps(webhooks))
        until(lambda: _admits_jobs(cluster), "Kueue's webhook", 60, 1)
        yield
        cluster.kubectl("delete", "-f", "-", stdin=json.dumps(webhooks))


def _webhooks(cluster: Cluster, configuration: Json) -> Json:
    authority = base64.b64encode(cluster.api.certificate.read_bytes()).decode()
    configuration["webhooks"] = [
        each
        | {
            "clientConfig": {
                "url": f"https://127.0.0.1:9443{each['clientConfig']['service']['path']}",
                "caBundle": authority,
            }
        }
        for each in configuration["webhooks"]
        if each["name"] in _WEBHOOKS
    ]
    return configuration


def _admits_jobs(cluster: Cluster) -> bool:
    try:
        return bool(cluster.kubectl("create", "job", "probe", "--image=none", "--dry-run=server"))
    except TestbedError:
        return False
