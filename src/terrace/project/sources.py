"""Source declarations under `jobs/bronze/raw/`: which files or outside tables arrive, and how they are read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError
from terrace.formats.options import ReadOptions
from terrace.names import PLAIN_NAME, snake_case, spelling_key
from terrace.project.codebooks import ColumnNote, SourceBlock
from terrace.project.config import Name
from terrace.project.documents import Declared, Words, read_document
from terrace.project.layers import Layer
from terrace.project.patterns import compile_pattern


class Control(Declared):
    """A manifest beside each file. `count` names its column; `totals` and `by` map its columns to the file's."""

    file: str
    count: str
    totals: dict[str, str] = {}
    by: dict[str, str] = {}
    file_column: str | None = None

    def path_for(self, delivery: str) -> PurePosixPath:
        path = PurePosixPath(delivery)
        return path.parent / self.file.replace("{name}", path.name).replace("{stem}", path.stem)

    def is_manifest(self, path: str) -> bool:
        return PurePosixPath(path).match(self.file.replace("{name}", "*").replace("{stem}", "*"))


class Freshness(Declared):
    days: NonNegativeInt
    severity: Literal["critical", "warning"] = "critical"


class Retention(Declared):
    days: PositiveInt
    trim_derived: bool = False


class Person(Declared):
    """`column` holds a person's id or, with `via`, the value of that column in a raw table which has the id."""

    kind: Name
    column: str
    via: Annotated[str, Field(pattern=r"^\w+\..+$")] | None = None
    ignore_case: bool = False

    @property
    def space(self) -> str:
        """What its values are ids of."""
        return f"{self.via_table}.{self.via_column}" if self.via else self.kind

    @property
    def via_table(self) -> str:
        return (self.via or "").partition(".")[0]

    @property
    def via_column(self) -> str:
        return snake_case((self.via or "").partition(".")[2])


class Jdbc(Declared):
    """`overlap` is how far behind its highest value a `cursor` is read again, for rows that commit late."""

    url: str
    table: str
    user: str | None = None
    password: str | None = None
    cursor: str | None = None
    overlap: NonNegativeInt | None = None


class FileOptions(ReadOptions):
    control: Control | None = None
    expects: tuple[str, ...] = ()


class Feed(FileOptions):
    pattern: str

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        compile_pattern(pattern)
        return pattern

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(ReadOptions.model_fields), exclude_unset=True))


class SourceTable(FileOptions, TextStyle):
    description: str = ""
    files: tuple[Feed, ...] = ()
    fetch: Annotated[str, Field(pattern=r"^\w+(\.\w+)+$")] | None = None
    delta: str | None = None
    table: str | None = None
    jdbc: Jdbc | None = None
    copied: bool = False
    optional: tuple[str, ...] = ()
    freshness: Freshness | None = None
    retention: Retention | None = None
    aliases: dict[str, Words] = {}
    codebook: dict[str, ColumnNote] = {}
    person: Person | None = None
    personal: Words = ()
    carries: Name | None = None
    block: SourceBlock | None = None

    @field_validator("files", mode="before")
    @classmethod
    def _as_feeds(cls, files: Any) -> list[Any]:
        listed = files if isinstance(files, list) else [files]
        return [{"pattern": feed} if isinstance(feed, str) else feed for feed in listed]

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(map(bool, (self.files, self.delta, self.table, self.jdbc))) != 1:
            raise ValueError("give one of `files`, `delta`, `table` and `jdbc`")
        if self.fetch and not self.files:
            raise ValueError("`fetch` needs `files`, to say which of the files that it writes are this table's")
        if not self.files and (
            unused := self.model_fields_set & FileOptions.model_fields.keys() - {"expects", "decimal"}
        ):
            raise ValueError(f"`{min(unused)}` is for files. Remove it")
        if self.is_in_place and self.retention:
            raise ValueError("a table that is read in place leaves nothing to retain. Remove `retention`")
        return self

    @property
    def is_in_place(self) -> bool:
        return bool(self.delta or self.table) and not self.copied


class SourceFile(Declared):
    description: str = ""
    domain: Name | None = None
    tables: dict[Name, SourceTable]


@dataclass(frozen=True, slots=True)
class Source:
    """One table of a source: its files land in the lake, and its raw view is named `name`."""

    layer: ClassVar[Layer] = Layer.RAW
    inputs: ClassVar[tuple[str, ...]] = ()

    name: str
    file: str
    place: str
    domain: str
    description: str
    declared: SourceTable
    feeds: tuple[Feed, ...]

    @property
    def lake_name(self) -> str:
        return self.name.removeprefix("raw_")

    @property
    def origins(self) -> list[str]:
        """Where its rows come from, for people to read."""
        declared = self.declared
        outside = declared.delta or declared.table or (declared.jdbc and declared.jdbc.table)
        return [outside] if outside else [feed.pattern for feed in self.feeds]

    @property
    def is_polled(self) -> bool:
        """Whether only a run can tell that it has something new."""
        declared = self.declared
        return bool(declared.fetch or declared.jdbc or declared.table or declared.copied)

    @property
    def staging_defaults(self) -> dict[str, str]:
        """How a later read of an outside table bears on an earlier one, which no job should have to say."""
        if self.declared.files:
            return {}
        return (
            {"duplicates": "latest_arrival"}
            if self.declared.jdbc and self.declared.jdbc.cursor
            else {"replaces": "all"}
        )

    @property
    def announced_columns(self) -> list[str]:
        """The raw view's names for the columns that the declaration says will, or may, come."""
        return [snake_case(name) for name in chain(self.declared.optional, *(f.expects for f in self.feeds))]

    @property
    def person_column(self) -> str | None:
        return snake_case(self.declared.person.column) if self.declared.person else None

    @property
    def personal_columns(self) -> set[str]:
        return {*map(snake_case, self.declared.personal), *filter(None, [self.person_column])}

    @property
    def block_id(self) -> str | None:
        return (self.declared.block.id or self.lake_name) if self.declared.block else None

    def staged_names(self, views: Iterable[str]) -> dict[str, str]:
        """The name by which staging reads each column of the raw view: a declared one, if it is a spelling of that."""
        aliases = self.declared.aliases
        declared = [*self.announced_columns, *map(snake_case, aliases), *sorted(self.personal_columns)]
        spellings = {name: name for name in declared}
        spellings |= {snake_case(other): snake_case(name) for name, others in aliases.items() for other in others}
        keyed = {spelling_key(spelling): name for spelling, name in spellings.items()}
        return {view: spellings.get(view) or keyed.get(spelling_key(view), view) for view in views}

    @property
    def style(self) -> TextStyle:
        return TextStyle(**self.declared.model_dump(include=set(TextStyle.model_fields), exclude_none=True))


def read_sources(root: Path, path: Path) -> list[Source]:
    document = read_document(root, path)
    if not re.match(PLAIN_NAME, path.stem):
        remedy = "Use lower-case letters, digits and underscores."
        raise ProjectError(f"{path.stem} cannot name a source.", remedy, document.file)
    declared = document.validate(SourceFile)
    return [
        Source(
            name=f"raw_{path.stem}_{name}",
            file=document.file,
            place=document.place("tables", name),
            domain=declared.domain or "",
            description=table.description or declared.description,
            declared=table,
            feeds=tuple(
                _with_table_options(feed, table) for feed in table.files or [Feed(pattern=f"{path.stem}_{name}/*")]
            ),
        )
        for name, table in declared.tables.items()
    ]


def _with_table_options(feed: Feed, table: SourceTable) -> Feed:
    inherited = (table.model_fields_set & FileOptions.model_fields.keys()) - feed.model_fields_set
    return feed.model_copy(update={key: getattr(table, key) for key in inherited})
