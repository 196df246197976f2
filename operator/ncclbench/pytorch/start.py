"""What the launcher runs in place of mpirun: it starts one test on the workers, and prints what their ranks print."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

from ncclbench.pytorch import channel, conductor

# Between the command of the forker, and the variables and flags of one test.
SEPARATOR = "::"
_UNREACHABLE = 255
_DIALLED_AT_ONCE = 64


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("--token", type=Path)
    parser.add_argument("--hostfile", type=Path)
    parser.add_argument("-N", dest="ranks_per_node", type=int)
    parser.add_argument("-x", dest="env", action="append")
    parser.add_argument("words", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    hosts = [line.split()[0] for line in options.hostfile.read_text().splitlines()]
    token = options.token.read_bytes()

    def dial(host: str) -> channel.Channel:
        try:
            return channel.dial(host, options.port, token)
        except OSError as error:
            raise OSError(f"The agent on {host} does not answer: {error}") from error

    try:
        with ThreadPoolExecutor(_DIALLED_AT_ONCE) as threads:
            channels = list(threads.map(dial, hosts))
    except OSError as error:
        print(error)
        return _UNREACHABLE
    forker = conductor.Forker(options.words[: options.words.index(SEPARATOR)], _variables(options.env))
    words = options.words[len(forker.command) + 1 :]
    changes = list(takewhile(lambda word: "=" in word, words))
    test = conductor.Test(words[len(changes) :], _variables(changes), options.ranks_per_node, forker)
    return conductor.run(test, dict(zip(hosts, channels)), _print).status


def _variables(words: list[str]) -> dict[str, str]:
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def _print(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()
