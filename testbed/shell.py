"""Runs programs so that none outlives the testbed."""

import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Command = Sequence[str | Path]
REPOSITORY = Path(__file__).resolve().parent.parent
# The kernel kills such a child when we die, even of SIGKILL.
_TIED_TO_US = ("setpriv", "--pdeathsig", "KILL")


class TestbedError(Exception):
    """A step of the set-up failed, for the reason in the message."""

    __test__ = False


def say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr, flush=True)


def run(*command: str | Path, **options: Any) -> str:
    done = subprocess.run([*_TIED_TO_US, *command], capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise TestbedError(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-4000:]}")
    return str(done.stdout)


@contextmanager
def background(command: Command, log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Call from the main thread: the kernel ties a child to the thread that started it."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            [*_TIED_TO_US, *command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def until(check: Callable[[], T | None], what: str, seconds: float = 120, interval: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (found := check()):
        if time.monotonic() > deadline:
            raise TestbedError(f"Waited {seconds:.0f} s for {what}.")
        time.sleep(interval)
    return found


def peak_rss_mib(pid: int) -> int:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10


def stop_on_signals() -> None:
    """Unwinds on Ctrl-C, SIGTERM or SIGHUP, and lets no second signal cut the clean-up short."""
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, interrupt)
