"""Turns each select of a SQL staging job into terms and the conversions that they name."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from sqlglot import exp

from terrace.names import quoted
from terrace.project.jobs import Job
from terrace.projection.sql_casts import CastLifter
from terrace.projection.sql_pieces import Piece, read_pieces, split
from terrace.projection.sql_rules import check_staging_sql, output_name, source
from terrace.projection.steps import Step
from terrace.projection.terms import Term


def run_query(job: Job, step: Step, parameters: Mapping[str, object]) -> Step:
    selects, pieces = check_staging_sql(job), read_pieces(job.code.query or "")
    last = next(n for n, piece in enumerate(pieces) if piece.word == "select")
    bodies = [*(piece.inside for piece in pieces[:last] if piece.inside), pieces[last:]]
    for select, body in zip(selects, bodies, strict=True):
        lifter = CastLifter(job.file, parameters)
        step = step.select(list(_terms(select, _select_list(body), step, lifter)), lifter.conversions)
    return step


def _select_list(body: Sequence[Piece]) -> list[list[Piece]]:
    end = max(n for n, piece in enumerate(body) if piece.word == "from")
    return [item for item in split(body[2 if body[1].word == "all" else 1 : end], ",") if item]


def _terms(select: exp.Select, items: list[list[Piece]], step: Step, lifter: CastLifter) -> Iterator[Term]:
    inputs = {name.lower() for name in (*step.columns, *step.carry)}
    aliases: dict[str, str] = {}
    for item, pieces in zip(select.selects, items, strict=True):
        if item.is_star:
            yield from (Term(quoted(n), frozenset([n]), lineage.place) for n, lineage in step.columns.items())
            continue
        if isinstance(item, exp.Alias):
            pieces = pieces[: -2 if pieces[-2].word == "as" else -1]
        lifter.replaced |= _references(item, source(select).alias_or_name.lower(), inputs, aliases)
        body, name = lifter.lift(pieces), output_name(item)
        if isinstance(item, exp.Column) and item.name.lower() in step.carry:
            yield lifter.term(quoted(item.name.lower()), pieces)
        elif name:
            aliases[name] = f"({body})"
            yield lifter.term(f"{body} AS {quoted(name)}", pieces)
        else:
            yield lifter.term(body, pieces)


def _references(item: exp.Expr, table: str, inputs: Collection[str], aliases: Mapping[str, str]) -> dict[int, str]:
    """New text by position: no table qualifier, and an earlier alias written out. An input column wins."""
    replaced: dict[int, str] = {}
    for column in item.find_all(exp.Column):
        first = column.parts[0]
        name, start = first.name.lower(), first.meta.get("start", -1)
        if name == table and len(column.parts) > 1:
            replaced |= dict.fromkeys(range(start, column.parts[1].meta["start"]), "")
        elif name in aliases and name not in inputs:
            replaced[start] = aliases[name]
    return replaced
