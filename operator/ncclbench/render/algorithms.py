"""NCCL_ALGO and NCCL_PROTO as NCCL reads them. Source: NVIDIA/nccl, src/graph/tuning.cc."""

ALGORITHMS = ("tree", "ring", "collnetdirect", "collnetchain", "nvls", "nvlstree", "pat")
PROTOCOLS = ("ll", "ll128", "simple")
# The other collectives are sends and receives, which ignore both variables.
_ALGORITHMS_OF = {
    "all_reduce": set(ALGORITHMS) - {"pat"},
    "all_gather": {"ring", "nvls", "collnetdirect", "pat"},
    "reduce_scatter": {"ring", "nvls", "collnetdirect", "pat"},
    "broadcast": {"ring"},
    "reduce": {"ring"},
}


def allowed(setting: str | None, collective: str, choices: tuple[str, ...]) -> set[str]:
    """As in `ring;allreduce:^tree`: a list for all collectives, then lists for single ones."""
    result = set(choices)
    for entry in (setting or "").lower().replace(" ", "").split(";") if collective in _ALGORITHMS_OF else ():
        prefix, _, words = entry.rpartition(":")
        if words and prefix in ("", collective.replace("_", "")):
            named = set(words.lstrip("^").split(","))
            result = set(choices) - named if words.startswith("^") else set(choices) & named
    return result
