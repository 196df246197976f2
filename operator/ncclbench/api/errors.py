"""Errors that a user can act on. Only the CLI's edge and the controllers turn them into output."""

from ncclbench.api.codes import Code


class InputError(ValueError):
    """A file or an argument cannot be used, for the reason in the message."""


class PlanError(InputError):
    """A spec that the API server takes cannot be carried out here. `reason` is the code that status shows."""

    def __init__(self, reason: Code, message: str, *, may_clear: bool = False, nodes: list[str] | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.nodes = nodes or []
        self.may_clear = may_clear  # as when an autoscaler brings nodes
