"""Installs and builds what real nodes need, side by side. CI runs this beside the other tests, which mostly wait."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from testbed import image_store, images, pytorch, real_nodes, slurm, tools
from testbed.nccl import software
from testbed.shell import say

_SECONDS_BETWEEN_REPORTS = 20


def for_real_nodes() -> None:
    real_nodes.check_possible()
    _side_by_side(
        {
            "Kubernetes and Helm": lambda: (tools.kubernetes("kubelet"), tools.helm()),
            "the pods' sandbox": images.sandbox,
            "the operator's image": images.operator,
            "the probe's image": images.probe,
        }
    )
    image_store.unpacked(image_store.contents())


def _side_by_side(steps: dict[str, Callable[[], object]]) -> None:
    start = time.monotonic()
    with ThreadPoolExecutor(len(steps)) as pool:
        names = {pool.submit(step): name for name, step in steps.items()}
        while pending := wait(names, _SECONDS_BETWEEN_REPORTS).not_done:
            waited_for = ", ".join(name for future, name in names.items() if future in pending)
            say(f"After {time.monotonic() - start:.0f} s, waiting for {waited_for}")
    for future in names:
        future.result()


def main() -> None:
    for_real_nodes()
    software.mounts()
    pytorch.python()
    pytorch.image()
    slurm.install()
    with suppress(tools.ModuleRefusedError):  # the tests say so
        tools.mpi_operator_version()


if __name__ == "__main__":
    main()
