"""The causes that no line proves alone: what counts as their evidence depends on the rest of the run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ncclbench.api.codes import Code
from ncclbench.logs import gpu_direct
from ncclbench.logs.facts import Facts
from ncclbench.logs.lines import Line
from ncclbench.logs.table import Table

_RDMA_FABRICS = ("infiniband", "roce", "rdma")
_BRIDGE = re.compile(r"(?:^|[\] ])(?:lo:|docker|veth|virbr|br-)|:fe80::")
_TCP_PROVIDERS = ("tcp", "sockets")


@dataclass(frozen=True)
class DiagnosisInput:
    table: Table
    facts: Facts
    nodes: int | None
    fabric: str | None
    """What should join the nodes, where that is known."""
    signed: dict[str, list[Line]]
    """The lines with each cause's signatures."""
    noticed: dict[str, list[Line]]
    settings: dict[str, str]
    """The variables that the user gave or NCCL reported."""

    @cached_property
    def socket_lines(self) -> list[Line]:
        return [
            *self.facts.lines("network", "Socket"),
            *self.facts.lines("channel_network", "Socket"),
            *self.facts.lines("provider", *_TCP_PROVIDERS),
        ]

    @cached_property
    def rdma_expected(self) -> bool:
        if self.fabric:
            return self.fabric in _RDMA_FABRICS
        settings = self.settings
        on_infiniband = any(re.search(r"(^|[\] ])ib[\w.]*:", listed) for listed in self.facts.values("interfaces"))
        betrayed = "NCCL_IB_HCA" in settings or on_infiniband or bool(self.signed[Code.IbDeviceMissing])
        return betrayed and settings.get("NCCL_IB_DISABLE") != "1"

    @cached_property
    def fell_back(self) -> bool:
        """Whether sockets carried traffic that a fast fabric should have."""
        only_nvlink = self.facts.lines("multi_node_nvlink") and not self.facts.lines("channel_network")
        if not self.socket_lines or self.nodes == 1 or only_nvlink:
            return False
        if self.fabric:
            return self.fabric != "tcp"
        if self.settings.get("NCCL_NET", "").lower() == "socket":
            return False
        plugin_failed = any(self.signed[code] or self.noticed[code] for code in _PLUGIN_FAILURES)
        mixed = any(len(self.facts.values(fact)) > 1 for fact in ("network", "channel_network"))
        return self.rdma_expected or plugin_failed or self.plugin_named or mixed

    @property
    def plugin_named(self) -> bool:
        names = [*self.facts.values("plugin_named"), self.settings.get("NCCL_NET_PLUGIN", "none")]
        names += [line.text for line in self.noticed[Code.NetPluginMissing] if "libnccl-net-" in line.text]
        return any(name != "none" and "libnccl-net-none" not in name for name in names)

    @property
    def network_works(self) -> bool:
        """Images bundle plugins for several fabrics, and the complaints of those that are not there are harmless."""
        chosen = self.facts.lines("network") or self.facts.lines("channel_network") or self.table.rows
        carried = any(self.signed[code] for code in (Code.IbRetryExceeded, Code.EfaSecurityGroup, Code.GpuDirectFault))
        return bool(chosen or carried) and not self.fell_back

    @cached_property
    def unknown_network(self) -> list[Line]:
        """The lines of a run that found no network by the name in NCCL_NET, and had loaded no plugin."""
        name = self.settings.get("NCCL_NET", "")
        shows_plugins = self.facts.lines("plugin_not_loaded") or self.facts.lines("setting")
        is_loaded = self.facts.lines("plugin") or self.facts.lines("ofi_version")
        if name.lower() in ("", "ib", "socket") or is_loaded or not shows_plugins:
            return []
        return [line for line in self.signed[Code.NetPluginInitFailed] if "any NET plugin" in line.text]

    @property
    def on_fast_fabric(self) -> bool:
        return self.nodes != 1 and not self.socket_lines and self.fabric != "tcp"


_PLUGIN_FAILURES = (Code.NetPluginInitFailed, Code.EfaProviderMissing)


def _network_fault(
    code: str, notices_count: Callable[[DiagnosisInput], bool]
) -> Callable[[DiagnosisInput], list[Line]]:
    def evidence(run: DiagnosisInput) -> list[Line]:
        if run.network_works or (code in _PLUGIN_FAILURES and run.fabric not in (None, "efa") and run.socket_lines):
            return []
        refused = any("any NET plugin" in line.text for line in run.signed[Code.NetPluginInitFailed])
        notices = run.noticed[code] if (run.fell_back or refused or run.signed[code]) and notices_count(run) else []
        return run.signed[code] + notices

    return evidence


def _plugin_needed(run: DiagnosisInput) -> bool:
    loaded = run.facts.lines("plugin") or run.facts.lines("ofi_version")
    return not loaded and (run.fabric in ("efa", "gpudirect-tcp") or run.plugin_named)


def _plugin_missing(run: DiagnosisInput) -> list[Line]:
    return run.unknown_network + _network_fault(Code.NetPluginMissing, _plugin_needed)(run)


def _plugin_failed(run: DiagnosisInput) -> list[Line]:
    lines = _network_fault(Code.NetPluginInitFailed, lambda _: False)(run)
    return [line for line in lines if line not in run.unknown_network]


def _wrong_interface(run: DiagnosisInput) -> list[Line]:
    cannot_connect = run.signed[Code.PeerUnreachable] or (run.facts.lines("connect_retry") and not run.table.rows)
    bridges = [line for listed, line in run.facts.found.get("interfaces", ()) if _BRIDGE.search(listed)]
    return run.signed[Code.WrongInterface] + (bridges if cannot_connect and run.nodes != 1 else [])


def _version_mismatch(run: DiagnosisInput) -> list[Line]:
    odd_versions = run.facts.values("version")[1:]
    return run.signed[Code.NcclVersionMismatch] + (run.facts.lines("version", *odd_versions) if odd_versions else [])


def _gpu_direct_disabled(run: DiagnosisInput) -> list[Line]:
    if not run.on_fast_fabric or gpu_direct.is_on(run.facts) or run.facts.lines("multi_node_nvlink"):
        return []
    return run.noticed[Code.GpuDirectDisabled] + gpu_direct.lines_without(run.facts)


def _tuner_not_loaded(run: DiagnosisInput) -> list[Line]:
    facts = run.facts
    applies = run.on_fast_fabric and facts.first("provider") == "efa"
    return facts.lines("no_tuner") if applies and not (facts.first("tuner") or facts.first("tuner_declined")) else []


def _copies(run: DiagnosisInput) -> list[Line]:
    if shown := run.table.copies():
        return [Line(shown)]
    # Groups of one job each have a rank 0 too, but print one table.
    first_ranks = run.facts.lines("first_rank")
    sweeps = {tuple(parsed.row.size_bytes for parsed in cycle) for cycle in run.table.cycles()}
    is_doubled = run.table.repeats_a_size and len(sweeps) > 1 and not run.table.has_opening
    return first_ranks if is_doubled and len({line.host for line in first_ranks}) > 1 else []


def _from_table(text: str | None) -> list[Line]:
    return [Line(text)] if text else []


RULES: dict[str, Callable[[DiagnosisInput], list[Line]]] = {
    Code.EfaProviderMissing: _network_fault(Code.EfaProviderMissing, lambda run: run.fabric in (None, "efa")),
    Code.NetPluginMissing: _plugin_missing,
    Code.IbDeviceMissing: _network_fault(Code.IbDeviceMissing, lambda run: run.rdma_expected),
    Code.NetPluginInitFailed: _plugin_failed,
    Code.AdapterEvent: lambda run: run.signed[Code.AdapterEvent] if run.table.has_footer else [],
    Code.UnknownFlag: lambda run: [
        each for each in run.signed[Code.UnknownFlag] if not run.table.rows or "option" in each.text
    ],
    Code.WrongInterface: _wrong_interface,
    Code.NcclVersionMismatch: _version_mismatch,
    Code.MpiNotBuilt: _copies,
    Code.DataCorruption: lambda run: _from_table(run.table.corruption()),
    Code.TcpFallback: lambda run: run.socket_lines if run.fell_back else [],
    Code.GpuDirectDisabled: _gpu_direct_disabled,
    Code.TunerNotLoaded: _tuner_not_loaded,
}
# These leave NCCL running on sockets, so a finished table does not disprove them.
CAUSES_OF_FALLBACK = (*_PLUGIN_FAILURES, Code.NetPluginMissing, Code.IbDeviceMissing)
