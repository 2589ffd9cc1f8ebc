"""Reads the text of an optimised logical plan: what each column is made from, and the keys of each join."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

_COLUMN = re.compile(r"#(\d+)")
_INPUT = re.compile(r"(_input\d+)#(\d+)")
_NAMED = re.compile(r"(?:^|, ?)([^#]*#\d+L?)")
_ALIAS = re.compile(r" AS ([^#]*#\d+L?)(?=, |\]|$)")
_EQUALITY = re.compile(" (=|<=>) ")
_FILTERING = re.compile(" (LeftSemi|LeftAnti|Existence)")
_OPERATOR = re.compile(r"^([ :+|-]*)(\w+)(.*)", re.MULTILINE)
_CONCEALING = re.compile(r"\b(count|approx_count_distinct|isnull|isnotnull|windowspecdefinition)\((?![,)])")
_SAME_COLUMNS = {
    *("Filter", "Sort", "WindowGroupLimit", "GlobalLimit", "LocalLimit", "Offset", "Sample"),
    *("Repartition", "RepartitionByExpression", "RebalancePartitions"),
}
_INDENT = 3


@dataclass(frozen=True, slots=True)
class Flow:
    """The inputs that go into a column's value, those that it could show, and those that it is a copy of.

    A count, or a test for null, shows nothing of its argument.
    """

    values: frozenset[str] = frozenset()
    shown: frozenset[str] = frozenset()
    copied: frozenset[str] = frozenset()


@dataclass(slots=True)
class _Operator:
    indent: int
    kind: str
    text: str
    children: list[_Operator] = field(default_factory=list)
    subqueries: list[_Operator] = field(default_factory=list)


class _Unreadable(ValueError):
    pass


def inputs_read(plan: str) -> set[str]:
    """The optimiser has dropped every column that the result does not depend on."""
    lines = (rest for _, kind, rest in _OPERATOR.findall(plan) if kind != "Relation")
    return {name for line in lines for name, _ in _INPUT.findall(line)}


def flows_of(plan: str, width: int) -> list[Flow]:
    """One for each of the plan's columns. Where that cannot be told, each shows every input."""
    flows: dict[str, Flow] = {}
    try:
        found = [flows[_id(column)] for column in _columns(_tree(plan), flows)]
        if len(found) == width:
            return found
    except ValueError, LookupError:
        pass
    scanned = frozenset(inputs_read(plan) if width == 1 else (name for name, _ in _INPUT.findall(plan)))
    return [Flow(scanned, scanned)] * width


def inputs_of_value(plan: str) -> frozenset[str]:
    """Those that the plan's one column is computed from."""
    return flows_of(plan, 1)[0].values


def join_keys(plan: str) -> Iterator[list[frozenset[str]]]:
    """For each input whose own rows reach the result, the columns that it is joined on, nearest join first."""
    flows: dict[str, Flow] = {}
    try:
        _columns(root := _tree(plan), flows)
    except ValueError, LookupError:
        return

    def below(operator: _Operator, joined: list[frozenset[str]]) -> Iterator[list[frozenset[str]]]:
        if operator.kind == "Relation":
            own = {name for name, _ in _INPUT.findall(operator.text)}
            if found := [keys & own for keys in joined if keys & own]:
                yield found
        elif operator.kind not in ("Aggregate", "WindowGroupLimit"):
            if operator.kind == "Join" and not _FILTERING.match(operator.text):
                equalities = " ".join(term for term in operator.text.split(" AND ") if _EQUALITY.search(term))
                joined = [_computed(equalities, flows).values, *joined]
            for child in operator.children:
                yield from below(child, joined)

    yield from below(root, [])


def _tree(plan: str) -> _Operator:
    above: list[_Operator] = []
    for margin, kind, text in _OPERATOR.findall(plan):
        operator = _Operator(len(margin), kind, text)
        while len(above) > 1 and above[-1].indent >= operator.indent:
            above.pop()
        if above:
            # A line break inside a literal looks like a second root.
            if operator.indent <= above[-1].indent:
                raise _Unreadable
            is_child = operator.indent == above[-1].indent + _INDENT
            (above[-1].children if is_child else above[-1].subqueries).append(operator)
        if kind == "UnionLoop":
            # A recursive query does not list its columns, so they are whichever the operators above it name.
            nearest = max((i for i, each in enumerate(above) if each.kind in ("Project", "Aggregate")), default=0)
            operator.text = " ".join(_ALIAS.sub("", each.text) for each in above[nearest:])
        above.append(operator)
    return above[0]


def _columns(operator: _Operator, flows: dict[str, Flow]) -> list[str]:
    """The operator's columns as the plan spells them. Adds the flow of each new one, by its id."""
    kind, text = operator.kind, operator.text.strip()
    if kind == "UnionLoop":
        read = frozenset(name for each in _below(operator) for name, _ in _INPUT.findall(each.text))
        named = [column for column in dict.fromkeys(re.findall(r"\w+#\d+L?", text)) if _id(column) not in flows]
        return _added(named, Flow(read, read), flows)
    children = [_columns(child, flows) for child in operator.children]
    given = [column for columns in children for column in columns]
    nested = _either(flows[_id(column)] for each in operator.subqueries for column in _columns(each, flows))
    flows |= dict.fromkeys(re.findall(r"subquery#(\d+)", text), Flow(nested.values, nested.shown))
    last_list = _NAMED.findall(text.rpartition("[")[2].partition("]")[0])
    if kind in _SAME_COLUMNS:
        return given
    match kind:
        case "Relation":
            flows |= {id: Flow(*[frozenset([name])] * 3) for name, id in _INPUT.findall(text)}
            return last_list
        case "LocalRelation" | "OneRowRelation" | "Range":
            columns = [f"id#{id}L" for id in _COLUMN.findall(text)] if kind == "Range" else last_list
            return _added(columns, Flow(), flows)
        case "Project" | "Aggregate":
            listed = re.sub(r"^\[(?:(?! AS )[^\[\]])*\], (?=\[)", "", text) if kind == "Aggregate" else text
            return _selected(listed[1:-1], given, flows)
        case "Window":
            return given + _selected(text[1 : max(found.end() for found in _ALIAS.finditer(text))], [], flows)
        case "Join":
            exists = re.findall(r"^ExistenceJoin\((\w+#\d+)\)", text)
            return children[0] + _added(exists, Flow(), flows) if _FILTERING.match(operator.text) else given
        case "Union":
            for alike in zip(*children, strict=True):
                flows[_id(alike[0])] = _either(flows[_id(column)] for column in alike)
            return children[0]
        case "Expand":
            rows = [_split(row[1:-1]) for row in _split(text.rpartition(", [")[0][1:-1])]
            for column, *cells in zip(last_list, *rows, strict=True):
                flows[_id(column)] = _either(flows[_id(c)] if c in given else _computed(c, flows) for c in cells)
            return last_list
        case "Generate" | "BatchEvalPython" | "ArrowEvalPython":
            return given + _added(last_list, _computed(text, flows), flows)
    raise _Unreadable


def _below(operator: _Operator) -> Iterator[_Operator]:
    for child in (*operator.children, *operator.subqueries):
        yield from (child, *_below(child)) if child.kind != "Relation" else ()


def _selected(listed: str, given: list[str], flows: dict[str, Flow]) -> list[str]:
    columns, start, old = [], 0, set(map(_id, given))
    while start < len(listed):
        column = next((c for c in given if f"{listed[start : start + len(c) + 2]}, ".startswith(f"{c}, ")), None)
        if column:
            start += len(column) + 2
        # A name that Spark made up from an expression can itself hold " AS ".
        elif found := next((each for each in _ALIAS.finditer(listed, start) if _id(each[1]) not in old), None):
            expression, column, start = listed[start : found.start()], found[1], found.end() + 2
            flows[_id(column)] = flows[_id(expression)] if expression in given else _computed(expression, flows)
        else:
            raise _Unreadable
        columns.append(column)
    return columns


def _added(columns: list[str], flow: Flow, flows: dict[str, Flow]) -> list[str]:
    flows |= dict.fromkeys(map(_id, columns), flow)
    return columns


def _computed(expression: str, flows: Mapping[str, Flow]) -> Flow:
    visible = expression
    while found := _CONCEALING.search(visible):
        end = next((index for index, depth in _depths(visible, found.end() - 1) if depth == 0), found.end() - 1)
        visible = visible[: found.start()] + visible[end + 1 :]
    read, shown = (_either(flows[id] for id in _COLUMN.findall(t) if id in flows) for t in (expression, visible))
    return Flow(read.values, shown.shown)


def _either(flows: Iterable[Flow]) -> Flow:
    some = [flow for flow in flows if flow.values]
    return Flow(
        frozenset().union(*(flow.values for flow in some)),
        frozenset().union(*(flow.shown for flow in some)),
        frozenset().union(*(flow.copied for flow in some if all(each.copied for each in some))),
    )


def _split(listed: str) -> list[str]:
    commas = [index for index, depth in _depths(listed) if depth == 0 and listed[index] == ","]
    return [listed[start + 2 : end] for start, end in zip([-2, *commas], [*commas, len(listed)], strict=True)]


def _depths(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    depth = 0
    for index in range(start, len(text)):
        depth += (text[index] in "([") - (text[index] in ")]")
        yield index, depth


def _id(column: str) -> str:
    return column.rpartition("#")[2].removesuffix("L")
