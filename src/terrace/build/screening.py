"""Keeps only the allowed people in a product's inputs, before its job sees them."""

from collections.abc import Callable, Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace.errors import ProjectError
from terrace.names import quoted
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.rulebook import Rule

type Keys = Callable[[str], str | None]
"""The person key of a table, if it has one."""


def screened(project: Project, job: Job, inputs: Mapping[str, DataFrame], keys: Keys) -> dict[str, DataFrame]:
    own = {name: inputs[name] for name in job.code.tables}
    if not (job.policy and job.allow_list):
        return own
    allow_list = project.nodes.get(job.allow_list)
    if not isinstance(allow_list, Job):
        raise no_allow_list(job)
    allowed = inputs[allow_list.name].selectExpr(f"cast({quoted(allow_list.declared.grain[0])} as string) as _allowed")
    for name in job.policy.screened:
        if (key := keys(name)) is None:
            cause = (
                f"{name} carries data that people can opt out of, but has no person key: "
                "no column says which one person each row is made from."
            )
            remedy = "Read a table with one person in each row, and aggregate in this job."
            raise Rule.OPT_OUT.broken(cause, remedy, f"{job.file}:{job.code.tables[name]}")
        own[name] = own[name].join(allowed, F.expr(f"cast({quoted(key)} as string) = _allowed"), "semi")
    return own


def no_allow_list(job: Job) -> ProjectError:
    assert job.policy
    cause = f"{job.name} needs the allow-list {job.allow_list}, and no job builds that."
    return Rule.OPT_OUT.broken(cause, "Write its job, or correct the name.", job.policy.place)
