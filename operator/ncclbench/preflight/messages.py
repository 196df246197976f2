"""What the nodes of a preflight tell each other, besides the tests of the PyTorch program."""

from ncclbench.api.base import Record

HEARTBEAT_SECONDS = 2
# A node or a leader that says nothing for so long, when it should, has stopped answering.
SILENCE_SECONDS = 30


class Hello(Record):
    rank: int
    name: str
    hostname: str
    is_first_on_its_node: bool = True
    gpus: int | None = None
    """How many the launcher says that the node has."""
    has_gpu_driver: bool = False
    has_rdma: bool = False


class Answer(Record):
    """The outcome, as every node gets it."""

    status: int
    """The exit status where no command follows."""
    starts_the_job: bool
    line: str
