"""Applies a staging job to raw rows: one row in, one row out, with the conversions that failed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame

from terrace.conversions.converter import Converter
from terrace.conversions.style import TextStyle
from terrace.names import quoted, sql_text
from terrace.project.jobs import Job
from terrace.projection.python_job import call_job
from terrace.projection.rules import UnknownColumn, check_output_name
from terrace.projection.sql_job import run_query
from terrace.projection.steps import Lineage, Step

__all__ = ["FAILURES", "FAILURES_TYPE", "Projected", "UnknownColumn", "project_rows"]

FAILURES = "_failures"
FAILURES_TYPE = "array<struct<column: string, source: string, value: string, reason: string>>"


@dataclass(frozen=True)
class Projected:
    """`copies` has the columns that are copies of a raw one, each with the type that it was converted to."""

    rows: DataFrame
    columns: tuple[str, ...]
    sources: Mapping[str, frozenset[str]]
    converts: bool
    copies: Mapping[str, str]


def project_rows(
    job: Job,
    function: Callable[..., object] | None,
    raw: DataFrame,
    raw_columns: Sequence[str],
    carry: Sequence[str],
    style: TextStyle,
    parameters: Mapping[str, object],
) -> Projected:
    """With no `raw_columns`, the job's own names stand in for them."""
    columns = {name: Lineage(job.place, frozenset([name])) for name in raw_columns}
    step = Step(raw, style, tuple(raw_columns), tuple(carry), columns, is_open=not raw_columns)
    step = call_job(job, function, step, parameters) if function else run_query(job, step, parameters)
    for name, lineage in step.columns.items():
        check_output_name(name, lineage.place)
    return Projected(
        rows=step.frame.selectExpr(*map(quoted, (*step.columns, *carry)), f"{_failures(step)} AS {FAILURES}"),
        columns=tuple(step.columns),
        sources={name: lineage.reads for name, lineage in step.columns.items()},
        converts=bool(step.checks),
        copies={name: each.converted_to for name, each in step.columns.items() if each.is_copy and each.reads},
    )


def _failures(step: Step) -> str:
    # Each kind of conversion states its reasons once, however many columns it serves.
    kinds: list[Converter] = []
    found = []
    for name, lineage in step.columns.items():
        for check in (check for check in step.checks if check in lineage.checks):
            if check.converter not in kinds:
                kinds.append(check.converter)
            source = sql_text(",".join(sorted(check.reads)))
            found.append((check.column, f"{sql_text(name)}, {source}, {kinds.index(check.converter)}"))
    if not found:
        return f"cast(NULL AS {FAILURES_TYPE})"
    listed = ", ".join(f"struct({column} AS text, {facts})" for column, facts in found)
    reasons = " ".join(f"WHEN {number} THEN {kind.reason('_x.text')}" for number, kind in enumerate(kinds))
    failure = f"struct(_x.col2, _x.col3, _x.text, CASE _x.col4 {reasons} END)"
    failures = f"transform(filter(array({listed}), _x -> _x.text IS NOT NULL), _x -> {failure})"
    any_text = f"coalesce({', '.join(dict.fromkeys(column for column, _ in found))})"
    return f"cast(IF({any_text} IS NULL, NULL, array_distinct({failures})) AS {FAILURES_TYPE})"
