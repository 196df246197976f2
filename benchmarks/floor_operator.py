"""The least that an operator can do: one status write for each resource."""

from typing import Any

import kopf

from ncclbench.api.names import GROUP, VERSION


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    settings.posting.enabled = False


@kopf.on.login()
def login(**arguments: Any) -> kopf.ConnectionInfo | None:
    return kopf.login_with_kubeconfig(**arguments)


@kopf.on.event(GROUP, VERSION, "ncclbenchmarks")
async def write_status(status: kopf.Status, patch: kopf.Patch, **_: Any) -> None:
    if "phase" not in status:
        patch.status["phase"] = "Pending"


if __name__ == "__main__":
    kopf.run(standalone=True, clusterwide=True)
