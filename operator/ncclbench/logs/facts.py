"""What a run's debug lines say of its software and hardware."""

import re
from collections import Counter
from dataclasses import dataclass

from ncclbench.api.result import Environment
from ncclbench.logs.lines import Line
from ncclbench.logs.table import Table

# Each fact has the literal text by which its lines are kept, and the pattern whose group is its value.
_PATTERNS: tuple[tuple[str, str, str], ...] = (
    ("version", "CCL version ", r"(?<!with )\b[NR]CCL version :? ?(\d{1,2}\.\d{1,2}\.\d{1,2})(?=[-+a-z]|$)"),
    ("library_code", "-tests version ", r"ccl-library=(\d{1,6})"),
    ("headers_code", "-tests version ", r"ccl-headers=(\d{1,6})"),
    ("tests_version", "-tests version ", r"ccl-tests version (\d[\d.]*)"),
    ("cuda", "cudaDriverVersion ", r"cudaDriverVersion (\d{4,5})\b"),
    ("cuda", "CUDA driver version ", r"Using CUDA driver version (\d{4,5})\b"),
    ("network", "Using network ", r"Using network (.+)"),
    ("network", "Using internal Network ", r"Using internal Network (.+)"),
    ("network", "Assigned NET plugin ", r"Assigned NET plugin (.+) to comm"),
    ("channel_network", " via NET/", r" via NET/([^/]+)/\d"),
    ("channel_adapter", " via NET/", r" via NET/[^/]+/(\d{1,3})"),
    ("sockets", "NET/Socket : Using", r"NET/Socket : Using (.+)"),
    ("diagnostic", "NCCL DIAG [INFO]", r"NCCL DIAG \[INFO\] (.+)"),
    ("channel_direct", " via NET/", r" via NET/.*(GDRDMA)"),
    ("multi_node_nvlink", " via P2P/MNNVL", r" via P2P/(MNNVL)"),
    ("provider", "rovider is ", r"Selected [Pp]rovider is (\w+)"),
    ("nics", "rovider is ", r"\(found (\d{1,4}) nics\)"),
    ("adapters", "NET/IB : Using", r"NET/IB : Using ([^;]*)"),
    ("interfaces", "Bootstrap", r"Bootstrap ?: Using (.+)"),
    ("interfaces", "NET/Socket : Using", r"NET/Socket : Using (.+)"),
    ("connect_retry", "Call to connect", r"(Call to connect returned).*retrying"),
    ("ofi_version", " aws-ofi-nccl ", r"(?:Using|Initializing) aws-ofi-nccl (\S+)"),
    ("libfabric", "Libfabric version", r"Using Libfabric version (\S+)"),
    ("plugin", "Loaded net plugin", r"Loaded net plugin (.+?) \(v\d+\)"),
    ("plugin_interface", "Loaded net plugin", r"Loaded net plugin .+ \((v\d+)\)"),
    ("plugin_path", "Plugin Path", r"Plugin Path : (\S+)"),
    ("plugin_path", "Successfully loaded external", r"loaded external (?:network )?plugin (\S*net\S*)"),
    ("plugin_named", "Plugin name set by env", r"NET/Plugin: Plugin name set by env to (\S+)"),
    ("rings_direct", "Connected all rings, ", r"use ring PXN \d GDR (\d)"),
    ("adapter_direct", "GPU Direct RDMA ", r"GPU Direct RDMA (Enabled|Disabled) for (?:HCA|GPU)"),
    ("tuner", "TUNER/Plugin", r"TUNER/Plugin: Using (?:tuner plugin )?(?!internal)(\S+)"),
    ("tuner", "Tuner is chosen", r"((?:Region|Model) base Tuner) is chosen"),
    ("no_tuner", "TUNER/Plugin", r"(internal tuner|TUNER/Plugin: Could not find)"),
    ("tuner_declined", "TUNER is not available", r"(TUNER is not available)"),
    ("nvls_channels", " nvls channels", r"(\d{1,3}) nvls channels"),
    ("no_nvls", "NVLS multicast support is not", r"NVLS multicast support is (not) available"),
    ("nodes", " nNodes ", r" nNodes (\d{1,6}) "),
    ("first_rank", " rank 0 nranks ", r"comm \S+ rank (0) nranks "),
    ("mscclpp", " MSCCLPP ", r" MSCCLPP (?:\d+ )?(INFO|WARN) "),
    ("mscclpp_fallback", "fallback to nccl/rccl", r"(fallback) to nccl/rccl"),
    ("spans_nodes", " nNodes ", r" nNodes \d.* MNNVL (\d)"),
    ("domain_ranks", " cliqueSize ", r"MNNVL 1 .*cliqueSize (\d{1,6}) "),
    ("machine", "Tuner is chosen", r"is chosen for platform: ([\w.-]+)"),
    ("machine", "NET/OFI Running on ", r"NET/OFI Running on ([\w.-]+) platform"),
    ("setting", " set by environment to ", r"\b([A-Z][A-Z0-9_]{2,80} set by environment to .*)"),
    ("setting", "NCCL_IB_HCA set to ", r"(NCCL_IB_HCA set to .*)"),
)
HINTS = tuple(hint for _, hint, _ in _PATTERNS)
_COMPILED = [(name, hint, re.compile(pattern)) for name, hint, pattern in _PATTERNS]
_MAX_VALUE = 200
_MAX_SETTINGS = 100


@dataclass(frozen=True)
class Facts:
    found: dict[str, list[tuple[str, Line]]]

    def values(self, name: str) -> list[str]:
        """The different values, the most frequent first."""
        return [value for value, _ in Counter(value for value, _ in self.found.get(name, ())).most_common()]

    def first(self, name: str) -> str | None:
        return next((value[:_MAX_VALUE] for value in self.values(name)), None)

    def lines(self, name: str, *values: str) -> list[Line]:
        return [line for value, line in self.found.get(name, ()) if not values or value in values]

    @property
    def settings(self) -> dict[str, str]:
        pairs = (re.split(r" set (?:by environment )?to ", setting, maxsplit=1) for setting in self.values("setting"))
        # NCCL ends a number with a full stop.
        settings = {name: re.sub(r"^(-?\d+)\.$", r"\1", value)[:_MAX_VALUE] for name, value in reversed(list(pairs))}
        return dict(sorted(settings.items())[:_MAX_SETTINGS])

    @property
    def gpu_direct(self) -> bool | None:
        if self.lines("channel_direct") or self.lines("rings_direct", "1"):
            return True
        if self.lines("channel_network") or self.lines("rings_direct", "0"):
            return False
        return "Enabled" in self.values("adapter_direct") if self.lines("adapter_direct") else None


def gather(lines: list[Line]) -> Facts:
    found: dict[str, list[tuple[str, Line]]] = {}
    for line in lines:
        for name, hint, pattern in _COMPILED:
            if hint in line.text and (match := pattern.search(line.text)):
                found.setdefault(name, []).append((match[1], line))
    return Facts(found)


def version_of_code(code: int) -> str:
    """NCCL's version as one number has had two more digits since 2.9."""
    major, rest = divmod(code, 10_000 if code >= 10_000 else 1000)
    return f"{major}.{rest // 100}.{rest % 100}"


def environment(facts: Facts, table: Table, nodes: int | None) -> Environment:
    return Environment(
        nccl_version=_nccl_version(facts),
        nccl_tests_version=facts.first("tests_version"),
        cuda_driver_version=_cuda_version(facts),
        gpu=_commonest_gpu(table),
        network=facts.first("network") or facts.first("channel_network"),
        provider=facts.first("provider") or _link_layer(facts),
        plugin="aws-ofi-nccl" if facts.first("ofi_version") else facts.first("plugin"),
        plugin_version=facts.first("ofi_version") or facts.first("plugin_interface"),
        plugin_path=facts.first("plugin_path"),
        libfabric_version=facts.first("libfabric"),
        nics=_fewest_adapters(facts),
        gpu_direct=None if nodes == 1 else facts.gpu_direct,
        tuner=facts.first("tuner") or ("internal" if facts.first("no_tuner") else None),
        nvls=_uses_nvls(facts),
        settings=facts.settings or None,
        mscclpp=True if _library_is_mscclpp(facts) or facts.first("mscclpp") else None,
    )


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
    return False if facts.first("no_nvls") else None
