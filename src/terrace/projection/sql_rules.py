"""Checks a staging job's SQL against the layer's rules. It needs neither Spark nor data."""

import re
from collections.abc import Iterator

import sqlglot
from sqlglot import exp

from terrace.project.jobs import Job
from terrace.project.layers import Layer
from terrace.project.outside import UNREPEATABLE
from terrace.projection.rules import GENERATORS, Limit, check_distinct_names, check_output_name

_CLAUSES = {
    "joins": (Limit.JOIN, "join"),
    "where": (Limit.FILTER, "where"),
    "limit": (Limit.FILTER, "limit"),
    "offset": (Limit.FILTER, "offset"),
    "sample": (Limit.FILTER, "tablesample"),
    "group": (Limit.AGGREGATE, "group by"),
    "having": (Limit.AGGREGATE, "having"),
    "pivots": (Limit.AGGREGATE, "pivot"),
    "laterals": (Limit.GENERATOR, "lateral view"),
    "qualify": (Limit.WINDOW, "qualify"),
    "windows": (Limit.WINDOW, "window"),
    "distinct": (Limit.DISTINCT, "distinct"),
    "order": (Limit.ORDER, "order by"),
}
_PLAIN_PARTS = {"expressions", "from_", "with_", "this", "alias"}


def check_staging_sql(job: Job) -> list[exp.Select]:
    """The job's selects in order, each of which reads the one before."""
    query = sqlglot.parse_one(job.code.query or "", dialect="spark")
    steps = query.ctes if isinstance(query, exp.Query) else []
    selects = [_plain_select(job, node) for node in (*(step.this for step in steps), query)]
    for select, expected in zip(selects, (job.inputs[0], *(step.alias for step in steps)), strict=True):
        if source(select).name.lower() != expected.lower():
            what = f"a `with` step that is not read by the next one ({expected})"
            raise Limit.JOIN.broken_by(what, place(job, source(select)))
    for step in steps:
        if step.alias_column_names or step.this.ctes:
            raise Limit.OTHER.broken_by("a `with` step that is more than a name and a select", place(job, step))
    if job.layer is Layer.STAGING and all(any(item.is_star for item in select.selects) for select in selects):
        raise Limit.STAR.broken_by("`select *`", place(job, next(i for i in selects[-1].selects if i.is_star)))
    named = [item for item in selects[-1].selects if not item.is_star]
    names = [output_name(item) or item.sql("spark", comments=False) for item in named]
    places = [place(job, item) for item in named]
    for name, where in zip(names, places, strict=True):
        check_output_name(name, where)
    check_distinct_names(names, places)
    return selects


def output_name(item: exp.Expr) -> str | None:
    # Spark names a cast after its column.
    while isinstance(item, exp.Cast):
        item = item.this
    return item.alias_or_name.lower() if isinstance(item, exp.Alias | exp.Column) else None


def source(select: exp.Select) -> exp.Table:
    table: exp.Table = select.args["from_"].this
    return table


def place(job: Job, node: exp.Expr, keyword: str = "") -> str:
    """sqlglot knows the lines of names and literals only, so a keyword is looked for in the text."""
    lines = [part.meta["line"] for part in node.walk() if "line" in part.meta]
    query = re.sub(r"--.*", "", job.code.query or "")
    found = re.finditer(rf"\b{keyword}\b", query, re.IGNORECASE) if keyword else ()
    starts = [query.count("\n", 0, match.start()) + 1 for match in found]
    line = max((start for start in starts if lines and start <= min(lines)), default=min(lines or starts or [1]))
    return f"{job.file}:{line}"


def _plain_select(job: Job, node: exp.Expr) -> exp.Select:
    if isinstance(node, exp.SetOperation):
        raise Limit.JOIN.broken_by(f"`{node.key}`", place(job, node.expression, node.key))
    if not isinstance(node, exp.Select) or "from_" not in node.args:
        raise Limit.OTHER.broken_by("anything but `select ... from`", place(job, node))
    table = source(node)
    if not isinstance(table, exp.Table) or not isinstance(table.this, exp.Identifier):
        raise Limit.JOIN.broken_by("a subquery; name it in a `with` step", place(job, table))
    if table.alias_column_names:
        raise Limit.OTHER.broken_by("a list of names after its table", place(job, table))
    for key, clause in (*node.args.items(), *table.args.items()):
        if clause and key not in _PLAIN_PARTS:
            rule, word = _CLAUSES.get(key, (Limit.OTHER, key))
            first = clause[0] if isinstance(clause, list) else clause
            raise rule.broken_by(f"`{word}`", place(job, first if isinstance(first, exp.Expr) else node, word))
    for item in node.selects:
        for rule, what in _broken_rules(item, job.code.query or ""):
            raise rule.broken_by(what, place(job, item))
    return node


def _broken_rules(item: exp.Expr, query: str) -> Iterator[tuple[Limit, str]]:
    if item.is_star and any(star.args.get("except_") for star in item.find_all(exp.Star)):
        yield Limit.STAR, "`* except`"
    for node in item.walk():
        written = query[node.meta["start"] : node.meta["end"] + 1] if "start" in node.meta else ""
        name = (written or node.sql_name()).lower() if isinstance(node, exp.Func) else ""
        if isinstance(node, exp.Window):
            yield Limit.WINDOW, "`over`"
        elif isinstance(node, exp.Query):
            yield Limit.JOIN, "a subquery"
        elif isinstance(node, exp.AggFunc) and name not in ("greatest", "least"):
            yield Limit.AGGREGATE, f"`{name}`"
        elif name in GENERATORS:
            yield Limit.GENERATOR, f"`{name}`"
        elif name in UNREPEATABLE:
            yield Limit.REPEATABLE, f"`{name}`"
