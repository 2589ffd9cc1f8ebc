"""A job: what its file declares, whichever language it is written in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from terrace.project.bases import Policy
from terrace.project.codebooks import PLACE_FIELDS, ColumnNote, OutputBlock
from terrace.project.config import Name
from terrace.project.documents import Columns, Declared, Document, Words
from terrace.project.layers import Layer
from terrace.project.schemas import Schema

AS_OF = "as_of"
VALID_FROM, VALID_TO = "valid_from_at", "valid_to_at"
FATE, IS_SUPPRESSED = "fate", "is_suppressed"

type Companion = Literal["latest", "fates"]
type ExtractFormat = Literal["csv", "parquet", "excel", "block"]


class Duplicates(Declared):
    """Rows that share `by`, or else the grain, are duplicates. A row for which `unless` holds never is."""

    highest: Columns = ()
    by: Columns = ()
    unless: str | None = None


class Latest(Declared):
    per: Columns
    by: Columns


class ProductFreshness(Declared):
    days: NonNegativeInt
    source: str | None = None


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
    duplicates: Literal["latest_arrival"] | Duplicates | None = None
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


class Companions(Declared):
    latest: Latest | None = None
    fates: Columns = ()


class DisclosureRules(Declared):
    """`rates` are blanked beside a suppressed count or, if given with formulas, worked out from the shown counts."""

    disclosure: Name | None = None
    counts: Words = ()
    rates: Words | dict[str, str] = ()
    exact: Words = ()


class ProductRules(DisclosureRules):
    version: PositiveInt = 1
    freshness: ProductFreshness | None = None


class Labels(Declared):
    """What is said of a table. No row depends on it."""

    description: str = ""
    owner: str | None = None
    consumer: str | None = None
    tags: Words = ()
    columns: dict[str, ColumnNote] = {}
    person: str | None = None
    personal: Words = ()
    anonymous: Words = ()
    conforms_to: Name | None = None
    extracts: tuple[ExtractFormat, ...] = ()
    block: OutputBlock = OutputBlock()


class SnapshotRules(Declared):
    changed_at: str | None = None
    deleted: str | None = None
    max_deleted_share: Annotated[float, Field(ge=0, le=1)] = 0.5


class Declaration(StagingRules, Companions, SnapshotRules, ProductRules, Labels):
    grain: Columns = ()
    date: str | None = None
    domain: Name | None = None

    @model_validator(mode="after")
    def _replaces_by_needs_a_slice(self) -> Self:
        if self.replaces_by and not self.slice:
            raise ValueError("`replaces_by` needs `replaces` to list the columns of the slice")
        return self

    @property
    def duplicate_rule(self) -> Duplicates:
        """With its key filled in."""
        rule = self.duplicates if isinstance(self.duplicates, Duplicates) else Duplicates()
        return rule.model_copy(update={"by": rule.by or self.grain})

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
            "duplicates": (*self.duplicate_rule.highest, *self.duplicate_rule.by),
            "replaces": self.slice,
            "replaces_by": (self.replaces_by,),
            "mask": tuple(self.mask),
            "changed_at": (self.changed_at,),
            "latest": (*self.latest.per, *self.latest.by) if self.latest else (),
            "fates": self.fates,
            "columns": tuple(self.columns),
            "person": (self.person,),
            "personal": self.personal,
            "anonymous": self.anonymous,
            "block": tuple(getattr(self.block, name) for name in PLACE_FIELDS),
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
    companion: Companion | None = None
    schema: Schema | None = None
    policy: Policy | None = None

    @property
    def file(self) -> str:
        return self.code.header.file

    @property
    def place(self) -> str:
        return self.code.header.place()

    def place_of(self, *keys: str) -> str:
        return self.code.header.place(*keys)

    @property
    def description(self) -> str:
        return self.declared.description

    @property
    def reads_raw(self) -> bool:
        return self.layer is Layer.STAGING and self.companion is None

    @property
    def allow_list(self) -> str | None:
        return self.policy.allowed if self.policy else None

    @property
    def block_id(self) -> str | None:
        return (self.declared.block.id or self.name) if "block" in self.declared.extracts else None

    @property
    def is_snapshot(self) -> bool:
        return self.layer is Layer.SNAPSHOTS

    @property
    def inputs(self) -> tuple[str, ...]:
        """The tables that its code reads, and the allow-list that its policy adds."""
        added = [self.allow_list] if self.policy and self.policy.has_list and self.allow_list else []
        return tuple(dict.fromkeys((*self.code.tables, *added)))
