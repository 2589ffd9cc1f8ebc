"""Computes a snapshot: its stored history, with the extracts that are new or changed put in their places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from terrace.build.context import Context
from terrace.build.fates import KEPT, SUPERSEDED, precedence, with_fates
from terrace.build.frames import Fields, fields_of, no_rows, read_files, schema_of
from terrace.build.job_code import function_of
from terrace.build.staged_rows import StagedRows, require_condition, staged_rows
from terrace.build.versions import (
    PIECE_TIMES,
    pieces_of_changes,
    pieces_of_extracts,
    pieces_of_history,
    spans_of,
    timestamp_sql,
    versions,
)
from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.plan.history import Timeline, as_timeline, timeline_of
from terrace.plan.logic import parameters_of
from terrace.project.jobs import VALID_FROM, VALID_TO, Job
from terrace.projection.apply import Projected, project_rows
from terrace.rulebook import BrokenRule, Rule
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.state import Extract, TableState
from terrace.warehouse.store import table_store

_VALIDITY = tuple(column_field(name, "timestamp") for name in (VALID_FROM, VALID_TO))
_CARRIED = ("_at", "_extract", "_fate", "_rank", "_is_faulty")


@dataclass(frozen=True, slots=True)
class History:
    """`read` has the extracts that were read from raw: as `staged` by the staging job, and as `seen` by this one."""

    rows: DataFrame
    fields: Fields
    timeline: Timeline
    taken: Mapping[datetime, Extract]
    read: Timeline
    staged: StagedRows
    seen: DataFrame


def history_of(context: Context, job: Job, rereads: bool) -> History:
    """With `rereads`, only the extracts that raw no longer holds come from the stored history."""
    declared, staging = job.declared, context.known.job(job.inputs[0])
    expired, is_full = (
        context.known.ledger(context.known.source_of(staging)).expired,
        staging.declared.replaces == "all",
    )
    folder, stored = _stored(context, job, bool(expired))
    timeline, earlier = timeline_of(context.known, job, stored.extracts), as_timeline(stored.extracts)
    past = [at for at, ids in timeline.items() if expired.intersection(ids)]
    rereads = rereads or not is_full
    read = {at: ids for at, ids in timeline.items() if at not in past and (rereads or earlier.get(at) != ids)}
    staged = _staged(context, staging, read, is_full)
    projected, fields = followed(context, job, staged.rows, [field["name"] for field in staged.fields], _CARRIED)
    if past:
        fields = _with_stored_columns(job, fields, stored, is_full)
    elif not rereads and fields != stored.fields:
        return history_of(context, job, rereads=True)
    columns, seen = [field["name"] for field in fields[: -len(_VALIDITY)]], projected.rows
    is_live = f"({declared.deleted}\n) is not true" if declared.deleted else "true"
    if is_full:
        spans = spans_of(list(timeline), list(earlier), read)
        parts = [no_rows(context.spark, (*fields, *(column_field(name, "timestamp") for name in PIECE_TIMES)))]
        if new := [span for span in spans if span[1] in read]:
            parts.append(pieces_of_extracts(seen.where(f"_fate = '{KEPT}'").where(is_live), new, declared))
        if old := [span for span in spans if span[1] not in read]:
            kept = read_files(context.spark, folder, stored.files, schema_of(fields))
            parts.append(pieces_of_history(kept, old, declared))
        pieces = reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), parts)
    else:
        # Where staging has a row for each entity, its superseded rows are the history. Elsewhere they are corrected.
        is_history = frozenset().union(*(projected.sources[c] for c in declared.entity)) == set(staging.declared.grain)
        usable = f"_fate = '{KEPT}'" + f" or (_fate = '{SUPERSEDED}' and not _is_faulty)" * is_history
        pieces = pieces_of_changes(seen.where(usable), declared).where(is_live)
    return History(versions(pieces, columns, declared.entity), fields, timeline, stored.extracts, read, staged, seen)


def followed(
    context: Context, job: Job, rows: DataFrame, columns: Sequence[str], carried: Sequence[str] = ()
) -> tuple[Projected, Fields]:
    """The job's own columns of the staging rows, and the fields of its table."""
    project, elsewhere = context.project, "Do it in the staging job, or in a modelling job that reads the snapshot."
    function, parameters = function_of(project.root, job, context), parameters_of(project, job, context.request.as_of)
    try:
        projected = project_rows(job, function, rows, columns, carried, TextStyle(), parameters)
    except BrokenRule as error:
        raise Rule.SNAPSHOT.broken(error.cause.replace("staging", "snapshot"), elsewhere, error.place) from None
    if projected.converts:
        raise Rule.SNAPSHOT.broken("a snapshot job converts nothing, as it records no failures.", elsewhere, job.place)
    own = projected.rows.schema.fields[: len(projected.columns)]
    fields = fields_of(job, StructType([*own, *schema_of(_VALIDITY)]))
    types = {field["name"]: field["type"] for field in fields}
    if (column := job.declared.changed_at) and types[column] not in ("date", "timestamp"):
        cause = f"`changed_at` names {column}, which is of type {types[column]}."
        raise ProjectError(cause, "Name a timestamp or a date.", job.place_of("changed_at"))
    if job.declared.deleted:
        require_condition(context, projected.rows, job.declared.deleted, "`deleted`", job.place_of("deleted"))
    return projected, fields


def _stored(context: Context, job: Job, has_expired: bool) -> tuple[Path, TableState]:
    """Another environment starts from production's history."""
    for project in (context.project, context.project.production):
        store = table_store(project, job)
        if state := store.load():
            return store.folder, state
        if has_expired and store.log.exists():
            cause = "something else has changed the snapshot, and raw no longer holds all that it was made from."
            remedy = "Undo that with Delta's RESTORE, or restore the whole folder from a backup."
            raise Rule.SNAPSHOT.broken(cause, remedy, str(store.folder))
    return store.folder, TableState()


def _staged(context: Context, staging: Job, read: Timeline, is_full: bool) -> StagedRows:
    """Each row has its extract's time and id, and the fate that staging gives it there."""
    staged = staged_rows(context, staging, [id for ids in read.values() for id in ids])
    listed = [f"({id}L, {timestamp_sql(at)}, {max(ids)}L)" for at, ids in read.items() for id in ids]
    listed.append(f"(0L, {timestamp_sql(None)}, 0L)")
    times = context.spark.sql(f"select * from values {', '.join(listed)} as times(_delivery, _at, _extract)")
    declared, rows = staging.declared, staged.rows.join(F.broadcast(times), "_delivery")
    within = declared.model_copy(update={"grain": (*declared.grain, "_extract")}) if is_full else declared
    is_tolerated = declared.tolerance and declared.tolerance.action == "keep_null"
    decided = with_fates(rows, within, "false").selectExpr(
        "*",
        f"struct({', '.join(map(quoted, precedence(declared)))}) as _rank",
        f"_is_unusable or {'false' if is_tolerated else '_failures is not null'} as _is_faulty",
    )
    return StagedRows(decided, staged.fields, staged.sources, staged.copies)


def _with_stored_columns(job: Job, fields: Fields, stored: TableState, is_full: bool) -> Fields:
    """History that only the table holds keeps every column that it had."""
    now = {field["name"]: field["type"] for field in fields}
    changes = [f"the type of {f['name']}" for f in stored.fields if now.get(f["name"], f["type"]) != f["type"]]
    changes += ["its grain"] * (stored.grain != job.declared.grain) + ["its kind of feed"] * (not is_full)
    if changes:
        cause = f"raw no longer holds all of this snapshot's history, so {changes[0]} cannot change."
        raise Rule.SNAPSHOT.broken(cause, "Undo that. Add a column, or a snapshot, under a new name.", job.place)
    return (*fields[: -len(_VALIDITY)], *(field for field in stored.fields if field["name"] not in now), *_VALIDITY)
