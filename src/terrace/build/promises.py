"""The checks that a table gets from its layer. terrace counts, and Great Expectations judges."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from terrace.build.candidate import Candidate
from terrace.build.context import Context
from terrace.build.fan_out import repeating_inputs
from terrace.build.missing_columns import missing_columns
from terrace.build.staged_rows import LOCATOR
from terrace.gates.judge import Judged, judge_equal, judge_promise
from terrace.names import counted, quoted, sql_text
from terrace.project.jobs import Job
from terrace.project.suites import Check
from terrace.warehouse.state import Marks

EXAMPLES = 3


def locator_of(job: Job, marks: Marks) -> str:
    """SQL that names a row in a message, with no personal value."""
    if job.reads_raw:
        return LOCATOR
    values = {name: "'[personal]'" if marks.of(name).is_personal else quoted(name) for name in job.declared.grain}
    parts = (f"{sql_text(f'{name}=')}, coalesce(cast({value} as string), 'null')" for name, value in values.items())
    return f"concat({', " ", '.join(parts)})"


def promises_of(context: Context, job: Job, candidate: Candidate) -> Iterator[Judged]:
    yield _grain(context, job, candidate)
    if job.reads_raw:
        yield _columns_arrived(context, job, candidate)
        yield _faults_within_tolerance(context, job, candidate)
        yield _rows_accounted_for(job, candidate)
        if job.declared.replaces == "all":
            yield _extract_has_rows(job, candidate)


def at_most(promise: str, place: str, allowed: int, observed: int, message: str) -> Judged:
    check = Check("expect_table_row_count_to_be_between", {"max_value": allowed}, place, promise=promise)
    return judge_equal(check, observed=observed, message=f"{promise}: {message}")


def _grain(context: Context, job: Job, candidate: Candidate) -> Judged:
    grain, state = job.declared.grain, candidate.state
    rows = candidate.read(context.spark, state.files if candidate.unproven is None else candidate.unproven)
    keys = rows.groupBy(*map(quoted, grain))
    repeats = keys.agg(F.expr("count(*) as _rows")).where("_rows > 1")
    count, repeated = repeats.selectExpr("count(*)", "coalesce(sum(_rows), 0)").collect()[0]
    if len(grain) > 1:
        check = Check("expect_compound_columns_to_be_unique", {"column_list": list(grain)}, job.place, promise="grain")
    else:
        check = Check("expect_column_values_to_be_unique", {"column": grain[0]}, job.place, promise="grain")
    message = ""
    if count:
        locator = locator_of(job, state.marks)
        example = f"concat_ws(' and ', array_distinct(array(min({locator}), max({locator})))) as _example"
        found = keys.agg(F.expr("count(*) as _rows"), F.expr(example)).where("_rows > 1").orderBy("_example")
        examples = "; ".join(row["_example"] for row in found.limit(EXAMPLES).collect())
        remedy = "Look for a join that multiplies rows, or correct `grain`."
        if job.reads_raw:
            remedy = "Say which row wins with `duplicates` or `replaces`, or withdraw a delivery."
        elif job.is_snapshot:
            remedy = "Give it a grain that is unique in each extract."
        elif causes := "; ".join(repeating_inputs(context, job)):
            remedy = f"{causes}. Aggregate it to that key before the join, or join on more of its grain."
        message = (
            f"{check.label}: the grain is broken: {repeated:,} rows share {counted(count, 'key')}, "
            f"a fan factor of {round(repeated / count, 2):,g} "
            f"({examples}{'; ...' * (count > EXAMPLES)}). {remedy}"
        )
    return judge_promise(check, row_count=state.rows, unexpected=repeated, message=message)


def _columns_arrived(context: Context, job: Job, candidate: Candidate) -> Judged:
    source, state = context.known.source_of(job), candidate.state
    ledger, used = context.known.ledger(source), state.deliveries
    missing = missing_columns(source, ledger, state.staged.reads)
    gaps = [
        f"{d.path} has no column {', '.join(missing[d.id])}" for d in ledger.deliveries if d.id in used & missing.keys()
    ]
    message = (
        f"{'; '.join(gaps[:EXAMPLES])}{f'; and {len(gaps) - EXAMPLES:,} more files' * (len(gaps) > EXAMPLES)}. "
        f"Have it sent again, withdraw it, or list the column under `optional` in {source.file}."
    )
    return at_most("columns that staging reads", job.place, 0, len(gaps), message)


def _faults_within_tolerance(context: Context, job: Job, candidate: Candidate) -> Judged:
    state = candidate.state
    files = [file for file in (*state.files, *state.side_files) if file.faulty_rows]
    faulty, rows = sum(file.faulty_rows for file in files), state.rows + state.staged.accounts.rejected
    allowed = job.declared.tolerated(rows)
    message = ""
    if faulty > allowed:
        failures = candidate.read(context.spark, files).selectExpr(
            "struct(_file, _member, _row) as _at", "inline(_failures)"
        )
        kinds = failures.groupBy("column", "reason").agg(F.expr("count(*) as n"), F.expr("min(_at) as first"))
        found = (
            kinds.selectExpr("*", "first.*").selectExpr("column", "reason", "n", LOCATOR).orderBy(F.desc("n"), "column")
        )
        details = "; ".join(
            f"{f'{column}: ' if column else ''}{reason.rstrip('.')} ({counted(count, 'row')}, first at {where})"
            for column, reason, count, where in found.limit(2 * EXAMPLES).collect()
        )
        message = (
            f"{faulty:,} of {counted(rows, 'row')} failed, and the job tolerates {allowed:,}. {details}. "
            f"{context.project.database('audit')}.failures lists each one. "
            "Have the file corrected, withdraw it, or state a `tolerance`."
        )
    return at_most("valid rows", job.place, allowed, faulty, message)


def _rows_accounted_for(job: Job, candidate: Candidate) -> Judged:
    accounts = candidate.state.staged.accounts
    promise = "every row accounted for"
    check = Check("expect_table_row_count_to_equal", {"value": accounts.raw}, job.place, promise=promise)
    found = accounts.kept + accounts.superseded + accounts.rejected + accounts.held + accounts.erased
    message = f"{promise}: the rows do not add up: {accounts}. Run again with --force."
    return judge_equal(check, observed=found, message=message)


def _extract_has_rows(job: Job, candidate: Candidate) -> Judged:
    state = candidate.state
    is_emptied = bool(state.staged.applied) and not state.rows and state.staged.accounts.superseded > 0
    message = "the latest extract has no usable row, and would empty the table. Have it sent again, or withdraw it."
    return at_most("a full extract has rows", job.place, 0, is_emptied, message)
