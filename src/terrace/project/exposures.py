"""`conf/exposures.yml`: the dashboards, reports and programs that read the project's tables."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from terrace.errors import suggest
from terrace.project.documents import Declared, read_named
from terrace.rulebook import Rule

EXPOSURES_FILE = "conf/exposures.yml"


class _Declaration(Declared):
    owner: str
    description: str = ""
    url: str | None = None
    reads: dict[str, tuple[str, ...] | None] = Field(min_length=1)

    @field_validator("reads", mode="before")
    @classmethod
    def _as_mapping(cls, reads: Any) -> Any:
        listed = [reads] if isinstance(reads, str) else reads
        return dict.fromkeys(map(str, listed)) if isinstance(listed, list) else listed


@dataclass(frozen=True, slots=True)
class Exposure:
    """`reads` gives the columns used of each table. None listed means any of them."""

    name: str
    owner: str
    place: str
    reads: Mapping[str, tuple[str, ...]]
    description: str = ""

    def __str__(self) -> str:
        return f"the exposure {self.name} ({self.owner})"

    def uses(self, table: str, column: str) -> bool:
        return table in self.reads and column in (self.reads[table] or (column,))

    def require_columns(self, table: str, columns: Collection[str]) -> None:
        for column in self.reads.get(table, ()):
            if column not in columns:
                remedy = suggest(column, columns, "Keep the column, or agree with the owner and take it off the list.")
                raise Rule.REFERENCES.broken(f"{self} reads {column}, which {table} does not have.", remedy, self.place)


def read_exposures(root: Path, tables: Collection[str]) -> dict[str, Exposure]:
    exposures = {}
    for name, (declared, document) in read_named(root, EXPOSURES_FILE, _Declaration).items():
        reads = {table.rpartition(".")[2]: columns or () for table, columns in declared.reads.items()}
        exposures[name] = Exposure(name, declared.owner, document.place(name, "reads"), reads, declared.description)
        for table in reads.keys() - set(tables):
            remedy = suggest(table, tables, "`terrace ls` lists the tables.")
            raise Rule.REFERENCES.broken(f"there is no table named {table}.", remedy, exposures[name].place)
    return exposures
