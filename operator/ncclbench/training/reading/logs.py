"""Reads one log of any size. Only the lines that hold one of a few hundred texts are looked at, and tracebacks."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TextIO

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from ncclbench.logs import causes, diagnosis, lines
from ncclbench.logs.hints import failure_hints, info_hints, other_hints
from ncclbench.logs.search import Search
from ncclbench.training.reading import launchers, ras, tracebacks, waits
from ncclbench.training.reading.prefixes import Prefixes
from ncclbench.training.signs import Member, Message, Process, Signs, Stream, Wait

_BLOCK_CHARACTERS = 1 << 20
# A message that this much output follows has not stopped the job.
_NEAR_THE_END = 8192
_MOST_SIGNS = 400_000
_LONGEST_PREFIX = 120
_DIGITS = b"0123456789abcdef"
_MEMBER = re.compile(r" rank (\d+) n[rR]anks (\d+) ")
_ADDRESS = re.compile(r"[\w.]:(\d+\.\d+\.\d+\.\d+)<")
_PID = re.compile(r":(\d+):\d+ \[")
_OF_A_FRAMEWORK = re.compile(r"ProcessGroup(?:NCCL|Gloo)|torch\.|[Gg]loo|\bjax|Xid \(PCI|Killed process|DataLoader")
_OF_A_JOB = re.compile(r"(?i)\b(?:loss|epoch|step|iteration|rank|nccl|torch|vllm|jax|deepspeed)")
_A_STEP = re.compile(r"(?i)\b(?:step|iteration|epoch)\b[ :=]+\d.*\bloss\b")
_LAST_ERROR = "Last error:"
_OWN_HINTS = (*launchers.HINTS, *tracebacks.HINTS, *waits.HINTS, " nranks ", _LAST_ERROR)
# Of the facts that `analyze` collects, a diagnosis needs those on the network. Some others are on every other line.
_NEEDLESS = (" nNodes ", " nvls channels", "cudaDriverVersion ", " cliqueSize ", "NVLS multicast support is ")


@cache
def _searches() -> tuple[AhoCorasick, Search, frozenset[str], frozenset[str]]:
    of_causes = frozenset((*other_hints(), *info_hints())) - {*_NEEDLESS, *causes.NODE_HINTS}
    of_failure = frozenset(failure_hints()) - {" signal", "non-zero", "srun: error:", " CANCELLED"}
    hints = sorted({*of_causes, *of_failure, *_OWN_HINTS})
    anywhere = AhoCorasick(hints, MatchKind.LeftmostFirst, implementation=Implementation.DFA)
    return anywhere, Search(hints), of_causes, of_failure


def read(text: TextIO, stream: Stream, signs: Signs) -> None:
    """Adds what the log shows to `signs`."""
    reader = _Reader(stream, signs)
    for block in _blocks(text):
        reader.add_block(block)
    reader.finish()


def _blocks(text: TextIO) -> Iterator[str]:
    """Each ends with a whole line, unless that is very long."""
    while block := text.read(_BLOCK_CHARACTERS):
        yield block + text.readline(_BLOCK_CHARACTERS)


class _Reader:
    def __init__(self, stream: Stream, signs: Signs) -> None:
        self._stream = stream
        self._signs = signs
        self._prefixes = Prefixes(stream)
        self._tracebacks = tracebacks.Tracebacks(signs)
        self._launchers = launchers.Launchers(signs)
        self._first_raised = len(signs.raised)
        self._first_echo = len(signs.echoes)
        self._messages: list[tuple[Process, lines.Line, int]] = []
        self._seen: set[object] = set()
        self._length = 0
        self._tail = ""
        self._is_cut = False
        self._anywhere, self._hints, self._of_causes, self._of_failure = _searches()

    def add_block(self, block: str) -> None:
        self._is_cut = not block.endswith("\n")
        if self._stream.file not in self._signs.files_of_the_job and _OF_A_JOB.search(block):
            self._signs.files_of_the_job.add(self._stream.file)
            self._signs.is_a_job = True
        if "\x1b" in block or "\ufeff" in block or "\0" in block:
            block = lines.printable(block)
        if "#ncclbench " in block:
            self._signs.is_of_ncclbench = True
        if ras.HEADING in block:
            self._signs.ras += ras.of_text(block, self._stream.file)
            self._signs.files_of_the_job.add(self._stream.file)
        block += "\n"
        end = 0
        for _, hit, _ in self._anywhere.find_matches_as_indexes(block):
            if hit >= end:
                end = self._add_from(block, block.rfind("\n", 0, hit) + 1)
        if end:
            self._signs.files_of_the_job.add(self._stream.file)
        self._length += len(block)
        self._tail = block[-_NEAR_THE_END:]

    def _add_from(self, block: str, start: int) -> int:
        """Reads one line, and the next ones while a traceback is open. Returns where it stopped."""
        while True:
            end = block.find("\n", start)
            self._add(block[start : min(end, start + 2 * lines.MAX_KEPT_CHARACTERS)], self._length + start)
            start = end + 1
            if not self._tracebacks.open or start == len(block):
                return start

    def _add(self, line: str, position: int) -> None:
        if "NCCL INFO " in line:
            self._add_info(line)
            return
        process, text = self._prefixes.split(line)
        if process in self._tracebacks.open and text[:1].isspace():
            self._tracebacks.take_frame(process, text)
            return
        hints = self._hints.found_in(text)
        if not (hints or process in self._tracebacks.open) or self._launchers.take(hints, process, text):
            return
        if (
            len(self._signs.waits) + len(self._signs.raised) + len(self._signs.echoes) + len(self._messages)
            > _MOST_SIGNS
        ):
            return
        text = text.strip()
        # Every rank prints two of these in a hang, and they say nothing else.
        if waits.note_progress(self._signs, process, text) and self._signs.waits:
            return
        if owner := self._tracebacks.take(process, text, position):
            process = owner
        elif hints:
            process = _with_origin(process, text)
            self._add_wait(process, text, hints, position)
        self._signs.processes.add(process)
        waits.note_awaited(self._signs, text)
        if process.rank is not None or process.stream.is_one_process or _OF_A_FRAMEWORK.search(text):
            self._signs.is_training = True
        # NCCL's last error counts even where its text is harmless elsewhere.
        if (not self._of_causes.isdisjoint(hints) or text.endswith(_LAST_ERROR)) and "Watchdog caught" not in text:
            self._keep(process, text, position)
            self._carry_on_an_exception(process, text, position)

    def _carry_on_an_exception(self, process: Process, text: str, position: int) -> None:
        """An exception's message may have its cause on a further line."""
        raised = self._signs.raised
        if len(raised) == self._first_raised:
            return
        last = raised[-1]
        is_next = last.process == process and 0 < position - last.position < len(last.text) + _LONGEST_PREFIX
        if is_next and diagnosis.names_a_cause(text):
            raised[-1] = last._replace(text=f"{last.text} {text}")

    def _add_wait(self, process: Process, text: str, hints: list[str], position: int) -> None:
        wait = None if waits.OF_A_WAIT.isdisjoint(hints) else waits.in_a_line(process, text, position)
        if not wait and not self._of_failure.isdisjoint(hints) and _is_an_error_of_nccl(text):
            wait = Wait(process, "error", text, position)
        if wait:
            self._signs.waits.append(wait)

    def _add_info(self, line: str) -> None:
        """These come in millions, and a host's first line of each shape is enough."""
        head, _, message = line.partition("NCCL INFO ")
        if member := " nranks " in message and _MEMBER.search(message):
            key: object = (head.rpartition(":")[0], member[0])
        else:
            key = (head.rsplit(":", 2)[0][-40:], message.encode().translate(None, _DIGITS))
        if key in self._seen or len(self._seen) > _MOST_SIGNS:
            return
        self._seen.add(key)
        process, text = self._prefixes.split(line)
        process = _with_origin(process, text)
        self._signs.processes.add(process)
        if member:
            self._signs.members.append(Member(process, int(member[1]), int(member[2])))
            return
        if process.host and " Using " in text:
            self._signs.hosts.update(dict.fromkeys(_ADDRESS.findall(message), process.host))
        self._messages.append((process, lines.line_of(text, process.host, None), 0))

    def _keep(self, process: Process, text: str, position: int) -> None:
        # The digits of a status tell two causes apart, and those of a peer two links.
        key = (process, re.sub(r"<\d+>|(?:len|opcode)[= ]\d+|^\S+:\d+:\d+ |\[[EWI]\d+ [\d:.]+", "", text))
        if key not in self._seen:
            self._seen.add(key)
            self._messages.append((process, lines.line_of(text, process.host, None), position))

    def finish(self) -> None:
        signs = self._signs
        near = self._length - _NEAR_THE_END
        signs.files.append(self._stream.file)
        signs.messages += [Message(process, line, position >= near) for process, line, position in self._messages]
        for raised, first in ((signs.raised, self._first_raised), (signs.echoes, self._first_echo)):
            if raised[first:] and (steps := list(_A_STEP.finditer(self._tail))):
                near = self._length - len(self._tail) + steps[-1].start()
            raised[first:] = [each._replace(is_near_the_end=each.position >= near) for each in raised[first:]]
        if self._is_cut or self._tracebacks.open:
            signs.cut_files.add(self._stream.file)


def _with_origin(process: Process, text: str) -> Process:
    """Returns the process with the host and the ID with which NCCL starts a message."""
    if " [" in text and (origin := lines.NCCL_ORIGIN.search(text)) and (pid := _PID.search(origin[0])):
        return Process(process.stream, process.rank, process.local_rank, origin[1], int(pid[1]))
    return process


def _is_an_error_of_nccl(text: str) -> bool:
    is_nccls = re.search(r"NCCL|nccl|Gloo|MPI|mpirun|ORTE|Primary job", text)
    return bool(is_nccls) and causes.is_symptom(text) and not causes.is_harmless(text)
