"""Follows Python's tracebacks, of which many may be printed into each other."""

import re
from dataclasses import dataclass

from ncclbench.training.reading import waits
from ncclbench.training.signs import Process, Raised, Signs

_START = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_IGNORED = ("Exception ignored", "Exception in thread", "--- Logging error ---")
HINTS = (_START, *_CHAINED, *_IGNORED, "ray::", "Error: ", "device-side assert")
_FRAME = re.compile(r'\s+File "([^"]+)", line (\d+)(?:, in (\S+))?')
_LIBRARY = re.compile(r"site-packages|dist-packages|/lib/python\d|^<")
_EXCEPTION = re.compile(r"(?:[A-Za-z_]\w*\.)*[A-Z_]\w*[a-z]\w*(?:\(\w+\))?(?::\s|:?$)")
_LONE_EXCEPTION = re.compile(r"(?:[A-Za-z_]\w*\.)*[A-Z]\w*Error: ")
# Of the errors that the watchdog's thread may be the first to see, only this one cannot come from a peer.
_IN_THE_WATCHDOG = re.compile(r"watchdog thread terminated with exception: (CUDA error: device-side assert.*)")
_RAY_TASK = re.compile(r"ray::\S+ \(pid=(\d+), ip=([\w.:]+)")
# What a launcher or a helper raises because another process has ended.
_ECHO = re.compile(
    r"ChildFailedError|SignalException|KeyboardInterrupt|SystemExit|CalledProcessError|Process(?:Exited|Raised)Exception"
    r"|is killed by signal: (?:Terminated|Aborted|Hangup)|DataLoader worker \(pid\(s\)|^EOFError:?$|BrokenPipeError"
    r"|ConnectionResetError|ActorDiedError|RayActorError|ActorUnavailableError|TrainingFailedError|WorkerGroupError"
    r"|EngineDeadError|EngineGenerateError|Engine (?:core initialization|process) failed"
    r"|WorkerProc initialization failed|Worker failed with error|RuntimeError: cancelled|RPC call to \w+ timed out"
    r"|CancelledError|Executor failed|Pin memory thread exited|has inconsistent 0 params"
)


@dataclass
class _Open:
    owner: Process
    is_fatal: bool
    is_ignored: bool = False
    code_line: str | None = None
    last_line: str | None = None
    operation: str | None = None
    """The function of torch.distributed that was called."""


def user_line(file: str, line: object, function: str | None) -> str | None:
    """Returns a frame in words, unless it is a library's."""
    if _LIBRARY.search(file):
        return None
    return f"{file}, line {line}" + (f", in {function}" if function and function != "<module>" else "")


class Tracebacks:
    """Those of one file."""

    def __init__(self, signs: Signs) -> None:
        self._signs = signs
        self.open: dict[Process, _Open] = {}
        self._ignoring: set[Process] = set()
        self._after_a_wait: set[Process] = set()
        self._chained: set[Process] = set()

    def take(self, process: Process, text: str, position: int) -> Process | None:
        """Returns whose it is if the line ends a traceback. Its frames are noted on the way."""
        if text.startswith(_START) or text.endswith(f"{_START}:"):
            self._begin(process, text)
        elif text.startswith(_IGNORED):
            self._ignoring.add(process)
        elif text.startswith(_CHAINED):
            self._chained.add(process)
        elif "ray::" in text and (task := _RAY_TASK.search(text)):
            self.open[process] = _Open(Process(process.stream, host=task[2], pid=int(task[1])), is_fatal=True)
        elif own_error := _IN_THE_WATCHDOG.search(text):
            return self._end(process, _Open(process, is_fatal=True), own_error[1], position)
        elif process in self.open and _EXCEPTION.match(text):
            return self._end(process, self.open.pop(process), text, position)
        elif _LONE_EXCEPTION.match(text) and not text.startswith("ncclRemoteError"):
            return self._end(process, _Open(process, _is_labelled(process)), text, position)
        return None

    def take_frame(self, process: Process, text: str) -> None:
        if (frame := _FRAME.match(text)) and (traceback := self.open.get(process)):
            file, line, function = frame.groups()
            traceback.code_line = user_line(file, line, function) or traceback.code_line
            traceback.last_line = f"{file}, line {line}"
            if file.endswith("distributed_c10d.py"):
                traceback.operation = traceback.operation or function

    def _begin(self, process: Process, text: str) -> None:
        # With a logger's own words in front, the program has caught the exception.
        is_ignored = process in self._ignoring or not text.lstrip().startswith((_START, "Original "))
        self._ignoring.discard(process)
        if is_ignored and not text.lstrip().startswith(_START):
            return
        if process not in self._chained:
            self._after_a_wait.discard(process)
        self._chained.discard(process)
        earlier = self.open.get(process)
        self.open[process] = earlier if earlier and earlier.owner != process else _Open(process, _is_labelled(process))
        self.open[process].is_ignored = is_ignored

    def _end(self, process: Process, traceback: _Open, text: str, position: int) -> Process:
        owner = traceback.owner
        if traceback.is_ignored:
            return owner
        self._signs.is_training = True
        if wait := waits.in_an_exception(owner, text, position, bool(traceback.operation)):
            operation = wait.operation or traceback.operation
            self._signs.waits.append(wait._replace(operation=operation, code_line=traceback.code_line))
            self._after_a_wait.add(process)
        elif process not in self._after_a_wait:
            code_line = traceback.code_line or traceback.last_line
            own = self._signs.echoes if _ECHO.search(text) else self._signs.raised
            own.append(Raised(owner, text, code_line, traceback.is_fatal, False, position))
        return owner


def _is_labelled(process: Process) -> bool:
    """PyTorch puts [rankN] before a traceback only in its hook for exceptions that nothing caught."""
    return process.rank is not None
