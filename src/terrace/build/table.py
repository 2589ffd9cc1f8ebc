"""Builds one job's table: compute, validate, and only then commit."""

from dataclasses import dataclass, replace
from pathlib import Path

from terrace.build.candidate import Candidate
from terrace.build.context import Context
from terrace.build.derived import derive
from terrace.build.frames import schema_of, write_files
from terrace.build.labelling import labelled
from terrace.build.lineage import breaking_changes
from terrace.build.measuring import data_file, measure
from terrace.build.outline import Outline
from terrace.build.snapshot import history_of
from terrace.build.staged_rows import stored_schema
from terrace.build.staging import stage
from terrace.dates import ALL_DATES, NO_DATES, Dates
from terrace.gates.measures import measures_of
from terrace.gates.verdicts import Verdict
from terrace.plan.intake import account
from terrace.plan.work import Work
from terrace.project.jobs import Job
from terrace.warehouse.commits import table_commit, table_metadata
from terrace.warehouse.state import Refusal, TableState, changed_dates
from terrace.warehouse.store import table_store


@dataclass(frozen=True, slots=True)
class Built:
    """`state` is the table's state afterwards, which after a refusal is what it was before."""

    state: TableState
    verdicts: tuple[Verdict, ...]
    dates: Dates
    notes: tuple[str, ...] = ()


def build_table(context: Context, job: Job, work: Work) -> Built:
    store, before = table_store(context.project, job), work.state
    with store.drafts() as drafts:
        schema = stored_schema(before.fields) if work.intake else schema_of(before.fields)
        candidate, dates = Candidate(before, store.folder, schema), NO_DATES
        if work.computes and work.intake:
            candidate = stage(context, job, work, drafts)
            dates = changed_dates(before.content.days, candidate.state.content.days)
        elif work.computes:
            candidate, dates = (_snapshot if job.is_snapshot else derive)(context, job, work, drafts)
            if before.version >= 0 and candidate.state.content == before.content:
                same = candidate.state.model_copy(update={"files": before.files})
                candidate = replace(candidate, state=same, drafts={}, unproven=None)
        facts = {"logic": work.logic, "suite": work.suite, "compared": work.compared, "grain": job.declared.grain}
        state = labelled(context, job, work, candidate.state.model_copy(update=facts))
        if work.intake:
            source = context.known.source_of(job)
            state = state.with_accounts(account(job, source, context.known.ledger(source), state))
        unproven = candidate.unproven if work.suite == before.suite else None
        candidate = replace(candidate, state=state, unproven=unproven)
        is_new = before.version < 0 or (state.files, state.fields) != (before.files, before.fields)
        is_new |= state.side_files != before.side_files
        if is_new or work.has_new_logic or work.has_new_checks or candidate.findings:
            state = _validate(context, job, candidate)
        context.stop_if_cancelled()
        if any(verdict.refuses for verdict in state.verdicts):
            store.set_refusal(Refusal(situation=context.planner.situation(job, work), verdicts=state.verdicts))
            return Built(before, state.verdicts, dates)
        notes = tuple(breaking_changes(Outline(context), job, before.fields, state.fields))
        if is_new or table_metadata(state) != table_metadata(before):
            old = {file.path for file in before.files} if before.version >= 0 else store.log.live_files()
            state = store.commit(state, table_commit(before, state, old, context.request.run_id), candidate.drafts)
        else:
            store.save(state)
        store.set_refusal(None)
    context.known.forget(job.name)
    return Built(state, state.verdicts, dates, notes)


def _snapshot(context: Context, job: Job, work: Work, drafts: Path) -> tuple[Candidate, Dates]:
    history = history_of(context, job, rereads=bool(work.dates))
    schema, paths = schema_of(history.fields), list(write_files(history.rows, drafts, None))
    measures = measures_of(context.project.suites.get(job.name, ()), schema)
    written = measure(context.spark, paths, schema, None, measures)
    context.require_sound_suites()
    from terrace.build.snapshot_gate import judge_extracts

    extracts, findings = judge_extracts(context, job, history)
    files = tuple(data_file(path.name, groups, measures) for path, groups in written.items())
    state = work.state.model_copy(update={"fields": history.fields, "files": files, "extracts": extracts})
    folder = table_store(context.project, job).folder
    return Candidate(state, folder, schema, {path.name: path for path in written}, findings=findings), ALL_DATES


def _validate(context: Context, job: Job, candidate: Candidate) -> TableState:
    context.require_sound_suites()
    # Great Expectations is imported in the background while Spark computes, and is first needed here.
    from terrace.build.gate import judge_candidate, with_measures
    from terrace.build.verdicts import publish, with_waivers

    candidate = with_measures(context, job, candidate)
    judged = with_waivers(judge_candidate(context, job, candidate), table_store(context.project, job).waivers)
    publish(context, job.name, judged)
    return candidate.state.model_copy(update={"verdicts": tuple(each.verdict for each in judged)})
