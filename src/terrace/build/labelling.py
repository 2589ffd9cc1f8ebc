"""Gives a candidate its marks, properties and contract, and holds it to its policy."""

from dataclasses import replace

from terrace.build.context import Context
from terrace.build.frames import Fields
from terrace.build.marks import marks_of, source_marks
from terrace.build.policy import require_codebook, require_contract, require_policy
from terrace.build.probe import has_read_rows
from terrace.build.raw_rows import raw_columns
from terrace.build.shape import Shape, shape_of
from terrace.plan.freshness import delivered_to
from terrace.plan.opt_outs import has_lost_someone, screen_of
from terrace.plan.work import Work
from terrace.project.jobs import Job
from terrace.rulebook import BrokenRule, Rule
from terrace.warehouse.state import Contract, Marks, TableState
from terrace.warehouse.store import table_store
from terrace.warehouse.withdrawal import withdraw_table


def labelled(context: Context, job: Job, work: Work, state: TableState) -> TableState:
    project, known, declared, before = context.project, context.known, job.declared, work.state
    project.require_exposed_columns(job.name, state.columns)
    if project.is_production:
        require_contract(project, job, before.contract, state.fields)
    inputs, marks = _input_marks(context, job), before.marks
    if work.has_new_logic or work.labels != before.labels or before.stale:
        marks = marks_of(job, _shape(context, job, state.fields, any(m != Marks() for m in inputs.values())), inputs)
    if state.stale:
        marks = _with_old_rows(marks, before.marks, state.columns)
    try:
        require_policy(job, marks, inputs)
    except BrokenRule as error:
        if job.basis and before.version >= 0 and not work.has_new_logic:
            # The rows that it already has are then the ones that are forbidden.
            withdraw_table(table_store(project, job), project.extracts_path, error.cause, context.request.run_id)
        raise
    require_codebook(job, state.fields, marks)
    if job.is_snapshot:
        _require_erasable(context, job, marks)
    said = {"owner": declared.owner, "consumer": declared.consumer, "tags": ", ".join(declared.tags)}
    said |= {"grain": ", ".join(declared.grain), "version": job.basis and str(declared.version)}
    screen = None
    if allowed := job.allow_list:
        is_clean = before.screen and before.screen.is_purged and not has_lost_someone(known, before.screen, allowed)
        screen = screen_of(known, allowed).model_copy(update={"is_purged": bool(is_clean) or before.version < 0})
    return state.model_copy(
        update={
            "labels": work.labels,
            "marks": marks,
            "description": job.description,
            "properties": {f"terrace.{name}": text for name, text in said.items() if text},
            "delivered": delivered_to(known, job, state, {}),
            "screen": screen,
            "contract": Contract(version=declared.version, grain=declared.grain, fields=state.fields)
            if job.basis
            else None,
            "withdrawn": None,
        }
    )


def _input_marks(context: Context, job: Job) -> dict[str, Marks]:
    known = context.known
    if not job.reads_raw:
        return {name: known.built(name).marks for name in job.inputs}
    source = known.source_of(job)
    return {source.name: source_marks(source, raw_columns(source, known.ledger(source)))}


def _shape(context: Context, job: Job, fields: Fields, is_followed: bool) -> Shape:
    if not is_followed:
        return Shape(fields)
    known = context.known
    inputs = {} if job.reads_raw else {name: known.built(name).fields for name in job.inputs}
    try:
        shape = shape_of(context, job, inputs, lambda name: known.built(name).marks.key)
    except Exception as error:
        if has_read_rows(error):
            return Shape(fields)
        raise
    return replace(shape, fields=fields)


def _with_old_rows(marks: Marks, earlier: Marks, columns: list[str]) -> Marks:
    """The dates that a range leaves were built by earlier code, so what held of those still does."""
    personal = {n: marks.of(n).model_copy(update={"is_personal": True}) for n in earlier.personal if n in columns}
    return Marks(
        columns=marks.columns | personal,
        carries=tuple(sorted({*marks.carries, *earlier.carries})),
        key=marks.key if marks.key == earlier.key or not earlier.carries else None,
        link=marks.link if marks.link == earlier.link or not earlier.carries else None,
    )


def _require_erasable(context: Context, job: Job, marks: Marks) -> None:
    source = context.known.source_of(context.known.job(job.inputs[0]))
    if source.declared.person and source.declared.retention and not any(m.identifies for m in marks.columns.values()):
        cause = f"its history outlives {source.name}, and it has no column by which a person could be erased from it."
        raise Rule.SNAPSHOT.broken(cause, f"Keep the column that holds {source.person_column}.", job.place)
