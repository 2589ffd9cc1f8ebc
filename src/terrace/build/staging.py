"""Computes a staging table, redoing only the files whose keys the new deliveries touch."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace.build.candidate import Candidate
from terrace.build.context import Context
from terrace.build.fates import KEPT, REJECTED, SUPERSEDED, is_corrected, with_fates
from terrace.build.frames import read_files, scan, schema_of, sized, write_files
from terrace.build.measuring import Group, data_file, measure
from terrace.build.raw_rows import among
from terrace.build.staged_rows import staged_rows, stored_schema
from terrace.dates import NO_DATES, Dates
from terrace.gates.measures import Measure, measures_of
from terrace.names import quoted, sql_text
from terrace.plan.intake import Intake, resent
from terrace.plan.work import Work
from terrace.project.jobs import Job
from terrace.warehouse.key_ranges import Ranges, overlapping, ranged_columns, ranges_of
from terrace.warehouse.layout import table_folder
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.state import DataFile, Staged, TableState, changed_dates
from terrace.warehouse.store import PRIVATE

_BY = ("_delivery", "_by", "_failures is not null")
# Up to this many files, reading all their keys is quicker than one more query to rule some out.
_FEW_FILES = 4


@dataclass(frozen=True, slots=True)
class _Written:
    fate: str
    groups: Sequence[Group]


def stage(context: Context, job: Job, work: Work, drafts: Path) -> Candidate:
    spark, declared, before, intake = context.spark, job.declared, work.state, work.intake
    assert intake
    source, folder = context.known.source_of(job), table_folder(context.project, job)
    ledger = context.known.ledger(source)
    new = intake.new | _bearing_on_range(context, job, work, intake)
    applied = intake.staying | new
    deferral = {
        "deferred": (intake.uncertain | intake.deferred) - new,
        "deferred_for": context.request.dates or NO_DATES,
    }
    if not new and not work.dates:
        state = before.model_copy(update={"staged": before.staged.model_copy(update=deferral)})
        return Candidate(state, folder, stored_schema(before.fields))

    is_whole = bool(work.dates) or not _can_extend(job, ledger, before, applied)
    incoming = staged_rows(context, job, applied if is_whole else new)
    if not is_whole and incoming.fields != before.fields:
        is_whole, incoming = True, staged_rows(context, job, applied)
    read, stored, rows = applied if is_whole else new, stored_schema(incoming.fields), incoming.rows
    measures = measures_of(context.project.suites.get(job.name, ()), schema_of(incoming.fields))
    staying: list[DataFile] = []
    if not is_whole:
        staying = _untouched(context, job, before, rows)
        if reopened := [*(file for file in before.files if file not in staying), *before.side_files]:
            count = sum(file.rows for file in (*reopened, *ledger.files_of(read)))
            rows = sized(rows.union(read_files(spark, folder, reopened, stored).drop("_by")), count)
    decided = with_fates(rows, declared, is_corrected(source, ledger, applied, incoming.reads))
    fates = write_files(decided, drafts, declared.date, "_fate")
    groups = measure(spark, list(fates), stored, declared.date, measures, _BY)
    written = {path: _Written(fates[path], groups[path]) for path in groups}
    _record_failures(context, job, written, read, drafts)

    kept, rejected = _files(written, KEPT, "", measures), _files(written, REJECTED, f"{PRIVATE}/", measures)
    superseded = sum(g.digest[0] for each in written.values() if each.fate == SUPERSEDED for g in each.groups)
    state = before.model_copy(
        update={"fields": incoming.fields, "date_column": declared.date, "files": (*staying, *kept)}
    )
    staged = Staged(
        applied=applied if is_whole else before.staged.applied | new,
        reads=incoming.reads,
        superseded=superseded + (0 if is_whole else before.staged.superseded),
        rejected=tuple(rejected),
        touched=_touched(ledger, before, state, written.values(), new, intake.leaving),
    ).model_copy(update=deferral)
    paths = {file.path: drafts / Path(file.path).name for file in (*kept, *rejected)}
    unproven = list(kept)
    if staying and not _is_unique_across_files(job):
        columns = ranged_columns(incoming.fields, declared.grain)
        unproven += overlapping(folder, staying, ranges_of((paths[file.path] for file in kept), columns))
    return Candidate(state.model_copy(update={"staged": staged}), folder, stored, paths, unproven)


def _is_unique_across_files(job: Job) -> bool:
    """Whether every file that shares a value of the grain with a new row has been reopened."""
    return bool(job.declared.duplicates or job.declared.slice) and set(_keys(job)) <= set(job.declared.grain)


def _sharing_keys(job: Job, rows: DataFrame, others: DataFrame) -> DataFrame:
    keys = [quoted(name) for name in _keys(job)]
    theirs = others.selectExpr(*(f"{key} as _key{index}" for index, key in enumerate(keys)))
    # Only the key of duplicates can be null in a row that is kept.
    equals = "=" if job.declared.slice or set(_keys(job)) <= set(job.declared.grain) else "<=>"
    return rows.join(theirs, F.expr(" and ".join(f"{key} {equals} _key{i}" for i, key in enumerate(keys))), "semi")


def _keys(job: Job) -> list[str]:
    """The columns within whose values one row can displace another."""
    return list(job.declared.slice or job.declared.duplicate_rule.by)


def _can_extend(job: Job, ledger: Ledger, before: TableState, applied: Collection[int]) -> bool:
    """False where a new delivery could bring back a superseded row, which only raw still has."""
    if job.declared.duplicates and not set(job.declared.slice) <= set(job.declared.duplicate_rule.by):
        return False
    newly_resent = resent(ledger, applied) - resent(ledger, before.staged.applied)
    return not any(
        f.faulty_rows and newly_resent.intersection(f.deliveries) for f in (*before.files, *before.side_files)
    )


def _bearing_on_range(context: Context, job: Job, work: Work, intake: Intake) -> frozenset[int]:
    """Deliveries from outside the range that hold a key which is, or was, inside it."""
    uncertain, dates, date = intake.uncertain | intake.deferred, context.request.dates, job.declared.date
    if not (intake.uncertain or (uncertain and work.dates)) or dates is None or date is None:
        return frozenset()
    keys, is_inside = [quoted(name) for name in _keys(job)], dates.predicate(quoted(date))
    waiting = staged_rows(context, job, intake.new | uncertain | (intake.staying if work.dates else frozenset())).rows
    inside = waiting.where(f"{is_inside} or {among(intake.new)}").select(*keys)
    if not work.dates and (files := [file for file in work.state.files if file.dates & dates]):
        kept = read_files(context.spark, table_folder(context.project, job), files, schema_of(work.state.fields))
        inside = inside.union(kept.where(is_inside).select(*keys))
    found = _sharing_keys(job, waiting.where(among(uncertain)), inside).select("_delivery").distinct()
    return frozenset(row[0] for row in found.collect())


def _untouched(context: Context, job: Job, before: TableState, incoming: DataFrame) -> list[DataFile]:
    large = [file for file in before.files if not file.is_small]
    if not large or not (job.declared.duplicates or job.declared.slice):
        return large
    folder, keys = table_folder(context.project, job), [quoted(name) for name in _keys(job)]
    suspects = overlapping(folder, large, _key_ranges(job, before, incoming)) if len(large) > _FEW_FILES else large
    rows = scan(context.spark, (folder / file.path for file in suspects), schema_of(before.fields))
    named = rows.selectExpr(*keys, "_metadata.file_name as _name")
    touched = _sharing_keys(job, named, incoming).select("_name").distinct()
    names = {row[0] for row in touched.collect()}
    return [file for file in large if file.path not in names]


def _key_ranges(job: Job, before: TableState, incoming: DataFrame) -> Ranges:
    columns = ranged_columns(before.fields, _keys(job))
    ends = (f"{end}({quoted(name)})" for name in columns for end in ("min", "max"))
    row = incoming.selectExpr(*ends).collect()[0] if columns else ()
    found = [each.encode() if isinstance(each, str) else each for each in row]
    return {
        name: (low, high) for name, low, high in zip(columns, found[::2], found[1::2], strict=True) if low is not None
    }


def _files(written: Mapping[Path, _Written], fate: str, prefix: str, measures: Sequence[Measure]) -> list[DataFile]:
    return [
        data_file(prefix + path.name, each.groups, measures).model_copy(
            update={
                "deliveries": tuple(sorted({group.by[0] for group in each.groups})),
                "faulty_rows": sum(group.digest[0] for group in each.groups if group.by[2]),
            }
        )
        for path, each in written.items()
        if each.fate == fate
    ]


def _touched(
    ledger: Ledger,
    before: TableState,
    after: TableState,
    written: Collection[_Written],
    new: frozenset[int],
    leaving: frozenset[int],
) -> dict[int, Dates]:
    if after.date_column is None:
        return {}
    delivered = {delivery.id: delivery.date.toordinal() for delivery in ledger.deliveries}
    days = defaultdict[int, set[int]](set)
    for group in (group for each in written if each.fate != REJECTED for group in each.groups):
        days[delivered[group.by[0]]].add(group.day)
        if group.by[1]:
            days[group.by[1].toordinal()].add(group.day)
    touched = dict(before.staged.touched)
    for day, reached in days.items():
        touched[day] = touched.get(day, NO_DATES) | Dates.of_days(reached)
    if leaving:
        changed = changed_dates(before.content.days, after.content.days)
        for day in {delivered[delivery] for delivery in new | leaving}:
            touched[day] = touched.get(day, NO_DATES) | changed
    return touched


def _record_failures(
    context: Context, job: Job, written: Mapping[Path, _Written], read: Collection[int], drafts: Path
) -> None:
    for fate in (KEPT, SUPERSEDED, REJECTED):
        paths = [
            path
            for path, each in written.items()
            if each.fate == fate and any(group.by[2] and group.by[0] in read for group in each.groups)
        ]
        if paths:
            failures = (
                scan(context.spark, paths, stored_schema(())).where(among(read)).selectExpr("*", "inline(_failures)")
            )
            rows = failures.selectExpr(
                f"{sql_text(context.request.run_id)} as run_id",
                "current_timestamp() as recorded_at",
                f"'{job.name}' as table_name",
                *(f"_{name} as {name}" for name in ("file", "member", "row")),
                "column as column_name",
                "nullif(source, '') as source_column",
                "nullif(value, '') as value",
                "reason",
                f"'{fate}' as fate",
            )
            for path in write_files(rows, drafts, None):
                context.audit.record_file("failures", path)
