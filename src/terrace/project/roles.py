"""`conf/access.yml`: who may read which layers, bases and single tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from terrace.errors import ProjectError, suggest
from terrace.project.config import CONFIG_FILE
from terrace.project.documents import Columns, Declared, Words, read_named
from terrace.project.jobs import Job
from terrace.project.layers import Layer
from terrace.project.sources import Source

ACCESS_FILE = "conf/access.yml"
AUDIT = "audit"


class _Declaration(Declared):
    reads: Columns
    users: Words = ()
    groups: Words = ()
    principals: Words = ()


@dataclass(frozen=True, slots=True)
class Role:
    """`layers` and `bases` also cover the tables that are added to them later."""

    name: str
    place: str
    declared: _Declaration
    layers: frozenset[Layer]
    bases: frozenset[str] = frozenset()
    tables: frozenset[str] = frozenset()

    @property
    def reads_audit(self) -> bool:
        return AUDIT in self.declared.reads

    def covers_database_of(self, node: Source | Job) -> bool:
        return node.layer in self.layers or (isinstance(node, Job) and node.basis in self.bases)

    def covers(self, node: Source | Job) -> bool:
        return node.name in self.tables or self.covers_database_of(node)


def read_roles(root: Path, nodes: Mapping[str, Source | Job], gold_readers: tuple[str, ...]) -> Iterator[Role]:
    if gold_readers:
        gold = frozenset(layer for layer in Layer if layer.tier == "gold")
        yield Role("gold_readers", CONFIG_FILE, _Declaration(reads=("gold",), users=gold_readers), gold)
    bases = {f"published/{node.basis}": node.basis for node in nodes.values() if isinstance(node, Job) and node.basis}
    known = {AUDIT, *bases, *nodes, *Layer, *(layer.tier for layer in Layer)}
    for name, (declared, document) in read_named(root, ACCESS_FILE, _Declaration).items():
        reads = set(declared.reads)
        for index, word in enumerate(declared.reads):
            if word not in known:
                remedy = suggest(word, known, "Name a tier, a layer, published/<basis>, a table, or audit.")
                raise ProjectError(
                    f"there is nothing named {word} to read.", remedy, document.place(name, "reads", index)
                )
        layers = frozenset(layer for layer in Layer if {layer, layer.tier} & reads)
        own_bases = frozenset(bases[word] for word in reads & bases.keys())
        # A table that is named like a layer must not open that layer by accident, nor the other way round.
        tables = frozenset(reads & nodes.keys())
        if both := tables & {AUDIT, *Layer, *(layer.tier for layer in Layer)}:
            raise ProjectError(f"{min(both)} is both a table and a layer.", "Rename the table.", document.place(name))
        yield Role(name, document.place(name), declared, layers, own_bases, tables)
