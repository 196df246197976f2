"""`ncclbench operator`"""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from ncclbench.api.errors import InputError
from ncclbench.cli import files


def operator(
    values: files.Values = None,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve /healthz and /metrics.")] = None,
    lease: Annotated[str | None, typer.Option(metavar="NAMESPACE/NAME", help="Act only while holding it.")] = None,
    webhook_file: Annotated[Path | None, typer.Option(metavar="FILE", help="It holds the webhook's URL.")] = None,
    webhook_lease: Annotated[
        str | None, typer.Option(metavar="NAMESPACE/NAME", help="It notes how far messages were delivered.")
    ] = None,
) -> None:
    """Run the operator, in the cluster of its pod or of KUBECONFIG."""
    from ncclbench.cluster.kube import ApiError
    from ncclbench.controllers.process import operator as process
    from ncclbench.controllers.process.lease import LeaseLostError

    host, _, port = (listen or "").rpartition(":")
    if listen and not port.isdecimal():
        raise typer.BadParameter("--listen takes HOST:PORT or :PORT")
    address = (host, int(port)) if listen else None
    leases = _lease("--lease", lease), _lease("--webhook-lease", webhook_lease)
    settings = files.settings(values)
    try:
        asyncio.run(process.run(settings, address, leases[0], webhook_file, leases[1]))
    except* (ApiError, LeaseLostError, OSError) as errors:
        first: BaseException = errors
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise InputError(str(first)) from errors


def _lease(flag: str, value: str | None) -> tuple[str, str] | None:
    namespace, _, name = (value or "").partition("/")
    if value and not (namespace and name):
        raise typer.BadParameter(f"{flag} takes NAMESPACE/NAME")
    return (namespace, name) if value else None
