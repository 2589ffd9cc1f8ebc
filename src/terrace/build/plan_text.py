"""Reads the text of an optimised logical plan: what a column is made from, and the keys of each join."""

import re
from collections.abc import Iterator, Mapping

_COLUMN = re.compile(r"#(\d+)")
_INPUT = re.compile(r"(_input\d+)#(\d+)")
_ALIAS = re.compile(r" AS [^#]*#(\d+)L?(?=[,\]])")
_PASSED_ON = re.compile(r"^(?:, )?(?:\w+#\d+L?, )*")
_EQUALITY = re.compile(" (=|<=>) ")
_FILTERING = re.compile(" (LeftSemi|LeftAnti|Existence)")
_OPERATOR = re.compile(r"^([ :+|-]*)(\w+)(.*)", re.MULTILINE)
# In these, every new column is an alias. A union, for one, pairs columns by position.
_TRANSPARENT = {
    *("Project", "Filter", "Aggregate", "Join", "Window", "WindowGroupLimit", "Sort", "Relation"),
    *("Repartition", "RepartitionByExpression", "GlobalLimit", "LocalLimit"),
}


def inputs_read(plan: str) -> set[str]:
    """The optimiser has dropped every column that the result does not depend on."""
    lines = (rest for _, kind, rest in _OPERATOR.findall(plan) if kind != "Relation")
    return {name for line in lines for name, _ in _INPUT.findall(line)}


def inputs_of_value(plan: str) -> set[str]:
    """Those that the plan's one column is computed from. Where that cannot be told, all that are read."""
    result = _ALIAS.search(plan)
    kinds = {kind for _, kind, _ in _OPERATOR.findall(plan)}
    if result is None or not kinds <= _TRANSPARENT or "subquery#" in plan:
        return inputs_read(plan)
    reached = _behind({result[1]}, _aliases(plan))
    return {name for name, id in _INPUT.findall(plan) if id in reached}


def join_keys(plan: str) -> Iterator[list[frozenset[str]]]:
    """For each input whose own rows reach the result, the columns that it is joined on, nearest join first."""
    aliases, above = _aliases(plan), list[tuple[int, str, str]]()
    for indent, kind, rest in _OPERATOR.findall(plan):
        above = [operator for operator in above if operator[0] < len(indent)]
        if kind == "Relation" and not any(each in ("Aggregate", "WindowGroupLimit") for _, each, _ in above):
            own = {id: name for name, id in _INPUT.findall(rest)}
            joins = (text for _, each, text in reversed(above) if each == "Join" and not _FILTERING.match(text))
            equalities = (" ".join(term for term in text.split(" AND ") if _EQUALITY.search(term)) for text in joins)
            keys = (_behind(set(_COLUMN.findall(text)), aliases) & own.keys() for text in equalities)
            if found := [frozenset(own[id] for id in ids) for ids in keys if ids]:
                yield found
        above.append((len(indent), kind, rest))


def _aliases(plan: str) -> dict[str, set[str]]:
    """For each alias's id, the ids in its expression."""
    found = {}
    for _, kind, rest in _OPERATOR.findall(plan):
        listed = rest.partition("], [")[2] if kind == "Aggregate" and "], [" in rest else rest.partition("[")[2]
        parts = _ALIAS.split(listed)
        for expression, id in zip(parts[::2], parts[1::2], strict=False):
            found[id] = set(_COLUMN.findall(_PASSED_ON.sub("", expression)))
    return found


def _behind(ids: set[str], aliases: Mapping[str, set[str]]) -> set[str]:
    reached, frontier = set(ids), ids
    while frontier := {source for id in frontier for source in aliases.get(id, ())} - reached:
        reached |= frontier
    return reached
