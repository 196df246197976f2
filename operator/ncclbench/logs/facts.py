"""What a run's debug lines say of its software and hardware."""

import re
from collections import Counter
from dataclasses import dataclass

from ncclbench.logs.lines import Line

# Each fact has the literal text by which its lines are kept, and the pattern whose group is its value.
_PATTERNS: tuple[tuple[str, str, str], ...] = (
    ("version", "CCL version ", r"(?<!with )\b[NR]CCL version :? ?(\d{1,2}\.\d{1,2}\.\d{1,2})(?=[-+a-z]|$)"),
    ("library_code", "-tests version ", r"ccl-library=(\d{1,6})"),
    ("library_code", "PyTorch loaded library ", r"PyTorch loaded library (\d{1,6}) "),
    ("nccl_path", "PyTorch loaded library ", r"PyTorch loaded library \d+ from (.+)"),
    ("torch_version", " with backend ", r"^# PyTorch (\S+) with backend"),
    ("torch_backend", " with backend ", r"^# PyTorch \S+ with backend (\w+)"),
    ("rank_variable", "Rank variable ", r"^# Rank variable (\w+=.*)"),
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
    ("plugin_not_loaded", "/Plugin: Could not find", r"([A-Z]+)/Plugin: Could not find"),
    ("plugin_not_loaded", "External ", r"External (tuner|profiler|env) plugin \S+ (?:is unsupported|was not found)"),
    ("plugin_not_loaded", "TUNER/Plugin", r"(TUNER)/Plugin: .*(?:cannot open|undefined symbol|No plugin found)"),
    ("no_topology_file", "Could not open XML topology", r"(Could not open) XML topology file (?!/var/run/nvidia-topo)"),
    ("no_graph_file", "Could not open XML graph", r"(Could not open) XML graph file"),
    ("refused_setting", " is not valid, leaving it", r"(NCCL_\w+) -?\d+ is not valid"),
    ("unreadable_file", " names no readable file", r"(NCCL_\w+) names no readable file"),
    ("refused_setting", "Invalid NCCL_", r"Invalid (NCCL_\w+)(?: -?\d+ \(|=-?\d+; expected)"),
    ("refused_setting", "Unrecognized NCCL_", r"Unrecognized (NCCL_\w+)=.*ignoring"),
    ("refused_setting", "using built-in default", r"(NCCL_\w+) invalid value"),
    ("refused_setting", "using the default/maximum", r"(NCCL_\w+) is "),
    ("refused_setting", "defaulting to ALL", r"(NCCL_\w+): unknown value"),
    ("refused_setting", "Invalid value ", r"Invalid value \S+ for (NCCL_\w+), using default"),
    ("refused_setting", " is being ignored", r"(NCCL_\w+)\S* is being ignored"),
    ("refused_setting", "set by environment is ignored", r"(NCCL_\w+) set by environment is ignored"),
    ("refused_setting", "failed to decode NCCL_", r"failed to decode (NCCL_\w+)="),
    ("rings_direct", "Connected all rings, ", r"use ring PXN \d GDR (\d)"),
    ("adapter_direct", "GPU Direct RDMA ", r"GPU Direct RDMA (Enabled|Disabled) for (?:HCA|GPU)"),
    ("tuner", "TUNER/Plugin", r"TUNER/Plugin: Using (?:tuner plugin )?(?!internal)(\S+)"),
    ("tuner", "Tuner is chosen", r"((?:Region|Model) base Tuner) is chosen"),
    ("no_tuner", "TUNER/Plugin", r"(internal tuner|TUNER/Plugin: Could not find)"),
    ("tuner_declined", "TUNER is not available", r"(TUNER is not available)"),
    ("nvls_channels", " nvls channels", r"(\d{1,3}) nvls channels"),
    ("nvls_support", "NVLS multicast support is ", r"NVLS multicast support is ((?:not )?available)"),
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
_OWN_NETWORKS = ("IB", "Socket")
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

    def value_in(self, name: str, line: Line) -> str:
        return next(value for value, each in self.found[name] if each is line)

    @property
    def settings(self) -> dict[str, str]:
        """By variable, the value that most lines report."""
        settings = dict(map(parse_setting, reversed(self.values("setting"))))
        return dict(sorted(settings.items())[:_MAX_SETTINGS])

    @property
    def own_network_lines(self) -> list[Line]:
        """The lines of the hosts on which NCCL chose a transport of its own, and no plugin."""
        own = [name for name in _OWN_NETWORKS if name not in self.values("plugin")]
        return self.lines("network", *own) if own else []


def parse_setting(text: str) -> tuple[str, str]:
    """Returns the variable and the value in a fact of the kind `setting`."""
    name, value = re.split(r" set (?:by environment )?to ", text, maxsplit=1)
    # NCCL ends a number with a full stop.
    return name, re.sub(r"^(-?\d+)\.$", r"\1", value)[:_MAX_VALUE]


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
