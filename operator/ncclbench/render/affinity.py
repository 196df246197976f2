"""Where the scheduler may put the pods."""

from ncclbench.api.base import Json
from ncclbench.api.names import HOSTNAME_LABEL, ROLE_LABEL
from ncclbench.planning.plan import Plan
from ncclbench.render.identity import Identity

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# Every pod carries the names, and a term for each takes five times the room of one list of hostnames.
_MOST_TERMS = 64


def of_worker(plan: Plan, identity: Identity) -> Json:
    def workers(key: str) -> Json:
        return {"topologyKey": key, "labelSelector": {"matchLabels": identity.selector | {ROLE_LABEL: "worker"}}}

    key = plan.placement.topology_key
    return {
        "nodeAffinity": node_affinity(plan),
        "podAffinity": {
            REQUIRED: [workers(key)] if key else [],
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 100, "podAffinityTerm": workers(level)} for level in plan.preferred_levels if level != key
            ],
        },
        "podAntiAffinity": {REQUIRED: [workers(HOSTNAME_LABEL)]},
    }


def of_launcher(plan: Plan) -> Json:
    """Any of the workers' nodes will do."""
    names = [name for name in plan.placement.node_names or () if name not in plan.unfit][:_MOST_TERMS]
    return {"nodeAffinity": _with_terms(plan, [{"matchFields": [_is_named(name)]} for name in names])}


def node_affinity(plan: Plan) -> Json:
    domains = [_expression(str(plan.placement.topology_key), "In", plan.domains)] if plan.domains else []
    names = [name for name in plan.placement.node_names or () if name not in plan.unfit]
    if not names:
        unfit = [node.hostname for node in plan.seen if node.name in plan.unfit and node.hostname]
        expressions = [*domains, _expression(HOSTNAME_LABEL, "NotIn", unfit)] if unfit else domains
        return _with_terms(plan, [{"matchExpressions": expressions}] if expressions else [])
    if len(names) > _MOST_TERMS and (by_hostname := _by_hostname(plan, set(names))):
        return _with_terms(plan, [{"matchExpressions": [*domains, by_hostname]}])
    # A field can be compared with only one value, and a node's hostname label may differ from its name.
    return _with_terms(plan, [{"matchFields": [_is_named(name)], "matchExpressions": domains} for name in names])


def _by_hostname(plan: Plan, names: set[str]) -> Json | None:
    """None where hostname labels do not tell these nodes from the others."""
    if not plan.seen:
        return _expression(HOSTNAME_LABEL, "In", sorted(names))
    selected = [node for node in plan.seen if node.has_labels(plan.placement.node_selector or {})]
    ours = {node.hostname or "" for node in selected if node.name in names}
    others = {node.hostname or "" for node in selected if node.name not in names}
    if "" in ours or ours & others:
        return None
    # This would let in a node that joins later, which only an operator can notice.
    if plan.is_watched and "" not in others and len(others) < len(ours):
        return (
            _expression(HOSTNAME_LABEL, "NotIn", sorted(others))
            if others
            else {"key": HOSTNAME_LABEL, "operator": "Exists"}
        )
    return _expression(HOSTNAME_LABEL, "In", sorted(ours))


def _with_terms(plan: Plan, ours: list[Json]) -> Json:
    """The user's affinity, in which a node must also match one of our terms."""
    affinity = plan.placement.node_affinity.dump() if plan.placement.node_affinity else {}
    if ours:
        theirs = affinity.get(REQUIRED, {"nodeSelectorTerms": [{}]})["nodeSelectorTerms"]
        affinity[REQUIRED] = {"nodeSelectorTerms": [_both(first, second) for first in theirs for second in ours]}
    return affinity


def _both(first: Json, second: Json) -> Json:
    joined = {part: [*first.get(part, ()), *second.get(part, ())] for part in ("matchExpressions", "matchFields")}
    return {part: requirements for part, requirements in joined.items() if requirements}


def _expression(key: str, operator: str, values: list[str]) -> Json:
    return {"key": key, "operator": operator, "values": values}


def _is_named(name: str) -> Json:
    return _expression("metadata.name", "In", [name])
