"""The flags of nccl-tests that our own programs take."""

from __future__ import annotations

import argparse
import re
from collections.abc import Collection, Iterator

DATATYPES = {
    "int8": "i1", "uint8": "u1", "int32": "i4", "uint32": "u4", "int64": "i8", "uint64": "u8",
    "half": "f2", "float": "f4", "double": "f8",
}  # fmt: skip
OPS = ("sum", "prod", "max", "min", "avg")


def size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(?:([kmg])i?b?)?", text.lower())
    if not match:
        raise ValueError(text)
    return int(float(match[1]) * 1024 ** " kmg".index(match[2] or " "))


def parse(arguments: list[str] | None, datatypes: Collection[str] = DATATYPES) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="A collective benchmark with nccl-tests' flags.")
    parser.add_argument("-b", "--minbytes", type=size, default=32 << 20)
    parser.add_argument("-e", "--maxbytes", type=size, default=32 << 20)
    parser.add_argument("-i", "--stepbytes", type=size, default=1 << 20)
    parser.add_argument("-f", "--stepfactor", type=int, default=1)
    parser.add_argument("-n", "--iters", type=int, default=20)
    parser.add_argument("-w", "--warmup_iters", type=int, default=1)
    parser.add_argument("-N", "--run_cycles", type=int, default=1)
    parser.add_argument("-c", "--check", type=int, default=1)
    parser.add_argument("-r", "--root", type=int, default=0)
    parser.add_argument("-d", "--datatype", choices=datatypes, default="float")
    parser.add_argument("-o", "--op", choices=OPS, default="sum")
    parser.add_argument("-g", "--ngpus", type=int, choices=[1], default=1)
    parser.add_argument("-t", "--nthreads", type=int, choices=[1], default=1)
    flags = parser.parse_args(arguments)
    if not 0 < flags.minbytes <= flags.maxbytes:
        parser.error("minbytes must be above 0 and at most maxbytes")
    if min(flags.iters, flags.run_cycles, flags.stepbytes) < 1:
        parser.error("iters, run_cycles and stepbytes must be at least 1")
    return flags


def sizes(flags: argparse.Namespace) -> Iterator[int]:
    current = flags.minbytes
    while current <= flags.maxbytes:
        yield current
        current = current * flags.stepfactor if flags.stepfactor > 1 else current + flags.stepbytes
