"""Gives each job the schema and the policy that it is held to."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from terrace.errors import Mistakes, suggest
from terrace.project.bases import DEFAULT_RULE, POLICY_FILE, Policy
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.schemas import SCHEMAS_FILE, read_schemas
from terrace.project.sources import Source
from terrace.rulebook import BrokenRule, Rule


def governed(project: Project, mistakes: Mistakes) -> dict[str, Node]:
    nodes, schemas = dict(project.nodes), read_schemas(project.root)
    mistakes += (mistake for source in project.sources for mistake in _in_person(source, nodes))
    mistakes += (mistake for policy in project.bases.values() for mistake in _in_opt_out(project, policy))
    for job in project.jobs:
        with mistakes.noted():
            name, freshness = job.declared.conforms_to, job.declared.freshness
            if freshness and freshness.source:
                sources = project.upstream([job.name]) & {source.name for source in project.sources}
                if freshness.source not in sources:
                    cause = f"{job.name} is not built from {freshness.source}."
                    raise Rule.REFERENCES.broken(cause, f"Name {' or '.join(sorted(sources))}.", job.place)
            if name and name not in schemas:
                remedy = suggest(name, schemas, f"Declare it in {SCHEMAS_FILE}.")
                raise Rule.REFERENCES.broken(f"there is no schema named {name}.", remedy, job.place_of("conforms_to"))
            if name or job.basis:
                nodes[job.name] = replace(job, schema=schemas.get(name or ""), policy=_policy_of(project, job))
    return nodes


def _policy_of(project: Project, job: Job) -> Policy | None:
    policy, declared = project.bases.get(job.basis or ""), job.declared
    rules, rule = policy.basis.disclosure if policy else {}, declared.disclosure or DEFAULT_RULE
    if job.basis and rule not in rules and (rules or declared.disclosure or declared.counts):
        remedy = suggest(rule, rules, f"Name one of its rules under `disclosure`, or add this one to {POLICY_FILE}.")
        cause = f"the basis {job.basis} has no disclosure rule named {rule}."
        raise Rule.DISCLOSURE.broken(cause, remedy, job.place_of("disclosure"))
    if policy is None:
        return None
    opt_out = policy.basis.opt_out
    screened = tuple(name for name in job.inputs if opt_out and name in project.carrying(opt_out.data))
    has_list = opt_out is not None and opt_out.allowed in project.nodes
    return replace(policy, disclosure=rules.get(rule), screened=screened, has_list=has_list)


def _in_opt_out(project: Project, policy: Policy) -> Iterator[BrokenRule]:
    if (opt_out := policy.basis.opt_out) is None:
        return
    carriers = [source for source in project.sources if source.declared.carries == opt_out.data]
    if not carriers:
        known = [source.declared.carries for source in project.sources if source.declared.carries]
        remedy = suggest(opt_out.data, known, f"Add `carries: {opt_out.data}` to the sources that the opt-out covers.")
        yield Rule.OPT_OUT.broken(f"no source carries {opt_out.data}.", remedy, policy.place)
    if len(kinds := sorted({each.declared.person.kind for each in carriers if each.declared.person})) > 1:
        cause = f"the sources of {opt_out.data} identify people as {' and as '.join(kinds)}."
        yield Rule.OPT_OUT.broken(cause, "Give each kind of id an opt-out of its own.", policy.place)
    allowed = project.nodes.get(opt_out.allowed)
    if allowed and not (isinstance(allowed, Job) and not allowed.basis and len(allowed.declared.grain) == 1):
        cause = f"{allowed.name} cannot be an allow-list."
        yield Rule.OPT_OUT.broken(cause, "Name a silver or reporting table whose grain is the person.", policy.place)


def _in_person(source: Source, nodes: Mapping[str, Node]) -> Iterator[BrokenRule]:
    if (person := source.declared.person) is None or person.via is None:
        return
    other = nodes.get(person.via_table)
    theirs = other.declared.person if isinstance(other, Source) else None
    if theirs is None or theirs.via or theirs.kind != person.kind:
        cause = f"`via` names {person.via_table}, which is not a raw table with a {person.kind}'s own id."
        yield Rule.REFERENCES.broken(cause, "Name one that declares `person` with no `via`.", source.place)
