"""Fingerprints of everything but input rows that a table's content or verdict depends on."""

from datetime import date

from terrace.fingerprint import fingerprint
from terrace.plan.known import Known
from terrace.project.graph import Project
from terrace.project.jobs import AS_OF, Job, SnapshotRules, StagingRules
from terrace.project.layers import Layer
from terrace.project.sources import Source
from terrace.warehouse.mask_key import mask_key


def parameters_of(project: Project, job: Job, as_of: date) -> dict[str, object]:
    values = {**project.config.settings, AS_OF: as_of}
    return {name: values[name] for name in job.code.parameters}


def logic_of(known: Known, job: Job, as_of: date) -> dict[str, str]:
    """Each part is named as a reason reads: "<name> changed"."""
    parts: dict[str, object] = {AS_OF: repr(as_of)} if AS_OF in job.code.parameters else {}
    if job.is_snapshot:
        parts["its staging job"] = logic_of(known, known.job(job.inputs[0]), as_of)
    elif job.layer is not Layer.STAGING:
        parts |= {f"the layout of {name}": known.content(name).shape for name in job.inputs}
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
        if "hash" in declared.mask.values():
            parts["the masking key"] = mask_key(project)
    return {name: fingerprint(value) for name, value in parts.items()}


def suite_of(project: Project, job: Job) -> str:
    checks = project.suites.get(job.name, ())
    return fingerprint(job.declared.grain, [(check.key, check.severity) for check in checks])
