"""A job's gate: its layer's promises and its suite, judged on the whole table as it would be."""

from dataclasses import replace

from terrace.build.candidate import Candidate
from terrace.build.context import Context
from terrace.build.derived import read_table
from terrace.build.frames import schema_of
from terrace.build.measuring import measure, totals_of
from terrace.build.promises import locator_of, promises_of
from terrace.build.snapshot_gate import promises_of_history
from terrace.gates.comparisons import compare
from terrace.gates.judge import Evidence, Judged, judge
from terrace.gates.measures import combined, measures_of
from terrace.project.jobs import Job


def with_measures(context: Context, job: Job, candidate: Candidate) -> Candidate:
    """Measures the older files for checks that are newer than they are."""
    state = candidate.state
    measures = measures_of(context.project.suites.get(job.name, ()), schema_of(state.fields))
    lacking = [candidate.path_of(f) for f in state.files if any(m.key not in f.measures for m in measures)]
    groups = measure(context.spark, lacking, candidate.stored, None, measures)
    files = tuple(
        file.model_copy(update={"measures": totals_of(groups[path], measures)}) if path in groups else file
        for file, path in zip(state.files, map(candidate.path_of, state.files), strict=True)
    )
    return replace(candidate, state=state.model_copy(update={"files": files}))


def judge_candidate(context: Context, job: Job, candidate: Candidate) -> list[Judged]:
    state, checks = candidate.state, context.project.suites.get(job.name, ())
    schema, promises = schema_of(state.fields), list(promises_of(context, job, candidate))
    evidence = Evidence(
        schema=schema,
        row_count=state.rows,
        totals={m.key: combined(m, (f.measures[m.key] for f in state.files)) for m in measures_of(checks, schema)},
        rows=lambda: candidate.read(context.spark, state.files),
        locator=locator_of(job, state.marks),
        date=state.date_column,
        unique_by=job.declared.grain if promises[0].verdict.passed else (),
    )
    if job.is_snapshot:
        promises += promises_of_history(context, job, candidate)
    compared = [
        compare(check, evidence, read_table(context, check.other_table)) for check in checks if check.other_table
    ]
    own = judge([check for check in checks if not check.other_table], evidence)
    return [*promises, *candidate.findings, *own, *compared]
