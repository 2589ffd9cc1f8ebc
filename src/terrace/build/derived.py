"""Computes a modelling, reporting or published table: its stale dates only, where that is provably the same."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pyspark.sql import DataFrame

from terrace.build.candidate import Candidate
from terrace.build.context import Context
from terrace.build.disclosure import controlled
from terrace.build.frames import fields_of, read_files, schema_of, sized, write_files
from terrace.build.job_code import call, function_of
from terrace.build.measuring import data_file, measure
from terrace.build.narrowing import find_links
from terrace.build.probe import Compute
from terrace.build.screening import Keys, screened
from terrace.build.tally import tally
from terrace.dates import ALL_DATES, NO_DATES, Dates
from terrace.gates.measures import measures_of
from terrace.names import quoted
from terrace.plan.logic import parameters_of
from terrace.plan.reach import image
from terrace.plan.work import Work
from terrace.project.jobs import Job
from terrace.warehouse.key_ranges import overlapping, ranged_columns, ranges_of
from terrace.warehouse.layout import table_folder
from terrace.warehouse.state import DataFile, Links


def derive(context: Context, job: Job, work: Work, drafts: Path) -> tuple[Candidate, Dates]:
    """Returns the candidate, and the dates that were computed."""
    spark, project, before, date = context.spark, context.project, work.state, job.declared.date
    compute = compute_of(context, job)
    inputs = {name: context.known.built(name) for name in job.inputs}
    links = {} if work.has_new_logic else before.links
    if work.has_new_logic and date and any(state.date_column for state in inputs.values()):
        links = find_links(spark, compute, date, inputs, drafts)
        work = context.planner.plan(job, links)
    dates, left = work.dates, work.left
    rows = compute(_inputs(context, job, links, dates))
    fields = fields_of(job, rows.schema)
    if dates != ALL_DATES and before.version >= 0 and (fields, date) != (before.fields, before.date_column):
        dates, left = ALL_DATES, NO_DATES
        rows = compute(_inputs(context, job, links, dates))
    folder, schema = table_folder(project, job), schema_of(fields)
    measures = measures_of(project.suites.get(job.name, ()), schema)
    staying = []
    if date and dates != ALL_DATES:
        staying = [file for file in before.files if not file.is_small and not file.dates & dates]
        rows = rows.where(dates.predicate(quoted(date)))
        if rewritten := [file for file in before.files if file not in staying and file.dates - dates]:
            rest = read_files(spark, folder, rewritten, schema).where((~dates).predicate(quoted(date)))
            rows = sized(rows.union(rest), _input_rows(context, job, links, dates) + sum(f.rows for f in rewritten))
    written = measure(spark, list(write_files(rows, drafts, date)), schema, date, measures)
    new = [data_file(path.name, groups, measures) for path, groups in written.items()]
    state = before.model_copy(
        update={
            "fields": fields,
            "date_column": date,
            "files": (*staying, *new),
            "seen": work.seen,
            "links": links,
            "stale": left,
        }
    )
    unproven = list(new)
    if staying and date not in job.declared.grain:
        unproven += overlapping(folder, staying, ranges_of(written, ranged_columns(fields, job.declared.grain)))
    return Candidate(state, folder, schema, {path.name: path for path in written}, unproven), dates


def compute_of(context: Context, job: Job, keys: Keys | None = None) -> Compute:
    """The job, inside its policy. By default its inputs have the person keys that they were built with."""
    project = context.project
    if job.companion == "fates":
        return lambda _: tally(context, job)
    function, parameters = function_of(project.root, job, context), parameters_of(project, job, context.request.as_of)

    def compute(inputs: Mapping[str, DataFrame]) -> DataFrame:
        allowed = screened(project, job, inputs, keys or (lambda name: context.known.built(name).marks.key))
        rows = call(context.spark, job, function, allowed, parameters)
        return controlled(job, job.policy.disclosure, rows) if job.policy and job.policy.disclosure else rows

    return compute


def read_table(context: Context, name: str, files: Sequence[DataFile] | None = None) -> DataFrame:
    state, folder = context.known.built(name), context.known.store(name).folder
    return read_files(context.spark, folder, state.files if files is None else files, schema_of(state.fields))


def _inputs(context: Context, job: Job, links: Links, dates: Dates) -> Mapping[str, DataFrame]:
    return {name: read_table(context, name, _needed(context, name, links, dates)) for name in job.inputs}


def _input_rows(context: Context, job: Job, links: Links, dates: Dates) -> int:
    return sum(file.rows for name in job.inputs for file in _needed(context, name, links, dates))


def _needed(context: Context, name: str, links: Links, dates: Dates) -> list[DataFile]:
    return [file for file in context.known.built(name).files if image(file.dates, links, name) & dates]
