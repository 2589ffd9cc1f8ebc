"""A gate's results: taken part by part, with waivers applied, and put on the record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from terrace.build.context import Context
from terrace.build.staged_rows import LOCATOR
from terrace.gates.data_docs import write_page
from terrace.gates.judge import Evidence, Judged, judge
from terrace.gates.measures import combined, measures_of
from terrace.project.suites import Check
from terrace.warehouse.layout import docs_folder
from terrace.warehouse.state import Waiver


def judge_parts(
    checks: Sequence[Check],
    schema: StructType,
    rows: DataFrame,
    by: str,
    counts: Mapping[int, int],
    read: Callable[[int], DataFrame] | None = None,
) -> dict[int, list[Judged]]:
    """Judges each delivery or extract as a table of its own. `counts` has the rows of each value of `by`."""
    measures = measures_of(checks, schema)
    found = rows.groupBy(by).agg(F.count("*"), *(F.expr(measure.sql) for measure in measures))
    values, judged = {row[0]: row[2:] for row in found.collect()}, {}
    for id, count in counts.items():
        own = values.get(id, [None] * len(measures))
        totals = {measure.key: combined(measure, [value]) for measure, value in zip(measures, own, strict=True)}
        part = partial(read, id) if read else partial(rows.where, f"{by} = {id}")
        judged[id] = [_about(id, each) for each in judge(checks, Evidence(schema, count, totals, part, LOCATOR))]
    return judged


def _about(part: int, judged: Judged) -> Judged:
    """A waiver is for one part, even if the next fails in just the same way."""
    evidence = tuple(f"{part}:{token}" for token in judged.verdict.evidence)
    return replace(judged, verdict=judged.verdict.model_copy(update={"evidence": evidence}))


def with_waivers(judged: Sequence[Judged], waivers: Sequence[Waiver]) -> list[Judged]:
    def is_waived(each: Judged) -> bool:
        covered = {token for waiver in waivers if waiver.check == each.verdict.key for token in waiver.evidence}
        verdict = each.verdict
        return verdict.refuses and not verdict.promise and bool(covered) and covered.issuperset(verdict.evidence)

    return [
        replace(each, verdict=each.verdict.model_copy(update={"waived": True})) if is_waived(each) else each
        for each in judged
    ]


def publish(context: Context, table: str, judged: Sequence[Judged], shown: Sequence[Judged] | None = None) -> None:
    write_page(docs_folder(context.project), table, context.request.run_id, judged if shown is None else shown)
    rows = (
        {
            "expectation": verdict.label,
            "promise": verdict.promise,
            "severity": verdict.severity,
            "success": verdict.passed,
            "waived": verdict.waived,
            "unexpected_count": verdict.unexpected,
            "message": verdict.message,
        }
        for verdict in (each.verdict for each in judged)
    )
    context.audit.record("validations", table, rows)
