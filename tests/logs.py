"""Writes logs in the manner of nccl-tests. The figures follow from a rate; none was measured."""

from ncclbench.logs import reader
from ncclbench.verdict.context import Context
from ncclbench.verdict.judge import judge
from testbed.nccl_tests import COLUMNS, bus_factor, row_start

SIZES = [1 << power for power in range(10, 35, 2)]
FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 120.5\n#\n"


def header(nodes=2, gpus=8, collective="all_reduce", gpu="NVIDIA H100 80GB HBM3"):
    devices = "".join(
        f"#  Rank {rank:2} Group  0 Pid {500 + rank:6} on host-{rank // gpus} device {rank % gpus:2} [0x53] {gpu}\n"
        for rank in range(nodes * gpus)
    )
    return (
        f"# Collective test starting: {collective}_perf\n"
        "# nThread 1 nGpus 1 minBytes 1024 maxBytes 17179869184 step: 4(factor) warmup iters: 5 iters: 20\n"
        f"#\n# Using devices\n{devices}{COLUMNS}"
    )


def row(size, busbw, ranks=16, collective="all_reduce", wrong=0):
    algbw = busbw / (bus_factor(collective, ranks) or 1)
    half = f"  {max(size / algbw / 1e3, 0.01):7.2f}  {algbw:6.2f}  {busbw * (ranks > 1):6.2f}"
    in_place = "N/A" if collective in ("alltoall", "alltoallv", "sendrecv") else wrong
    return f"{row_start(collective, size, ranks)}{half}  {wrong:5}{half}  {in_place:>5}\n"


def rows(peak=487.0, ranks=16, collective="all_reduce", sizes=SIZES):
    return "".join(row(size, peak * size / (size + 2e7 * (1 - size / sizes[-1])), ranks, collective) for size in sizes)


def table(peak=487.0, nodes=2, gpus=8, collective="all_reduce", sizes=SIZES, gpu="NVIDIA H100 80GB HBM3"):
    return header(nodes, gpus, collective, gpu) + rows(peak, nodes * gpus, collective, sizes) + FOOTER


def info(*messages, host="host-0"):
    return "".join(f"{host}:41:77 [0] NCCL INFO {message}\n" for message in messages)


def warn(message, host="host-1", where="misc/socket.cc:48"):
    return f"\n{host}:41:77 [0] {where} NCCL WARN {message}\n"


def launched(*runs, nodes=2, slots=8, status=0, end="Completed"):
    text = f"#ncclbench begin runs={len(runs)} nodes={nodes} slots={slots}\n#ncclbench started at=1700000000\n"
    text += "".join(f"#ncclbench worker host=host-{index} node=node-{index}\n" for index in range(nodes))
    for index, run in enumerate(runs):
        text += f"#ncclbench run index={index}\n{run}#ncclbench exit status={status}\n"
    return text + f"#ncclbench end reason={end} at=1700000060\n"


def result(log, context=None):
    return judge(reader.read_bytes(log if isinstance(log, bytes) else log.encode()), context or Context())


def codes(judged, severity=None):
    return [finding.code for finding in judged.findings or () if severity in (None, finding.severity)]
