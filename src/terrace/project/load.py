"""Finds a project's sources, jobs and suites by folder, and joins them into one graph."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from terrace.errors import Mistakes, ProjectError, suggest
from terrace.names import PLAIN_NAME
from terrace.project.bases import read_bases
from terrace.project.companions import companions_of
from terrace.project.config import CONFIG_FILE, OVERLAY_VARIABLE, Config
from terrace.project.documents import Declared, Words, read_document
from terrace.project.exposures import read_exposures
from terrace.project.governance import governed
from terrace.project.graph import Node, Project
from terrace.project.jobs import AS_OF, VALID_FROM, Declaration, Job
from terrace.project.layers import Layer
from terrace.project.metrics import SEMANTIC_FOLDER, Metric, read_metrics
from terrace.project.python_jobs import read_python_job
from terrace.project.roles import read_roles
from terrace.project.rules import mistakes_in
from terrace.project.sources import Source, read_sources
from terrace.project.sql_jobs import read_sql_job
from terrace.project.suites import Check, read_suite
from terrace.rulebook import Rule

DEFAULTS_FILE = "_defaults.yml"
_YAML = (".yml", ".yaml")


class _FolderDefaults(Declared):
    owner: str | None = None
    consumer: str | None = None
    domain: str | None = None
    tags: Words = ()


def find_root(start: Path) -> Path:
    for folder in (start.resolve(), *start.resolve().parents):
        if (folder / CONFIG_FILE).is_file():
            return folder
    cause = f"{start} is not inside a terrace project: no folder above it has {CONFIG_FILE}."
    raise ProjectError(cause, "Change to a project, or make one with `terrace init DIR`.")


def load_settings(start: Path, environment: str | None = None) -> Project:
    """The project without its tables, for commands that must work while a job's file is broken."""
    root = find_root(start)
    config = _read_config(root)
    environment = environment or os.environ.get("TERRACE_ENV") or config.environment
    known = (*config.environments, config.environment)
    if environment not in known:
        remedy = suggest(environment, known, f"List it under `environments` in {CONFIG_FILE}.")
        raise ProjectError(f"there is no environment named {environment}.", remedy)
    return Project(root, config, environment, {}, {})


def _read_config(root: Path) -> Config:
    config = read_document(root, root / CONFIG_FILE).validate(Config)
    if not (named := os.environ.get(OVERLAY_VARIABLE)):
        return config
    if not (path := root / named).is_file():
        raise ProjectError(f"{OVERLAY_VARIABLE} names {path}, which is not a file.", "Correct it, or unset it.")
    overlay = read_document(path.parent, path).validate(Config)
    return Config.model_validate(_laid_over(*(each.model_dump(exclude_unset=True) for each in (config, overlay))))


def _laid_over(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _laid_over(under.get(key), value) for key, value in over.items()}
    return over


def load_project(start: Path, environment: str | None = None) -> Project:
    project = load_settings(start, environment)
    settings = {AS_OF, *project.config.settings}
    nodes: dict[str, Node] = {}
    mistakes, defaults = Mistakes(), {project.root: dict[str, Any]()}
    files = _user_files(project.root / "jobs", (".py", ".sql", *_YAML))
    semantic = _user_files(project.root / SEMANTIC_FOLDER, _YAML)
    for path in (path for path in files if path not in semantic):
        with mistakes.noted():
            for node in _read_nodes(project.root, path, settings, defaults, nodes):
                if node.name in nodes:
                    cause = f"{node.name} is also defined in {nodes[node.name].file}."
                    raise Rule.NAMES.broken(cause, "Rename one: inputs are named without a database.", node.place)
                nodes[node.name] = node
    mistakes.raise_any()
    mistakes += (each for job in nodes.values() if isinstance(job, Job) for each in mistakes_in(job, nodes, settings))
    suites = _read_suites(project.root, nodes, mistakes)
    metrics = _read_metrics(project.root, semantic, nodes, mistakes)
    with mistakes.noted():
        project = replace(project, exposures=read_exposures(project.root, nodes), bases=read_bases(project.root))
    with mistakes.noted():
        project = replace(project, roles=tuple(read_roles(project.root, nodes, project.config.gold_readers)))
    mistakes.raise_any()
    nodes = governed(replace(project, nodes=nodes), mistakes)
    mistakes.raise_any()
    for job in nodes.values():
        if isinstance(job, Job) and job.schema:
            suites[job.name] = (*job.schema.checks, *suites.get(job.name, ()))
    return replace(project, nodes=_with_domains(_in_order(nodes)), suites=suites, metrics=metrics)


def _user_files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*", recurse_symlinks=True)
        if path.suffix in suffixes and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    )


def _read_nodes(
    root: Path, path: Path, settings: set[str], defaults: dict[Path, dict[str, Any]], earlier: Mapping[str, Node]
) -> Iterator[Node]:
    file = path.relative_to(root).as_posix()
    layer = next((layer for layer in Layer if file.startswith(f"{layer.folder}/")), None)
    if layer is None:
        if file.startswith(f"{SEMANTIC_FOLDER}/"):
            raise ProjectError("metrics are declared in .yml files.", "Move a job to a layer's folder.", file)
        folders = [*(layer.folder for layer in Layer), SEMANTIC_FOLDER]
        remedy = suggest("/".join(file.split("/")[:3]), folders, f"Move it under one of {', '.join(folders)}.")
        raise ProjectError("the file is in no layer's folder, so it would never be built.", remedy, file)
    if (layer is Layer.RAW) != (path.suffix in _YAML):
        remedy = f"Sources are .yml files in {Layer.RAW.folder}; jobs are .py or .sql files in the other layers."
        raise ProjectError(f"a {path.suffix} file does not belong in {layer.folder}.", remedy, file)
    if layer is Layer.RAW:
        yield from read_sources(root, path)
    else:
        yield (job := _read_job(root, path, layer, settings, _folder_defaults(root, path.parent, defaults), earlier))
        yield from companions_of(job) if layer is Layer.STAGING else ()


def _folder_defaults(root: Path, folder: Path, known: dict[Path, dict[str, Any]]) -> dict[str, Any]:
    if folder not in known:
        known[folder] = dict(_folder_defaults(root, folder.parent, known))
        if (folder / DEFAULTS_FILE).is_file():
            own = read_document(root, folder / DEFAULTS_FILE).validate(_FolderDefaults)
            known[folder] |= own.model_dump(exclude_unset=True)
    return known[folder]


def _read_job(
    root: Path, path: Path, layer: Layer, settings: set[str], defaults: Mapping[str, Any], earlier: Mapping[str, Node]
) -> Job:
    file = path.relative_to(root).as_posix()
    folders = list(path.parent.relative_to(root / layer.folder).parts)
    for name in (*folders, path.stem):
        if not re.match(PLAIN_NAME, name):
            remedy = "Use lower-case letters, digits and underscores."
            raise Rule.NAMES.broken(f"{name} cannot be part of a table's name or place.", remedy, file)
    if layer is Layer.PUBLISHED and not folders:
        remedy = f"Move it to {layer.folder}/<basis>/, such as {layer.folder}/internal/."
        raise ProjectError("a published job needs a basis.", remedy, file)
    basis = folders.pop(0) if layer is Layer.PUBLISHED else None
    code = read_sql_job(root, path) if path.suffix == ".sql" else read_python_job(root, path, settings)
    # Files are read in the order of their paths, so bronze has been read by now.
    if layer is Layer.STAGING and isinstance(source := earlier.get(next(iter(code.tables), "")), Source):
        defaults = {**defaults, **source.staging_defaults}
    declared = code.header.validate(Declaration, defaults)
    if layer is Layer.SNAPSHOTS and declared.entity:
        declared = declared.model_copy(update={"grain": (*declared.entity, VALID_FROM)})
    return Job(path.stem, layer, declared.domain or next(iter(folders), ""), basis, declared, code)


def _in_order(nodes: Mapping[str, Node]) -> dict[str, Node]:
    try:
        order = TopologicalSorter({name: node.inputs for name, node in nodes.items()}).static_order()
        return {name: nodes[name] for name in order}
    except CycleError as error:
        cycle = error.args[1]
        cause = f"these tables are built from each other: {' -> '.join(cycle)}."
        raise Rule.NO_CYCLES.broken(cause, "Remove one of these inputs.", nodes[cycle[0]].place) from None


def _with_domains(nodes: dict[str, Node]) -> dict[str, Node]:
    """A source with no domain takes that of its first staging job, and a job that of its first input."""
    staged_in = {n.inputs[0]: n.domain for n in reversed(nodes.values()) if n.layer is Layer.STAGING}
    for name, node in nodes.items():
        if node.domain:
            continue
        if isinstance(node, Source):
            nodes[name] = replace(node, domain=staged_in.get(name) or Path(node.file).stem)
        else:
            nodes[name] = replace(node, domain=nodes[node.inputs[0]].domain)
    return nodes


def _read_suites(root: Path, nodes: Mapping[str, Node], mistakes: Mistakes) -> dict[str, tuple[Check, ...]]:
    suites: dict[str, tuple[Check, ...]] = {}
    for path in _user_files(root / "expectations", (".json", *_YAML)):
        with mistakes.noted():
            if path.stem not in nodes:
                remedy = suggest(path.stem, nodes, "Name the file after the table that it checks.")
                cause = f"there is no table named {path.stem}."
                raise Rule.REFERENCES.broken(cause, remedy, f"{path.relative_to(root)}:1")
            suites[path.stem] = suites.get(path.stem, ()) + read_suite(root, path)
            inputs = tuple(name for name in nodes[path.stem].inputs if not isinstance(nodes.get(name), Source))
            for check in (check for check in suites[path.stem] if check.other_table not in (None, *inputs)):
                cause = f"{check.other_table} is not a silver or gold input of {path.stem}."
                remedy = suggest(check.other_table or "", inputs, "Move the check to a table that reads it.")
                raise Rule.REFERENCES.broken(cause, remedy, check.place)
    return suites


def _read_metrics(root: Path, paths: list[Path], nodes: Mapping[str, Node], mistakes: Mistakes) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    reporting = [name for name, node in nodes.items() if node.layer is Layer.REPORTING]
    for path in paths:
        with mistakes.noted():
            for metric in read_metrics(root, path):
                if metric.name in metrics:
                    cause = f"the metric {metric.name} is also defined at {metrics[metric.name].place}."
                    raise Rule.NAMES.broken(cause, "Keep one, or rename one.", metric.place)
                if metric.table not in reporting:
                    remedy = suggest(metric.table, reporting, "Define it on a reporting table.")
                    raise Rule.MAY_READ.broken(f"{metric.table} is not a reporting table.", remedy, metric.place)
                metrics[metric.name] = metric
    return metrics
