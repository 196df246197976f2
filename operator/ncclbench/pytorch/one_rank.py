"""One rank that another launcher has started, such as srun."""

from __future__ import annotations

from ncclbench.pytorch import forker


def main(arguments: list[str]) -> int:
    if not forker.load_pytorch():
        return 1
    from ncclbench.pytorch.ranks.main import main as run_rank

    return run_rank(arguments)
