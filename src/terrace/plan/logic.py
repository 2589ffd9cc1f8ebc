"""Fingerprints of everything but input rows that a table's content or verdict depends on."""

from datetime import date

from terrace.fingerprint import fingerprint
from terrace.plan.intake import counted_in
from terrace.plan.known import Known
from terrace.plan.request import today
from terrace.project.graph import Project
from terrace.project.jobs import AS_OF, DisclosureRules, Job, Labels, SnapshotRules, StagingRules
from terrace.project.sources import Source
from terrace.warehouse.mask_key import mask_key


def parameters_of(project: Project, job: Job, as_of: date) -> dict[str, object]:
    # A past date must not undo an opt-out.
    values = {**project.config.settings, AS_OF: max(as_of, today()) if project.bears_opt_outs(job.name) else as_of}
    return {name: values[name] for name in job.code.parameters}


def logic_of(known: Known, job: Job, as_of: date) -> dict[str, str]:
    """Each part is named as a reason reads: "<name> changed"."""
    own = parameters_of(known.project, job, as_of)
    parts: dict[str, object] = {AS_OF: repr(own[AS_OF])} if AS_OF in own else {}
    if job.is_snapshot:
        parts["its staging job"] = logic_of(known, known.job(job.inputs[0]), as_of)
    elif job.companion == "fates":
        staging, state = known.job(job.inputs[0]), known.built(job.inputs[0])
        ledger = known.ledger(known.source_of(staging))
        parts["its staging table"] = state.logic, sorted(state.staged.applied), sorted(counted_in(ledger, state))
    elif not job.reads_raw:
        parts |= {f"the layout of {name}": known.content(name).shape for name in job.inputs}
    elif erasure := known.ledger(known.source_of(job)).last_erasure:
        parts["the set of erased people"] = erasure
    for name in job.policy.screened if job.policy else ():
        parts[f"the person key of {name}"] = known.built(name).marks.key
    return own_logic_of(known.project, job) | {name: fingerprint(value) for name, value in parts.items()}


def own_logic_of(project: Project, job: Job) -> dict[str, str]:
    """The parts that the project's files decide."""
    declared, settings = job.declared, project.config.settings
    parts: dict[str, object] = {"its code": job.code.fingerprint, "its date column": declared.date}
    parts |= {f"the setting {name}": repr(settings[name]) for name in job.code.parameters if name != AS_OF}
    if job.is_snapshot:
        parts["its declaration"] = declared.model_dump(include={"grain", *SnapshotRules.model_fields})
    if isinstance(source := project.nodes[job.inputs[0]], Source):
        parts["its declaration"] = declared.model_dump(include={"grain", *StagingRules.model_fields})
        expected = [feed.expects for feed in source.feeds if feed.expects]
        parts["its source's declaration"] = (source.style.model_dump(), source.declared.optional, expected)
        if source.declared.aliases or source.personal_columns:
            parts["its source's names"] = source.declared.aliases, sorted(source.personal_columns)
        if "hash" in declared.mask.values():
            parts["the masking key"] = mask_key(project)
    if job.policy and (job.allow_list or job.policy.disclosure):
        rules = declared.model_dump(include=set(DisclosureRules.model_fields))
        parts["its policy"] = job.allow_list, job.policy.screened, job.policy.disclosure, rules
    return {name: fingerprint(value) for name, value in parts.items()}


def labels_of(known: Known, job: Job) -> str:
    """All that the table's marks and properties follow from, apart from its logic."""
    own = job.declared.model_dump(include={*Labels.model_fields, "version"})
    if job.reads_raw:
        given: object = known.source_of(job).declared.model_dump(include={"codebook", "person", "personal", "carries"})
    else:
        given = [known.built(name).marks for name in job.inputs]
    return fingerprint(own, given, job.schema and job.schema.columns, job.policy and job.policy.basis.personal)


def suite_of(project: Project, job: Job) -> str:
    checks = project.suites.get(job.name, ())
    return fingerprint(job.declared.grain, [(check.key, check.severity) for check in checks])
