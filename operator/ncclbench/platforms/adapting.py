"""Fits a platform to what a cluster shows: its networks' names, its topology labels and its installed plugin."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from ncclbench.platforms.nodes import Node
from ncclbench.platforms.schema import Platform

# GKE adds a resource of this name to each node of a network. Source: NVIDIA/cluster-readiness-engine.
_GKE_NETWORK = re.compile(r"networking\.gke\.io\.networks/(?!default$)(.+)(?<!\.IP)")
# The labels of NVIDIA/topograph from release 1.0, where tier 0 is nearest the node, and then those of release 0.5.
_TOPOGRAPH_TIER = re.compile(r"fabric\.topograph\.run/tier-(\d{1,3})")
_TOPOGRAPH_LEVELS = [f"network.topology.nvidia.com/{level}" for level in ("core", "spine", "leaf")]


def adapted(platform: Platform, nodes: list[Node], plugin_versions: Mapping[str, str]) -> Platform:
    """`plugin_versions` holds, by node, the release of the platform's plugin that is installed there."""
    labels = {label for node in nodes for label in node.labels}
    installed = Counter(plugin_versions[node.name] for node in nodes if node.name in plugin_versions)
    changes = {
        "gke_networks": _gke_networks(platform.gke_networks, nodes),
        "topology_keys": _topology_keys(platform, labels),
        "nvlink_domain_label": platform.nvlink_domain_label or _domain_label(platform, labels),
    }
    return platform.model_copy(update=changes).for_plugin(max(installed, key=installed.__getitem__, default=None))


def _gke_networks(configured: dict[str, str], nodes: list[Node]) -> dict[str, str]:
    """Returns the nodes' own networks, where they lack the configured ones and one series of names fits."""
    if not configured:
        return configured
    matches = (_GKE_NETWORK.fullmatch(resource) for node in nodes for resource in node.allocatable)
    counts = Counter(match[1] for match in matches if match)
    names = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
    if set(configured.values()) <= set(names):
        return configured
    # A node may have a network for other traffic beside those of its GPUs.
    series = defaultdict(list)
    for name in sorted(names, key=lambda name: (len(name), name)):
        series[re.sub(r"\d+", "", name)].append(name)
    fitting = [each for each in series.values() if len(each) == len(configured)] or [sorted(names)]
    if len(fitting) > 1 or len(fitting[0]) != len(configured):
        return configured
    return dict(zip(sorted(configured, key=lambda name: (len(name), name)), fitting[0], strict=True))


def _topology_keys(platform: Platform, labels: set[str]) -> list[str]:
    """Adds Topograph's levels, unless the nodes carry a cloud's own labels of its switches."""
    if any(key in labels and not key.startswith("topology.kubernetes.io/") for key in platform.topology_keys):
        return platform.topology_keys
    tiers = {int(match[1]): match[0] for match in map(_TOPOGRAPH_TIER.fullmatch, labels) if match}
    levels = [tiers[tier] for tier in sorted(tiers, reverse=True)]
    return [*platform.topology_keys, *(levels or [level for level in _TOPOGRAPH_LEVELS if level in labels])]


def _domain_label(platform: Platform, labels: set[str]) -> str | None:
    if not platform.accelerator or platform.domain_label in labels:
        return None
    return next((label for label in platform.accelerator.other_domain_labels if label in labels), None)
