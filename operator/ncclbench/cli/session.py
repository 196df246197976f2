"""kubectl's options, and a connection made from them."""

import asyncio
import inspect
import secrets
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from ncclbench.api import masking
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.logs.lines import printable

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

T = TypeVar("T")
Namespace = Annotated[str | None, typer.Option("--namespace", "-n", help="Default: the context's.")]
Context = Annotated[str | None, typer.Option("--context", help="The kubeconfig's context to use.")]
Kubeconfig = Annotated[
    str | None, typer.Option("--kubeconfig", metavar="FILE", help="Default: KUBECONFIG, else ~/.kube/config.")
]

As = Annotated[str | None, typer.Option("--as", metavar="USER", help="Act as this user.")]
AsGroup = Annotated[list[str] | None, typer.Option("--as-group", metavar="GROUP", help="And in this group; repeats.")]
Name = Annotated[str | None, typer.Option("--name", help="Default: the file's, else a new one.")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the name and leave it running.")]


def new_name(stem: str) -> str:
    return f"{stem[:40].rstrip('-.')}-{secrets.token_hex(3)}"


class Narrator:
    """Progress goes to standard error, each line once, so that standard output holds only the result."""

    def __init__(self) -> None:
        self._said: dict[str, str] = {}

    def say(self, text: str, topic: str = "") -> None:
        if text and self._said.get(topic) != text:
            self._said[topic] = text
            print(printable(masking.text(text)), file=sys.stderr, flush=True)

    def status(self, body: Json) -> None:
        if "phase" in (status := body["status"]):
            self.say(f"{status['phase']}: {status.get('message', '')}", "status")


@dataclass(frozen=True)
class Connection:
    """kubectl's options."""

    namespace: Namespace = None
    context: Context = None
    kubeconfig: Kubeconfig = None
    as_user: As = None
    as_group: AsGroup = None

    def run(self, action: Callable[["Kube"], Awaitable[T]], namespace: str | None = None) -> T:
        """Connects and does `action`. `namespace` is a file's, which the option overrides."""
        from ncclbench.cluster import kube

        if self.as_group and not self.as_user:
            raise InputError("--as-group needs --as")

        async def connected() -> T:
            async with kube.connect(self.kubeconfig, self.context, self.as_user, self.as_group or ()) as client:
                client.namespace = self.namespace or namespace or client.namespace
                return await action(client)

        try:
            return asyncio.run(connected())
        except kube.ApiError as error:
            hint = "" if error.status else "; check the cluster with `kubectl cluster-info`"
            raise InputError(f"{'' if error.status else 'no cluster: '}{error}{hint}") from error


def connected(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command kubectl's options, which it receives as its parameter `connection`."""
    own = inspect.signature(command).parameters
    shared = inspect.signature(Connection).parameters

    @wraps(command)
    def wrapper(**values: Any) -> None:
        connection = Connection(**{name: values.pop(name) for name in shared})
        command(connection=connection, **values)

    parameters = [*(each for name, each in own.items() if name != "connection"), *shared.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper
