"""What a pipeline is made of: feeds, SQL models and checks."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A correction is to one of this many days before its delivery.
LOOKBACK_DAYS = 30


@dataclass(frozen=True, slots=True)
class Rows:
    """The rows of one file. `scale` follows the size of a day, and sizes the reference feeds."""

    ids: NDArray[np.int64]
    dates: NDArray[np.datetime64]
    scale: int
    random: np.random.Generator

    def fixed(self, count: int) -> NDArray[np.int64]:
        """A value under `count` that a correction leaves as it was."""
        return (self.ids * 2_654_435_761 >> 7) % count

    def between(self, low: int, high: int) -> NDArray[np.int64]:
        return self.random.integers(low, high + 1, len(self.ids))

    def among(self, values: tuple[str, ...]) -> NDArray[np.str_]:
        return self.random.choice(values, len(self.ids))

    def money(self, most: int) -> NDArray[np.float64]:
        return self.between(1, most * 100) / 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    name: str
    grain: tuple[str, ...]
    date: str | None = None
    not_null: str = ""
    between: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    among: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def expectations(self) -> list[dict[str, Any]]:
        """Every check but the grain's, in the words of Great Expectations."""
        checks = [
            *(("not_be_null", {"column": column}) for column in self.not_null.split()),
            *(
                ("be_between", {"column": column, "min_value": low, "max_value": high})
                for column, (low, high) in self.between.items()
            ),
            *(("be_in_set", {"column": c, "value_set": list(values)}) for c, values in self.among.items()),
        ]
        return [{"type": f"expect_column_values_to_{kind}", "kwargs": kwargs} for kind, kwargs in checks]


@dataclass(frozen=True, slots=True, kw_only=True)
class Feed(Table):
    """CSV files, their bronze copy and their staging table. With a `date` it arrives daily, else once."""

    columns: Mapping[str, tuple[str, Callable[[Rows], NDArray[Any]]]]
    size: Callable[[int], int] = lambda scale: scale

    @property
    def source(self) -> str:
        return self.name.removeprefix("stg_")

    @property
    def raw(self) -> str:
        return f"raw_{self.source}"

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.raw,)

    @property
    def casts(self) -> str:
        return ", ".join(
            name if kind == "string" else f"cast({name} as {kind}) as {name}"
            for name, (kind, _) in self.columns.items()
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Model(Table):
    """In `sql`, `{name}` is an input, and `RULE` is the number that a rule change moves."""

    sql: str

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(re.findall(r"\{(\w+)\}", self.sql)))

    def query(self, rule: int, relation: Callable[[str], str]) -> str:
        return self.sql.replace("RULE", str(rule)).format_map({name: relation(name) for name in self.inputs})


@dataclass(frozen=True, slots=True)
class Pipeline:
    name: str
    feeds: tuple[Feed, ...]
    models: tuple[Model, ...]

    @property
    def tables(self) -> dict[str, Feed | Model]:
        tables: list[Feed | Model] = [*self.feeds, *self.models]
        return {table.name: table for table in tables}

    @property
    def daily(self) -> list[str]:
        """The tables that a new day reaches, bronze included."""
        return self._downstream([feed.raw for feed in self.feeds if feed.date])

    @property
    def ruled(self) -> list[str]:
        """The tables that a rule change reaches."""
        return self._downstream([model.name for model in self.models if "RULE" in model.sql])

    def is_incremental(self, table: Feed | Model) -> bool:
        """Whether a day of the table follows from the same day of its inputs."""
        if isinstance(table, Feed) or table.date is None:
            return table.date is not None
        return any(self.tables[name].date == table.date for name in table.inputs)

    def _downstream(self, names: list[str]) -> list[str]:
        for table in self.tables.values():
            if table.name not in names and set(table.inputs) & set(names):
                names.append(table.name)
        return names
