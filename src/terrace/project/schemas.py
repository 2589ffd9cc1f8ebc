"""`conf/schemas.yml`: harmonised schemas, which several jobs must give exactly."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from terrace.project.codebooks import ColumnNote
from terrace.project.config import Name
from terrace.project.documents import Declared, read_named
from terrace.project.suites import Check
from terrace.rulebook import Rule

SCHEMAS_FILE = "conf/schemas.yml"
_SPARK_NAMES = {"integer": "int", "long": "bigint", "short": "smallint", "byte": "tinyint"}


class SchemaColumn(ColumnNote):
    """A type that ends in `?` may be null."""

    type: str

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else given

    @property
    def spark_type(self) -> str:
        name = "".join(self.type.lower().split()).removesuffix("?")
        return _SPARK_NAMES.get(name, name)


class _Declaration(Declared):
    description: str = ""
    columns: dict[Name, SchemaColumn] = Field(min_length=1)


@dataclass(frozen=True, slots=True)
class Schema:
    name: str
    place: str
    columns: Mapping[str, SchemaColumn]

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(
            Check("expect_column_values_to_not_be_null", {"column": name}, self.place, promise=f"schema {self.name}")
            for name, column in self.columns.items()
            if not column.type.endswith("?")
        )

    def require(self, types: Mapping[str, str], place: str) -> None:
        wanted = {name: column.spark_type for name, column in self.columns.items()}
        differences = [
            f"{name} is {types[name]}, not {kind}" if name in types else f"{name} ({kind}) is missing"
            for name, kind in wanted.items()
            if types.get(name) != kind
        ]
        differences += [f"{name} is not in the schema" for name in types if name not in wanted]
        if differences:
            cause = f"the job does not conform to {self.name}: {'; '.join(differences)}."
            raise Rule.CONFORMS.broken(cause, f"Give exactly the columns of {self.place}.", place)


def read_schemas(root: Path) -> dict[str, Schema]:
    return {
        name: Schema(name, document.place(name), declared.columns)
        for name, (declared, document) in read_named(root, SCHEMAS_FILE, _Declaration).items()
    }
