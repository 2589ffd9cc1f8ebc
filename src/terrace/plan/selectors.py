"""Selectors as dbt users type them: `name`, `+name`, `name+`, `2+name`, a folder, a layer or a domain."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from terrace.errors import ProjectError, suggest
from terrace.plan.changes import modified
from terrace.project.exposures import EXPOSURES_FILE
from terrace.project.graph import Node, Project

_SELECTOR = re.compile(
    r"(?:(?P<up>\d*)\+)?(?:(?P<kind>path|layer|domain|state|exposure):)?(?P<term>.+?)(?:\+(?P<down>\d*))?"
)


def select(project: Project, selectors: Iterable[str], commit: str | None = None) -> list[str]:
    """The chosen tables, in build order. Spaces unite and commas intersect; no selector chooses all.

    `state:modified` compares with a git `commit`, or else with production.
    """
    words = [word for selector in selectors for word in _words(project, selector)]
    if not words:
        return list(project.nodes)
    chosen: set[str] = set()
    for word in words:
        chosen |= set.intersection(*(_select_one(project, part, commit) for part in word.split(",")))
    return [name for name in project.nodes if name in chosen]


def _words(project: Project, selector: str) -> list[str]:
    return [selector] if selector and _path_in(project, selector) else selector.split()


def _select_one(project: Project, selector: str, commit: str | None) -> set[str]:
    parts = _SELECTOR.fullmatch(selector)
    if parts is None:
        raise ProjectError("a selector is empty.", "Remove the stray comma.")
    matched = _matched(project, parts["kind"], parts["term"], commit)
    chosen = set(matched)
    if parts["up"] is not None:
        chosen |= project.upstream(matched, int(parts["up"]) if parts["up"] else None)
    if parts["down"] is not None:
        chosen |= project.downstream(matched, int(parts["down"]) if parts["down"] else None)
    return chosen


def _matched(project: Project, kind: str | None, term: str, commit: str | None) -> set[str]:
    if kind == "state":
        if term != "modified":
            raise ProjectError(f"there is no selector state:{term}.", "Use state:modified, which includes new tables.")
        return modified(project, commit)
    if kind == "exposure":
        exposures = [exposure for name, exposure in project.exposures.items() if fnmatchcase(name, term)]
        if not exposures:
            remedy = suggest(term, project.exposures, f"Declare it in {EXPOSURES_FILE}.")
            raise ProjectError(f"there is no exposure named {term}.", remedy)
        return {table for exposure in exposures for table in exposure.reads}
    path = _path_in(project, term) if kind in (None, "path") else None
    matched = {
        name
        for name, node in project.nodes.items()
        if any(kind in (None, sort) and fnmatchcase(label, term) for sort, label in _labels(project, node))
        or (path and f"{node.file}/".startswith(f"{path}/"))
    }
    if not matched and not (kind in (None, "layer") and term in ("bronze", "silver", "gold")):
        known = {label for node in project.nodes.values() for _, label in _labels(project, node)}
        remedy = suggest(term, known, "`terrace ls` lists the tables.")
        raise ProjectError(f"the selector {term} matches no table, folder, layer or domain.", remedy)
    return matched


def _labels(project: Project, node: Node) -> list[tuple[str, str]]:
    return [
        ("name", node.name),
        ("name", project.qualified_name(node)),
        ("layer", node.layer.value),
        ("layer", node.layer.tier),
        ("domain", node.domain),
    ]


def _path_in(project: Project, term: str) -> str | None:
    for base in (Path.cwd(), project.root, project.root / "jobs"):
        path = (base / term).resolve()
        if path.is_relative_to(project.root / "jobs") and path.exists():
            return path.relative_to(project.root).as_posix()
    return None
