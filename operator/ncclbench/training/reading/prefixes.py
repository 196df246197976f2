"""Who printed a line, from what launchers and frameworks put in front of it."""

import re

from ncclbench.training.signs import Process, Stream

_PREFIXES = re.compile(
    r"""(?:
        \[pod/(?P<pod>[^/\]]{1,253})[^\]]{0,100}\]\ ?                                    # kubectl --prefix
      | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*(?:Z|[-+]\d\d:?\d\d)?\]?(?:\ std(?:out|err)\ [FP])?\ ?
      | \ {0,6}(?P<task>\d{1,7}):(?:\ |$)                                                 # srun --label
      | \[(?:[\w.@-]{1,80},)(?P<mpi>\d{1,7})\](?:\[[\w.-]{1,253}:\d+\])?<std(?:out|err)>:\ ?
      | \[rank(?P<rank>\d{1,7})\]:\ ?
      | \[(?:default|trainer)(?P<local>\d{1,3})\]:                                        # torchrun --tee
      | (?P<actor>\((?:[\w.:-]{1,80},?\ ){0,4}(?:rank=(?P<actor_rank>\d{1,7}),?\ )?
            pid=(?P<pid>\d{1,9})(?:,\ ip=(?P<ip>[\w.:]{1,45}))?\))\ ?                     # Ray, vLLM, SkyPilot
      | (?:ERROR|CRITICAL)\ \d\d-\d\d\ [\d:.]+\ \[?[\w./]+:\d+\]\ ?                       # vLLM's logger
      | (?P<service>[\w.-]{1,80}-\d{1,4})\ +\|\ ?                                         # docker compose
      | (?!slurm|python|mlx\d)(?P<host>(?=[a-z.-]*\d)[a-z0-9][a-z0-9.-]{1,252}):(?:\ |$)  # pdsh, which DeepSpeed uses
      | (?:\w{3}\ +\d+\ [\d:]{8}\ )?(?P<kernel>[\w.-]{1,253})\ kernel:\ ?
    )*""",
    re.VERBOSE,
)
_VLLM_WORKER = re.compile(r"\(Worker_TP(\d+)(?:_EP\d+)? ")
_MOST_KEPT = 100_000


class Prefixes:
    """Those of one file. The same few start most of its lines."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._known: dict[tuple[str | None, ...], Process] = {}

    def split(self, line: str) -> tuple[Process, str]:
        """Returns who printed the line, and the rest of it."""
        match = _PREFIXES.match(line)
        assert match
        key = match.groups()
        if not (process := self._known.get(key)):
            if len(self._known) > _MOST_KEPT:
                self._known.clear()
            process = self._known[key] = self._process(match)
        return process, line[match.end() :]

    def _process(self, match: re.Match[str]) -> Process:
        own = self._stream
        task = match["task"] or match["mpi"]
        labels = (match["pod"], task and str(int(task)), match["host"], match["service"], match["actor"])
        stream = Stream(
            file=own.file,
            label=" ".join(filter(None, labels)),
            task=int(task) if task else own.task,
            host=match["host"] or match["pod"] or match["ip"] or match["service"] or own.host,
            is_one_process=bool(match["actor"]),
        )
        worker = _VLLM_WORKER.match(match["actor"] or "")
        # SkyPilot's rank is the node's.
        actor_rank = match["actor_rank"] if ", rank=" not in (match["actor"] or "") else None
        rank = match["rank"] or actor_rank or (worker[1] if worker else None)
        return Process(stream, _number(rank), _number(match["local"]), match["kernel"], _number(match["pid"]))


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None
