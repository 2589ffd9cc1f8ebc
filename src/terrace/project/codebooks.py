"""What is said of a table's columns, and of the table as a data block."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator

from terrace.project.documents import Declared, Words

type BlockId = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]

PLACE_FIELDS = ("iso2", "geo_id", "year", "strata_id")
STANDARD_FIELDS = ("column_name", "column_description", "column_type")
IS_KEY = "is_key"
# The block standard spells the last one so.
BLOCK_FILES = ("semantic", "codebook", "transcational")
BLOCK_TYPES = dict.fromkeys(("long", "integer", "short", "byte"), "integer") | {"float": "double"}


class ColumnNote(Declared):
    """A description alone, or with any further facts, such as units."""

    model_config = ConfigDict(frozen=True, extra="allow")

    description: str = ""
    type: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"description": given} if isinstance(given, str) else given

    @property
    def facts(self) -> dict[str, str]:
        return {name: str(value) for name, value in (self.model_extra or {}).items() if value is not None}


class SourceBlock(Declared):
    id: BlockId | None = None
    kind: Literal["raw", "etl"] = "raw"
    scope: str = ""
    upstream: Words = ()


class OutputBlock(Declared):
    """`geo` is the level of its areas. The last four name columns, and default to those of their own names."""

    id: BlockId | None = None
    version: BlockId | None = None
    scope: str = ""
    geo: str | None = None
    iso2: str | None = None
    geo_id: str | None = None
    year: str | None = None
    strata_id: str | None = None
