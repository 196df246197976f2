"""kubectl's options, and a connection made from them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ncclbench.api.errors import InputError

if TYPE_CHECKING:
    from ncclbench.controllers.kube import Kube

T = TypeVar("T")
Namespace = Annotated[str | None, typer.Option("--namespace", "-n", help="Default: the context's.")]
Context = Annotated[str | None, typer.Option("--context", help="The kubeconfig's context to use.")]
Kubeconfig = Annotated[
    str | None, typer.Option("--kubeconfig", metavar="FILE", help="Default: KUBECONFIG, else ~/.kube/config.")
]


def with_cluster(
    action: Callable[["Kube"], Awaitable[T]], namespace: str | None, context: str | None, kubeconfig: str | None
) -> T:
    from ncclbench.controllers import kube

    async def connected() -> T:
        async with kube.connect(kubeconfig, context) as client:
            client.namespace = namespace or client.namespace
            return await action(client)

    try:
        return asyncio.run(connected())
    except kube.ApiError as error:
        hint = "" if error.status else "; check the cluster with `kubectl cluster-info`"
        raise InputError(f"{'' if error.status else 'no cluster: '}{error}{hint}") from error
