"""How a table in another environment differs from production's, row by row of its grain."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace.build.context import Context
from terrace.build.frames import read_files, schema_of, type_names
from terrace.build.lineage import breaking_changes, column_changes
from terrace.build.outline import Outline
from terrace.errors import ProjectError
from terrace.names import quoted, sql_text
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.warehouse.state import TableState
from terrace.warehouse.store import table_store

KINDS = ("added", "removed", "changed")


@dataclass(frozen=True, slots=True)
class Difference:
    """`values` counts the changed rows of each column. An example has a kind, a key, and values before and after."""

    columns: dict[str, str]
    breaking: list[str]
    rows: dict[str, int] = field(default_factory=dict)
    values: dict[str, int] = field(default_factory=dict)
    examples: list[dict[str, object]] = field(default_factory=list)


def diff(context: Context, table: str, limit: int) -> Difference:
    project, job = context.project, context.project.node(table)
    if not isinstance(job, Job):
        raise ProjectError(f"every environment reads the same {job.name}.", "Compare a table that is built from it.")
    (before, old), (after, new) = (_built(context, each, job) for each in (project.production, project))
    old_types, new_types, grain = type_names(before.fields), type_names(after.fields), after.grain
    columns = column_changes(before.fields, after.fields)
    columns |= {name: f"is added, as {kind}" for name, kind in new_types.items() if name not in old_types}
    breaking = list(breaking_changes(Outline(context), job, before.fields, after.fields))
    if not set(before.grain) <= set(grain) <= old_types.keys():
        columns["the grain"] = f"changes from {', '.join(before.grain)} to {', '.join(grain)}, so no rows can be paired"
        return Difference(columns, breaking)

    shared = [*grain, *(name for name in new_types if name in old_types and name not in grain)]
    compared = [_comparable(name, old_types[name], new_types[name]) for name in shared]
    keys, values = range(len(grain)), range(len(grain), len(shared))
    is_paired = F.expr(" and ".join(f"old{index} <=> new{index}" for index in keys))
    differs = {index: f"not old{index} <=> new{index}" for index in values}
    kind = "case when old is null then 'added' when new is null then 'removed' when {} then 'changed' else 'same' end"
    rows = _side(old, "old", compared).join(_side(new, "new", compared), is_paired, "full")
    rows = rows.withColumn("kind", F.expr(kind.format(" or ".join(differs.values()) or "false")))
    sums = [f"count_if(kind = '{each}')" for each in (*KINDS, "same")]
    totals = rows.selectExpr(*sums, *(f"count_if(kind = 'changed' and {sql})" for sql in differs.values())).collect()[0]
    counts = dict(zip((*KINDS, "same"), totals, strict=False))
    by_column = {shared[index]: count for index, count in zip(values, totals[len(sums) :], strict=True) if count}
    examples = [found for kind in KINDS if counts[kind] for found in _examples(rows, kind, shared, len(grain), limit)]
    return Difference(columns, breaking, counts, by_column, examples)


def _built(context: Context, project: Project, job: Job) -> tuple[TableState, DataFrame]:
    store = table_store(project, job)
    state = store.load()
    if state is None:
        remedy = f"`terrace run {job.name} --env {project.environment}` builds it."
        raise ProjectError(f"{project.qualified_name(job)} is not built.", remedy)
    return state, read_files(context.spark, store.folder, state.files, schema_of(state.fields))


def _comparable(name: str, old_type: str, new_type: str) -> str:
    if "map<" in old_type + new_type:
        return f"to_json(array({quoted(name)}))"
    is_number = all(
        kind.startswith(("decimal", "double", "float")) or kind.endswith("int") for kind in (old_type, new_type)
    )
    return quoted(name) if old_type == new_type or is_number else f"cast({quoted(name)} as string)"


def _side(rows: DataFrame, side: str, compared: Sequence[str]) -> DataFrame:
    return rows.selectExpr(f"true as {side}", *(f"{sql} as {side}{index}" for index, sql in enumerate(compared)))


def _examples(rows: DataFrame, kind: str, names: Sequence[str], keys: int, limit: int) -> list[dict[str, object]]:
    def values_of(side: str) -> str:
        parts = [
            f"if(kind = 'changed' and old{index} <=> new{index}, null, "
            f"struct({sql_text(names[index])}, cast({side}{index} as string)))"
            for index in range(keys, len(names))
        ]
        listed = f"cast(array({', '.join(parts)}) as array<struct<name: string, value: string>>)"
        return f"if({side}, array_compact({listed}), null)"

    key = [f"coalesce(new{index}, old{index})" for index in range(keys)]
    chosen = rows.where(f"kind = '{kind}'").orderBy(*map(F.expr, key)).limit(limit)
    found = chosen.selectExpr(values_of("old"), values_of("new"), *(f"cast({sql} as string)" for sql in key))
    return [
        {
            "kind": kind,
            "key": dict(zip(names, key_values, strict=False)),
            "before": None if old is None else dict(old),
            "after": None if new is None else dict(new),
        }
        for old, new, *key_values in found.collect()
    ]
