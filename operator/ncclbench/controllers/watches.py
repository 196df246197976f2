"""kopf's part: it keeps the watches, and its handlers only say which resource is due."""

from typing import Any

import kopf

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.names import GROUP, OWNER_ANNOTATION, UID_LABEL, VERSION
from ncclbench.controllers import kube
from ncclbench.controllers.queue import Key, WorkQueue
from ncclbench.controllers.runtime import Runtime


async def watch(runtime: Runtime, queue: WorkQueue) -> None:
    """Returns on SIGTERM."""
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def login(**_: Any) -> kopf.ConnectionInfo:
        configuration = runtime.kube.client.configuration
        await kube.load_credentials(configuration)
        scheme, _space, token = (await configuration.get_api_key_with_prefix("BearerToken") or "").partition(" ")
        return kopf.ConnectionInfo(
            server=configuration.host,
            ca_path=configuration.ssl_ca_cert,
            insecure=not configuration.verify_ssl,
            scheme=scheme or None,
            token=token or None,
            certificate_path=configuration.cert_file,
            private_key_path=configuration.key_file,
        )

    # Handlers return None: kopf would write any other value into the object's status.
    @kopf.on.event(GROUP, VERSION, NcclBenchmark.plural, registry=registry)
    async def resource_changed(event: kopf.RawEvent, **_: Any) -> None:
        body: Any = event["object"]
        metadata = body["metadata"]
        if runtime.own_versions.pop(metadata["uid"], None) != metadata["resourceVersion"]:
            is_new = "phase" not in body.get("status", {})
            queue.add(Key(body["kind"], metadata["namespace"], metadata["name"]), urgent=is_new)

    @kopf.on.event("", "v1", "pods", registry=registry)
    async def pod_changed(event: kopf.RawEvent, **_: Any) -> None:
        metadata: Any = event["object"]["metadata"]
        if name := metadata.get("annotations", {}).get(OWNER_ANNOTATION):
            queue.add(Key("NcclBenchmark", metadata["namespace"], name))

    # Left to itself, kopf would look up a user name, which the pod's user lacks.
    identity: Any = "ncclbench"
    await kopf.operator(registry=registry, settings=_settings(), identity=identity, standalone=True, clusterwide=True)


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.queueing.idle_timeout = 0.1
    settings.watching.label_selectors["", "v1", "pods"] = UID_LABEL
    settings.watching.server_timeout, settings.watching.client_timeout = 300, 330
    settings.watching.connect_timeout = 10
    settings.watching.chunk_size = 100
    return settings
