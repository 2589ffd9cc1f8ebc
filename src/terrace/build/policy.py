"""What a table must meet before its rows may leave the project: as a product, an extract or a block."""

from collections.abc import Mapping

from terrace.build.frames import Fields, type_names
from terrace.build.lineage import column_changes
from terrace.project.bases import POLICY_FILE
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.rulebook import Rule
from terrace.warehouse.state import Contract, Marks


def require_policy(job: Job, marks: Marks, inputs: Mapping[str, Marks]) -> None:
    """A basis that the policy does not list, and an extract of a table with no basis, allow the least."""
    if not (job.basis or job.declared.extracts):
        return
    policy = job.policy
    what = f"the basis {job.basis}" if job.basis else "an extract outside the published layer"
    elsewhere = f"Declare {job.basis} in {POLICY_FILE}." if job.basis else "Deliver it from a published job."
    if marks.carries and policy is None:
        cause = f"{job.name} is built from {' and '.join(marks.carries)}, and no policy says what {what} requires."
        raise Rule.OPT_OUT.broken(cause, elsewhere, job.place)
    if marks.personal and not (policy and policy.basis.personal == "allowed"):
        cause = f"{what} forbids personal columns, and these are, or are made from, one: {', '.join(marks.personal)}."
        remedy = "Leave them out, or count them. A reporting job can list a banded value under `anonymous`."
        raise Rule.PERSONAL.broken(cause, remedy, job.place)
    if policy and (opt_out := policy.basis.opt_out):
        for name in job.code.tables:
            if opt_out.data in inputs[name].carries and name not in policy.screened:
                cause = f"{name} still holds {opt_out.data} from when it was last built."
                raise Rule.OPT_OUT.broken(cause, f"Rebuild it first: `terrace run +{job.name}`.", job.place)


def require_codebook(job: Job, fields: Fields, marks: Marks) -> None:
    types = type_names(fields) if job.block_id else {}
    if blank := [name for name in types if not marks.of(name).description]:
        cause = f"a block's codebook describes every column, and nothing describes {', '.join(blank)}."
        raise Rule.CODEBOOK.broken(cause, "Describe them under `columns`.", job.place)
    for name in (name for name, kind in types.items() if "<" in kind or kind == "binary"):
        cause = f"a block holds plain values, and {name} is of type {types[name]}."
        raise Rule.CODEBOOK.broken(cause, "Turn it into columns or text.", job.place)


def require_contract(project: Project, job: Job, before: Contract | None, fields: Fields) -> None:
    if before is None or job.declared.version > before.version:
        return
    changes = [f"{name} {change}" for name, change in column_changes(before.fields, fields).items()]
    if set(before.grain) != set(job.declared.grain):
        changes.append(f"the grain changes from {', '.join(before.grain)} to {', '.join(job.declared.grain)}")
    if changes:
        cause = f"this breaks the contract of {project.production.qualified_name(job)}: {'; '.join(changes)}."
        remedy = f"Undo it or, once it is agreed with {job.declared.consumer}, set `version: {before.version + 1}`."
        raise Rule.CONTRACT.broken(cause, remedy, job.place)
