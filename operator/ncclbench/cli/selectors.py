"""kubectl's `-l`, as a placement's node selector and node affinity."""

import re
from dataclasses import dataclass, field

from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.render.affinity import REQUIRED

_WORD = r"[-\w./]"
_REQUIREMENT = re.compile(
    rf"""\s*(?:
        !\s*(?P<absent>{_WORD}+)
        | (?P<key>{_WORD}+) (?:
            \s+(?P<in>in|notin)\s*\((?P<values>[-\w.,\s]*)\)
            | \s*(?P<sign>==?|!=|<|>)\s*(?P<value>[-\w.]*)
        )?
    )\s*(?:,(?=.)|\Z)""",
    re.VERBOSE | re.ASCII,
)
_OPERATORS = {"=": "In", "==": "In", "!=": "NotIn", "in": "In", "notin": "NotIn", "<": "Lt", ">": "Gt"}


@dataclass
class Selection:
    labels: dict[str, str] = field(default_factory=dict)
    expressions: list[Json] = field(default_factory=list)
    """What `labels` cannot say."""

    def affinity(self, placement: Json) -> Json | None:
        """A node must match these expressions, and the affinity that the placement has already."""
        if not self.expressions:
            return None
        terms = placement.get("nodeAffinity", {}).get(REQUIRED, {}).get("nodeSelectorTerms", [{}])
        both = [term | {"matchExpressions": [*term.get("matchExpressions", ()), *self.expressions]} for term in terms]
        return {REQUIRED: {"nodeSelectorTerms": both}}


def parse(selectors: list[str] | None) -> Selection:
    selection = Selection()
    for text in selectors or ():
        position = 0
        while text[position:].strip():
            found = _REQUIREMENT.match(text, position)
            if not found or (found["sign"] in ("<", ">") and not found["value"].isdecimal()):
                raise InputError(f"-l: cannot read '{text[position:]}'; write it as a=b, a!=b, 'a in (b,c)', a or '!a'")
            _add(selection, found)
            position = found.end()
    return selection


def _add(selection: Selection, found: re.Match[str]) -> None:
    key, operator = found["key"], found["sign"] or found["in"]
    if found["absent"]:
        selection.expressions.append({"key": found["absent"], "operator": "DoesNotExist"})
    elif not operator:
        selection.expressions.append({"key": key, "operator": "Exists"})
    elif operator in ("=", "==") and key not in selection.labels:
        selection.labels[key] = found["value"]
    else:
        values = [each.strip() for each in (found["values"] if found["in"] else found["value"]).split(",")]
        selection.expressions.append({"key": key, "operator": _OPERATORS[operator], "values": values})
