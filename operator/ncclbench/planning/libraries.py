"""The variables by which the ranks load a variant's libraries."""

from ncclbench.api.sweep import Mscclpp, Variant
from ncclbench.planning.environment import in_front
from ncclbench.platforms.vendors import Vendor


def layers(setup: Variant, vendor: Vendor | None, preload_name: str) -> list[dict[str, str | int]]:
    """Returns the layers of variables that load a variant's libraries.

    The user's own come after MSCCL++'s, so that they can override them.
    """
    mscclpp = _mscclpp_env(setup.mscclpp, vendor) if setup.mscclpp else {}
    paths = in_front("LD_LIBRARY_PATH", setup.library_path) | in_front(preload_name, _preloaded(setup))
    return [mscclpp, dict(setup.env or {}), dict(paths)]


def _preloaded(setup: Variant) -> list[str]:
    return [*(setup.preload or ()), *([setup.mscclpp.library] if setup.mscclpp else ())]


def required_paths(setup: Variant) -> list[str]:
    """Returns the paths that must exist on each worker. A folder ends in a slash, so that no file passes for it."""
    fallback = setup.mscclpp.fallback.nccl_library if setup.mscclpp and setup.mscclpp.fallback else None
    folders = [f"{folder.rstrip('/')}/" for folder in setup.library_path or ()]
    return [*folders, *_preloaded(setup), *filter(None, [fallback])]


def forced_to_fall_back(mscclpp: Mscclpp) -> list[str]:
    operations = mscclpp.fallback.operations if mscclpp.fallback else []
    return ["all"] if operations is None or "all" in operations else list(operations)


def _mscclpp_env(mscclpp: Mscclpp, vendor: Vendor | None) -> dict[str, str | int]:
    """Returns the variables of MSCCL++.

    With the names of before and after 0.8 and 0.9. Only ENV is logged, as NCCL would log every call.
    """
    env: dict[str, str | int] = {
        **dict.fromkeys(("MSCCLPP_DEBUG", "MSCCLPP_LOG_LEVEL"), "INFO"),
        **dict.fromkeys(("MSCCLPP_DEBUG_SUBSYS", "MSCCLPP_LOG_SUBSYS"), "ENV"),
    }
    if mscclpp.fallback:
        env["MSCCLPP_ENABLE_NCCL_FALLBACK"] = 1
        env["MSCCLPP_NCCL_LIB_PATH"] = mscclpp.fallback.nccl_library or (vendor.library if vendor else "")
        # Never empty: that forces everything up to 0.7 and nothing from 0.8. Both ignore a word that they do not know.
        env["MSCCLPP_FORCE_NCCL_FALLBACK_OPERATION"] = ",".join(forced_to_fall_back(mscclpp)).replace("_", "") or "none"
    return env
