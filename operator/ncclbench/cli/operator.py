"""`ncclbench operator`"""

import asyncio
from typing import Annotated

import typer

from ncclbench.api.errors import InputError
from ncclbench.cli import files


def operator(
    values: files.Values = None,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve /healthz here.")] = None,
) -> None:
    """Run the operator, in the cluster of its pod or of KUBECONFIG."""
    from ncclbench.controllers import operator as process
    from ncclbench.controllers.kube import ApiError

    host, _, port = (listen or "").rpartition(":")
    if listen and not port.isdecimal():
        raise typer.BadParameter("--listen takes HOST:PORT or :PORT")
    try:
        asyncio.run(process.run(files.settings(values), (host, int(port)) if listen else None))
    except* ApiError as errors:
        raise InputError(str(errors.exceptions[0])) from errors
