"""Sums up a run's facts as the software and hardware that it ran on."""

import re
from collections import Counter

from ncclbench.api.result import Environment
from ncclbench.logs import gpu_direct
from ncclbench.logs.facts import Facts, version_of_code
from ncclbench.logs.table import Table

_MAX_VARIABLE = 300
_MAX_VARIABLES = 100


def environment(facts: Facts, table: Table, nodes: int | None) -> Environment:
    # A plugin can load and then find no device. The figures are then not its own.
    plugin = Facts({}) if facts.own_network_lines else facts
    return Environment(
        nccl_version=_nccl_version(facts),
        nccl_tests_version=facts.first("tests_version"),
        torch_version=facts.first("torch_version"),
        torch_backend=facts.first("torch_backend"),
        nccl_path=facts.first("nccl_path"),
        rank_env=dict(each[:_MAX_VARIABLE].split("=", 1) for each in _rank_variables(facts)) or None,
        cuda_driver_version=_cuda_version(facts),
        gpu=_commonest_gpu(table),
        network=facts.first("network") or facts.first("channel_network"),
        provider=facts.first("provider") or _link_layer(facts),
        plugin="aws-ofi-nccl" if plugin.first("ofi_version") else plugin.first("plugin"),
        plugin_version=plugin.first("ofi_version") or plugin.first("plugin_interface"),
        plugin_path=plugin.first("plugin_path"),
        libfabric_version=facts.first("libfabric"),
        nics=_fewest_adapters(facts),
        gpu_direct=None if nodes == 1 else gpu_direct.is_on(facts),
        nccl_nodes=_nodes_if_fewer(facts, nodes),
        tuner=facts.first("tuner") or ("internal" if facts.first("no_tuner") else None),
        nvls=_uses_nvls(facts),
        settings=facts.settings or None,
        mscclpp=True if _library_is_mscclpp(facts) or facts.first("mscclpp") else None,
    )


def _rank_variables(facts: Facts) -> list[str]:
    return [each for each in facts.values("rank_variable") if "=" in each[:_MAX_VARIABLE]][:_MAX_VARIABLES]


def _library_is_mscclpp(facts: Facts) -> bool:
    """MSCCL++ answers with its own version, which is below any of NCCL's."""
    code = facts.first("library_code")
    return code is not None and int(code) < 2000


def _nccl_version(facts: Facts) -> str | None:
    if printed := facts.first("version"):
        return printed
    code = facts.first("library_code")
    return version_of_code(int(code)) if code and not _library_is_mscclpp(facts) else None


def _cuda_version(facts: Facts) -> str | None:
    code = facts.first("cuda")
    return f"{int(code) // 1000}.{int(code) % 1000 // 10}" if code else None


def _commonest_gpu(table: Table) -> str | None:
    gpus = Counter(device.gpu for device in table.devices.values() if device.gpu)
    return gpus.most_common(1)[0][0] if gpus else None


def _link_layer(facts: Facts) -> str | None:
    match = re.search(r":\d+/(IB|RoCE)", facts.first("adapters") or "")
    return match[1] if match else None


def _fewest_adapters(facts: Facts) -> int | None:
    if counts := facts.values("nics"):
        return min(map(int, counts))
    # Each adapter is listed as [N]. Those in braces are the parts of a merged one.
    listings = (re.findall(r"(?<![{,] )(?<!\{)\[\d+\]", listing) for listing in facts.values("adapters"))
    return min((len(adapters) for adapters in listings if adapters), default=None)


def _uses_nvls(facts: Facts) -> bool | None:
    if channels := facts.values("nvls_channels"):
        return any(int(count) > 0 for count in channels)
    return False if facts.lines("nvls_support", "not available") else None


def _nodes_if_fewer(facts: Facts, hosts: int | None) -> int | None:
    counted = facts.first("nodes")
    spans_hosts = facts.lines("spans_nodes", "1") and counted and int(counted) < (hosts or 0)
    return int(counted) if counted and spans_hosts else None
