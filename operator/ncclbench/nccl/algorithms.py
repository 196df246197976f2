"""NCCL_ALGO and NCCL_PROTO as NCCL reads them. Source: NVIDIA/nccl, src/graph/tuning.cc."""

from collections.abc import Mapping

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
TUNED = tuple(_ALGORITHMS_OF)


def allowed(setting: str | None, collective: str, choices: tuple[str, ...]) -> set[str]:
    """Returns the choices that a setting allows for a collective.

    As in `ring;allreduce:^tree`: a list for all collectives, then lists for single ones.
    """
    result = set(choices)
    for entry in (setting or "").lower().replace(" ", "").split(";") if collective in _ALGORITHMS_OF else ():
        prefix, _, words = entry.rpartition(":")
        if words and prefix in ("", collective.replace("_", "")):
            named = set(words.lstrip("^").split(","))
            result = set(choices) - named if words.startswith("^") else set(choices) & named
    return result


def unsupported(
    env: Mapping[str, str | int], collective: str, nodes: int, gpus: int, has_nvls: bool | None
) -> str | None:
    """Returns why NCCL would refuse these settings, or before 2.24 quietly run Ring instead."""
    if collective not in _ALGORITHMS_OF:
        return None
    protocols = allowed(str(env.get("NCCL_PROTO", "")), collective, PROTOCOLS)

    def objection(algorithm: str) -> str | None:
        in_switch = algorithm.startswith("nvls")
        objections = {
            f"{collective} has no {algorithm} algorithm": algorithm not in _ALGORITHMS_OF[collective],
            f"{algorithm} has only the Simple protocol": algorithm not in ("ring", "tree")
            and "simple" not in protocols,
            f"these GPUs have no {algorithm}": in_switch and (has_nvls is False or gpus == 1),
            f"{algorithm} needs several nodes": algorithm == "nvlstree" and nodes == 1,
            f"{algorithm} across nodes needs CollNet": algorithm == "nvls" and nodes > 1 and not has_collnet,
            # Later releases run it on several GPUs with the help of NVLS. Which one will be loaded is not known yet.
            "without NVLS, pat needs one GPU on each node": algorithm == "pat" and gpus > 1 and has_nvls is False,
        }
        return next((why for why, holds in objections.items() if holds), None)

    has_collnet = str(env.get("NCCL_COLLNET_ENABLE")) == "1"
    reasons = [objection(each) for each in sorted(allowed(str(env.get("NCCL_ALGO", "")), collective, ALGORITHMS))]
    return next(iter(reasons), "it leaves no algorithm") if all(reasons) else None


def unread_variables(nodes: int) -> set[str]:
    """Returns those that NCCL does not read on so many of its nodes. Source: NVIDIA/nccl, src/init.cc."""
    return {"NCCL_P2P_NVL_CHUNKSIZE", "NCCL_P2P_PCI_CHUNKSIZE"} if nodes > 1 else {"NCCL_P2P_NET_CHUNKSIZE"}


def is_tuned(collective: str | None) -> bool:
    return collective in _ALGORITHMS_OF


def ignores(env: Mapping[str, str | int], collective: str) -> bool:
    return collective not in _ALGORITHMS_OF and env.keys() <= {"NCCL_ALGO", "NCCL_PROTO"}
