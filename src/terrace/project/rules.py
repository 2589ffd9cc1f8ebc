"""The layers' rules that follow from a job's folder, declaration and inputs."""

from collections.abc import Collection, Iterator, Mapping

from terrace.errors import ProjectError, suggest
from terrace.project.config import CONFIG_FILE
from terrace.project.graph import Node
from terrace.project.jobs import Companions, Job, ProductRules, SnapshotRules, StagingRules
from terrace.project.layers import Layer
from terrace.rulebook import Rule

_REQUIRED = {Layer.REPORTING: (Rule.DESCRIPTION,), Layer.PUBLISHED: (Rule.OWNER, Rule.CONSUMER)}
_OWN_KEYS = {
    Layer.STAGING: StagingRules.model_fields | Companions.model_fields,
    Layer.SNAPSHOTS: SnapshotRules.model_fields,
    Layer.PUBLISHED: ProductRules.model_fields,
}


def mistakes_in(job: Job, nodes: Mapping[str, Node], settings: Collection[str]) -> Iterator[ProjectError]:
    if job.companion:
        return
    for name, line in job.code.parameters.items():
        if name not in settings:
            remedy = suggest(name, settings, f"Add it under `settings` in {CONFIG_FILE}.")
            yield ProjectError(f"there is no setting named {name}.", remedy, f"{job.file}:{line}")
    yield from _in_inputs(job, nodes, settings)
    if job.layer.prefixes and not job.name.startswith(job.layer.prefixes):
        cause = f"the name of a {job.layer} table starts with {' or '.join(job.layer.prefixes)}."
        yield Rule.NAMES.broken(cause, "Rename the job, or move it to its layer.", job.file)
    for rule in (Rule.GRAIN, *_REQUIRED.get(job.layer, ())):
        if not getattr(job.declared, rule.label):
            yield rule.broken(f"a {job.layer} job must state its {rule.label}.", f"Add `{rule.label}`.", job.place)
    for layer, keys in _OWN_KEYS.items():
        for key in sorted(job.declared.model_fields_set & keys.keys()) if job.layer is not layer else ():
            remedy = f"Move it to a {layer} job, or do it in the query."
            yield ProjectError(f"`{key}` applies to {layer} jobs only.", remedy, job.place_of(key))
    if job.basis and job.declared.anonymous:
        cause = "a product cannot itself declare that a column is no longer personal."
        yield Rule.PERSONAL.broken(cause, "Make the column in a reporting job.", job.place_of("anonymous"))
    if job.layer is Layer.SNAPSHOTS:
        yield from _in_snapshot(job, nodes)


def _in_inputs(job: Job, nodes: Mapping[str, Node], settings: Collection[str]) -> Iterator[ProjectError]:
    for name, line in job.code.tables.items():
        place = f"{job.file}:{line}"
        if name not in nodes:
            remedy = suggest(name, {*nodes, *settings} - {job.name}, "`terrace ls` lists the tables.")
            yield ProjectError(f"there is no table named {name}.", remedy, place)
        elif (layer := nodes[name].layer) not in job.layer.may_read:
            readers = (node for node in nodes.values() if name in node.inputs and node is not job)
            instead = [node.name for node in readers if node.layer in job.layer.may_read]
            remedy = f"Read {instead[0]} instead." if instead else f"Read from {' or '.join(job.layer.may_read)}."
            yield Rule.MAY_READ.broken(f"a {job.layer} job cannot read the {layer} table {name}.", remedy, place)
    if not job.inputs:
        remedy = "Deliver its data as a source, and read it through staging."
        yield Rule.NO_ROOTS.broken(f"{job.name} reads no table.", remedy, job.place)
    if job.layer.is_projection and len(job.inputs) > 1:
        cause = f"a {job.layer} job reads exactly one {job.layer.may_read[0]} table."
        yield Rule.MAY_READ.broken(cause, "Join in a modelling job.", job.place)


def _in_snapshot(job: Job, nodes: Mapping[str, Node]) -> Iterator[ProjectError]:
    if job.declared.date:
        cause = "a snapshot's rows span dates, so it has no `date`."
        yield Rule.SNAPSHOT.broken(cause, "Remove it. `changed_at` names a time.", job.place_of("date"))
    for staging in (nodes.get(name) for name in job.inputs):
        if not isinstance(staging, Job):
            continue
        is_keyed_apart = staging.declared.duplicate_rule.by != staging.declared.grain
        if staging.companion or is_keyed_apart or staging.declared.replaces not in (None, "all"):
            cause = f"{staging.name} replaces parts of itself, so a missing row has no one meaning."
            remedy = "Follow a table of full extracts (`replaces: all`) or of changes (`duplicates`)."
            yield Rule.SNAPSHOT.broken(cause, remedy, job.place)
