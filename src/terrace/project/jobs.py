"""A job: what its file declares, whichever language it is written in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from terrace.project.config import Name
from terrace.project.documents import Declared, Document
from terrace.project.layers import Layer

AS_OF = "as_of"
VALID_FROM, VALID_TO = "valid_from_at", "valid_to_at"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


type Columns = Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)]


class Highest(Declared):
    highest: Columns


class Tolerance(Declared):
    rows: NonNegativeInt | None = None
    share: Annotated[float, Field(ge=0, le=1)] | None = None
    action: Literal["set_aside", "keep_null"] = "set_aside"

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.rows is None and self.share is None:
            raise ValueError("give `rows`, `share` or both")
        return self


class StagingRules(Declared):
    duplicates: Literal["latest_arrival"] | Highest | None = None
    replaces: Literal["all", "file"] | Columns | None = None
    replaces_by: str | None = None
    invariants: dict[Name, str] = {}
    tolerance: Tolerance | None = None
    mask: dict[str, Literal["hash", "redact"]] = {}

    def tolerated(self, rows: int) -> int:
        """How many of this many rows may be faulty."""
        limits = self.tolerance
        return 0 if limits is None else max(limits.rows or 0, int(round((limits.share or 0) * rows, 6)))

    @property
    def slice(self) -> tuple[str, ...]:
        """The columns whose values a resubmission replaces as a whole."""
        return self.replaces if isinstance(self.replaces, tuple) else ()


class SnapshotRules(Declared):
    changed_at: str | None = None
    deleted: str | None = None
    max_deleted_share: Annotated[float, Field(ge=0, le=1)] = 0.5


class Declaration(StagingRules, SnapshotRules):
    description: str = ""
    grain: Columns = ()
    date: str | None = None
    domain: Name | None = None
    owner: str | None = None
    consumer: str | None = None

    @model_validator(mode="after")
    def _replaces_by_needs_a_slice(self) -> Self:
        if self.replaces_by and not self.slice:
            raise ValueError("`replaces_by` needs `replaces` to list the columns of the slice")
        return self

    @property
    def entity(self) -> tuple[str, ...]:
        """The columns that say what a snapshot's row is a version of."""
        return tuple(name for name in self.grain if name != VALID_FROM)

    @property
    def named_columns(self) -> list[tuple[str, str]]:
        """Each column that the declaration mentions, with the key that mentions it."""
        mentions = {
            "grain": self.grain,
            "date": (self.date,),
            "duplicates": self.duplicates.highest if isinstance(self.duplicates, Highest) else (),
            "replaces": self.slice,
            "replaces_by": (self.replaces_by,),
            "mask": tuple(self.mask),
            "changed_at": (self.changed_at,),
        }
        return [(key, column) for key, columns in mentions.items() for column in columns if column]


@dataclass(frozen=True, slots=True)
class JobCode:
    """What a job's file says, before the rest of the project is known.

    `unrepeatable` has the place of each function that reads the clock or draws at random.
    """

    header: Document
    fingerprint: str
    tables: Mapping[str, int]
    parameters: Mapping[str, int]
    unrepeatable: Mapping[str, str]
    query: str | None = None
    packages: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    layer: Layer
    domain: str
    basis: str | None
    declared: Declaration
    code: JobCode

    @property
    def file(self) -> str:
        return self.code.header.file

    @property
    def place(self) -> str:
        return self.code.header.place()

    @property
    def description(self) -> str:
        return self.declared.description

    @property
    def is_snapshot(self) -> bool:
        return self.layer is Layer.SNAPSHOTS

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.code.tables)
