"""Rewrites the file of nccl-tests' -J flag as the table that the same run printed. Its `env` is never read."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ncclbench.api.errors import InputError
from ncclbench.logs.facts import version_of_code
from ncclbench.logs.lines import TAG, without_prefixes

MAX_CHARACTERS = 64 << 20
_START = re.compile(
    r'(?:^|(?<=\}))[ \t\ufffd]*(\{)\s*"(?:version|start_time|args|env|nccl_version|config|results|average_bus\w+)"',
    re.M,
)
# For a report that is not recognised as one.
ENVIRONMENT = re.compile(r'"env"\s*:|^"\w+=')
_OWN_KEYS = re.compile(r'"(?:start_time|nccl_version|out_of_place|env)"\s*:')


def holds_a_report(text: str) -> bool:
    return bool(_OWN_KEYS.search(text) and _START.search(_unprefixed(text)))


def _unprefixed(text: str) -> str:
    return "\n".join(without_prefixes(TAG.sub("", line)) for line in text.split("\n"))


def as_text(log: str) -> str:
    """Keeps what stands around the reports."""
    log, parts, position = _unprefixed(log), [], 0
    try:
        while start := _START.search(log, position):
            parts.append(log[position : start.start(1)])
            # Its writer leaves control characters in strings as they are.
            report, position = json.JSONDecoder(strict=False).raw_decode(log, start.start(1))
            parts += _lines(report)
    except (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        # The error's own text could quote the environment.
        raise InputError(
            f"this JSON from nccl-tests is cut off, damaged or above {MAX_CHARACTERS >> 20} MiB; give the text log"
        ) from error
    return "\n".join([*parts, log[position:]])


def _lines(report: dict[str, Any]) -> Iterator[str]:
    config = report.get("config", {})
    yield f"# Collective test starting: {(report.get('args') or ['?'])[0]}"
    if "nccl_version" in report:
        yield f"NCCL version {version_of_code(int(report['nccl_version']))}"
    # It lists only the first GPU of each process.
    each = min(int(config.get("nthreads", 1)) * int(config.get("ngpus", 1)), 64)
    for index, device in enumerate(config.get("devices", [])):
        for rank in range(index * each, (index + 1) * each):
            where = f"Pid {device['pid']} on {device['hostname']} device 0 [0]"
            yield f"# Rank {rank} Group {device.get('group', 0)} {where} {device.get('device_info', '')}"
    for row in report.get("results", []):
        halves = {name: row[name] for name in ("out_of_place", "in_place") if row.get(name)}
        if row is report["results"][0]:
            yield " ".join(halves).replace("_", "-")
            yield "size count type redop root" + " time algbw busbw #wrong" * len(halves)
        lead = " ".join(str(row[name]) for name in ("size", "count", "type", "redop", "root"))
        yield lead + "".join(map(_half, halves.values()))
    if checks := report.get("out_of_bounds"):
        yield f"# Out of bounds values : {checks['count']} {_verdict(checks)}"
    if average := report.get("average_bus_bandwidth") or report.get("average_bus_bandwidith"):
        yield f"# Avg bus bandwidth : {average.get('bandwidth', average.get('bandwidith'))} {_verdict(average)}"
    yield from (f"# error: {error}" for error in report.get("errors", []) if error)


def _half(half: dict[str, Any]) -> str:
    figures = (half["time" if "time" in half else "cpu_time"], half["alg_bw"], half["bus_bw"])
    wrong = "N/A" if half.get("nwrong") is None else f"{float(half['nwrong']):.0f}"
    return "".join(f" {float(figure):.2f}" for figure in figures) + f" {wrong}"


def _verdict(part: dict[str, Any]) -> str:
    return "FAILED" if part.get("okay") in (False, "false") else "OK"
