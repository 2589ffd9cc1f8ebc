"""What a snapshot is checked for: each new extract as staging would check it, and then the whole history."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, time
from itertools import pairwise

from pyspark.sql import functions as F

from terrace.build.candidate import Candidate
from terrace.build.context import Context
from terrace.build.fates import KEPT, SUPERSEDED
from terrace.build.frames import schema_of
from terrace.build.missing_columns import missing_columns
from terrace.build.promises import EXAMPLES, at_most
from terrace.build.snapshot import History
from terrace.build.verdicts import judge_parts
from terrace.gates.judge import Judged
from terrace.names import counted, quoted
from terrace.project.jobs import VALID_FROM, VALID_TO, Job
from terrace.warehouse.state import Extract

_REMEDY = "Have it sent again, or withdraw it."


def judge_extracts(context: Context, job: Job, history: History) -> tuple[dict[datetime, Extract], list[Judged]]:
    """Staging's own gate sees only the latest of several extracts that arrive together."""
    staging = context.known.job(job.inputs[0])
    if staging.declared.replaces != "all":
        return {at: Extract(deliveries=ids) for at, ids in history.timeline.items()}, []
    is_kept, entity = f"_fate = '{KEPT}'", f"struct({', '.join(map(quoted, job.declared.entity))})"
    sums = [f"count_if({is_kept})", f"count(distinct if({is_kept}, {entity}, null))"]
    sums += (f"count_if(_is_faulty and _fate != '{SUPERSEDED}')", f"count_if(_fate != '{SUPERSEDED}')")
    counts = {row[0]: row[1:] for row in history.seen.groupBy("_extract").agg(*map(F.expr, sums)).collect()}
    extracts, problems = dict(history.taken), list(_lost_columns(context, staging, history))
    for at, ids in history.read.items():
        rows, keys, faulty, judged = counts.get(max(ids), (0, 0, 0, 0))
        extracts[at] = Extract(deliveries=ids, rows=rows)
        if faulty > (allowed := staging.declared.tolerated(judged)):
            problems.append(f"{_named(at)} has {counted(faulty, 'faulty row')}, and {staging.name} tolerates {allowed}")
        elif not rows:
            problems.append(f"{_named(at)} has no rows")
        elif keys < rows:
            problems.append(f"{_named(at)} has {rows:,} rows for {counted(keys, 'key')}")
    whole = at_most("whole extracts", job.place, 0, len(problems), f"{_listed(problems)}. {_REMEDY}")
    extracts = {at: extracts[at] for at in history.timeline}
    return extracts, [whole, *_refused_by_suite(context, staging, history, extracts)]


def promises_of_history(context: Context, job: Job, candidate: Candidate) -> Iterator[Judged]:
    state = candidate.state
    window = f"over (partition by {', '.join(map(quoted, job.declared.entity))} order by {VALID_FROM})"
    rows = candidate.read(context.spark, state.files).selectExpr(
        VALID_FROM, VALID_TO, f"lead({VALID_FROM}) {window} as _next"
    )
    sums = (
        "count(*)",
        f"count_if({VALID_TO} is null and _next is not null)",
        f"count_if({VALID_TO} > _next or {VALID_TO} <= {VALID_FROM})",
    )
    is_full = context.known.job(job.inputs[0]).declared.replaces == "all"
    ended = F.expr(f"if({is_full} and not {VALID_TO} <=> _next, unix_micros({VALID_TO}), null)")
    found = rows.groupBy(ended).agg(*map(F.expr, sums)).collect()
    reopened, overlapping = (sum(row[index] for row in found) for index in (2, 3))
    yield at_most("one open version", job.place, 0, reopened, f"{reopened:,} open versions have a successor.")
    yield at_most("no overlaps", job.place, 0, overlapping, f"{overlapping:,} versions overlap the next.")
    if is_full:
        deleted = {datetime.fromtimestamp(row[0] / 1e6, UTC): row[1] for row in found if row[0] is not None}
        yield _no_partial_extract(job, state.extracts, deleted)


def _no_partial_extract(job: Job, extracts: dict[datetime, Extract], deleted: dict[datetime, int]) -> Judged:
    """An operator can waive this one, since most of a table can really be deleted."""
    doubted = {
        f"{at}:{deleted[at]}": f"{_named(at)} lacks {deleted[at]:,} of the {counted(before.rows, 'key')} before it"
        for (_, before), (at, _) in pairwise(extracts.items())
        if deleted.get(at, 0) > job.declared.max_deleted_share * before.rows
    }
    remedy = f"If it is cut short, have it sent again or withdraw it. If not, `terrace waive {job.name}`."
    judged = at_most("partial_extract", job.place, 0, len(doubted), f"{_listed(list(doubted.values()))}. {remedy}")
    waivable = {"key": "partial_extract", "label": "partial_extract", "promise": None, "evidence": tuple(doubted)}
    return replace(judged, verdict=judged.verdict.model_copy(update=waivable))


def _lost_columns(context: Context, staging: Job, history: History) -> Iterator[str]:
    """A column may be missing from the extracts before its first, but not from a later one."""
    source = context.known.source_of(staging)
    missing, arrived = missing_columns(source, context.known.ledger(source), history.staged.reads), set[str]()
    for at, ids in history.timeline.items():
        lacking = {column for id in ids for column in missing.get(id, ())}
        if at in history.read:
            if lost := sorted(lacking & arrived):
                yield f"{_named(at)} has no column {', '.join(lost)}"
        elif context.known.ledger(source).expired.intersection(ids):
            continue
        arrived |= history.staged.reads - lacking


def _refused_by_suite(
    context: Context, staging: Job, history: History, extracts: dict[datetime, Extract]
) -> Iterator[Judged]:
    staged = context.known.built(staging.name).staged.applied
    checks = [check for check in context.project.suites.get(staging.name, ()) if check.severity == "critical"]
    unjudged = {
        max(ids): at
        for at, ids in history.read.items()
        if not staged.issuperset(ids) and (at not in history.taken or history.taken[at].deliveries != ids)
    }
    if checks and unjudged:
        rows, schema = history.staged.rows.where(f"_fate = '{KEPT}'"), schema_of(history.staged.fields)
        counts = {id: extracts[at].rows for id, at in unjudged.items()}
        for id, judged in judge_parts(checks, schema, rows, "_extract", counts).items():
            for each in (each for each in judged if not each.verdict.passed):
                message = f"{_named(unjudged[id])} fails the suite of {staging.name}: {each.verdict.message}. {_REMEDY}"
                yield replace(each, verdict=each.verdict.model_copy(update={"message": message}))


def _named(at: datetime) -> str:
    return f"the extract of {at:%Y-%m-%d}" + (f" {at:%H:%M:%S}" if at.time() != time() else "")


def _listed(problems: list[str]) -> str:
    return "; ".join(problems[:EXAMPLES]) + f"; and {len(problems) - EXAMPLES:,} more" * (len(problems) > EXAMPLES)
