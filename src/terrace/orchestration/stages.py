"""Cuts a domain, or any choice of tables, into stages: sets of tables of one layer that one task builds together."""

from collections.abc import Iterable
from dataclasses import dataclass

from terrace.project.graph import Project
from terrace.project.layers import Layer


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    layer: Layer
    tables: tuple[str, ...]


def domains(project: Project) -> list[str]:
    return sorted({node.domain for node in project.nodes.values()})


def tables_of(project: Project, domain: str) -> tuple[str, ...]:
    return tuple(name for name, node in project.nodes.items() if node.domain == domain)


def foreign_inputs(project: Project, domain: str) -> list[str]:
    """The tables of other domains that this one reads."""
    own = tables_of(project, domain)
    return sorted(project.upstream(own, depth=1).difference(own))


def stages_of(project: Project, tables: Iterable[str]) -> list[Stage]:
    """The lowest layer that can go on always comes next, so a layer comes twice only where it must."""
    left = list(tables)
    stages: list[Stage] = []
    while left:
        layer, tables = next((layer, ready) for layer in Layer if (ready := _ready(project, left, layer)))
        turn = 1 + sum(stage.layer is layer for stage in stages)
        stages.append(Stage(layer.value if turn == 1 else f"{layer}_{turn}", layer, tables))
        left = [name for name in left if name not in tables]
    return stages


def _ready(project: Project, left: list[str], layer: Layer) -> tuple[str, ...]:
    unbuilt = set(left)
    for name in left:
        node = project.nodes[name]
        if node.layer is layer and unbuilt.isdisjoint(node.inputs):
            unbuilt.remove(name)
    return tuple(name for name in left if name not in unbuilt)
