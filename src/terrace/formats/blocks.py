"""What every reader gives: blocks of text columns, or the reason that a file cannot be read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa

from terrace.errors import EXIT_REFUSED, TerraceError

BLOCK_CHARACTERS = 4 << 20
BLOCK_CELLS = 1 << 20

type Row = Sequence[str] | str
"""A row's cells, or its whole text if they do not fit the header."""


@dataclass(frozen=True, slots=True)
class Block:
    """Rows under one header. A row that does not fit is null in `columns` and whole in `unparsed`."""

    member: str | None
    header: tuple[str, ...]
    columns: list[pa.Array]
    unparsed: pa.Array | None = None

    @property
    def rows(self) -> int:
        if self.unparsed is not None:
            return len(self.unparsed)
        return len(self.columns[0]) if self.columns else 0

    def slice(self, start: int, stop: int) -> Self:
        unparsed = None if self.unparsed is None else self.unparsed[start:stop]
        return replace(self, columns=[column[start:stop] for column in self.columns], unparsed=unparsed)


class UnreadableFile(TerraceError):
    """`place` is a line, sheet or member within the file. No part of the message quotes a data value."""

    exit_code = EXIT_REFUSED


def blocks_of(header: tuple[str, ...], rows: Iterable[Row]) -> Iterator[Block]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row) if isinstance(row, str) else len("".join(row))
        if size >= BLOCK_CHARACTERS or len(batch) * len(header) >= BLOCK_CELLS:
            yield block_of(header, batch)
            batch, size = [], 0
    if batch:
        yield block_of(header, batch)


def block_of(header: tuple[str, ...], rows: Sequence[Row] = ()) -> Block:
    nulls = [None] * len(header)
    cells = zip(*(nulls if isinstance(row, str) else row for row in rows), strict=True)
    columns = [pa.array(column, pa.string()) for column in (cells if rows else [()] * len(header))]
    unparsed = [row if isinstance(row, str) else None for row in rows]
    return Block(None, header, columns, pa.array(unparsed, pa.string()) if any(unparsed) else None)
