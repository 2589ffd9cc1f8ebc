"""Copies one delivered file into Parquet, as text, with each row's origin."""

import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from terrace.fingerprint import fingerprint
from terrace.formats.blocks import Block
from terrace.formats.read import read_file
from terrace.names import raw_view_names, spelling_key
from terrace.project.sources import Feed
from terrace.warehouse import parquet
from terrace.warehouse.arrow_types import arrow_schema
from terrace.warehouse.erased import Sieve
from terrace.warehouse.ledger import ORIGIN, Delivery

_ORIGIN = arrow_schema(ORIGIN)


@dataclass(frozen=True, slots=True)
class Part:
    """One Parquet file: consecutive rows under one header. `columns` maps physical names to spellings."""

    file: Path
    member: str | None
    columns: dict[str, str]
    rows: int
    unparsed_rows: int
    erased: int
    erased_totals: list[tuple[str | None, ...]]


def land(file: Path, feed: Feed, delivery: Delivery, folder: Path, sieve: Sieve | None) -> list[Part]:
    """The rows of an erased person are counted, and never written."""
    folder.mkdir(parents=True, exist_ok=True)
    parts, rows_before = [], Counter[str | None]()
    read = read_file(file, feed.read_options)
    for (member, header), blocks in groupby(read, lambda block: (block.member, block.header)):
        names, target = physical_names(header), folder / f"{uuid.uuid4().hex}.parquet"
        schema = pa.schema([*((name, pa.string()) for name in names), *_ORIGIN])
        rows, unparsed, erased, totals = 0, 0, 0, []
        with parquet.writer(target, schema, statistics=["_delivery"]) as writer:
            for block in blocks:
                origin = _origin(block, delivery, rows_before[member] + rows + erased)
                table = pa.table([*block.columns, *origin], schema=schema)
                if sieve:
                    columns = list(zip(raw_view_names(header), block.columns, strict=True))
                    found = sieve.finds(columns, origin[-1])
                    totals += sieve.totals(feed.control, columns, found)
                    table = table.filter(pc.invert(found))
                writer.write_table(table)
                rows, erased = rows + len(table), erased + block.rows - len(table)
                unparsed += len(table) - table["_unparsed"].null_count
        rows_before[member] += rows + erased
        parts.append(Part(target, member, dict(zip(names, header, strict=True)), rows, unparsed, erased, totals))
    return parts


def physical_names(header: tuple[str, ...]) -> list[str]:
    """A name for each column that does not depend on its position.

    Columns whose spellings differ only in case or spacing are told apart from the same spelling on its own,
    because alone it is a respelling and together they are different columns.
    """
    twins, seen = defaultdict[str, list[str]](list), Counter[str]()
    for spelling in sorted(header):
        twins[spelling_key(spelling)].append(spelling)
    names = []
    for spelling in header:
        names.append(f"c_{fingerprint(spelling, seen[spelling], twins[spelling_key(spelling)])}")
        seen[spelling] += 1
    return names


def _origin(block: Block, delivery: Delivery, rows_before: int) -> list[pa.Array]:
    same = delivery.origin | {"_member": block.member, "_unparsed": None}
    columns = {name: pa.repeat(pa.scalar(value, _ORIGIN.field(name).type), block.rows) for name, value in same.items()}
    columns["_row"] = pa.arange(rows_before + 1, rows_before + 1 + block.rows)
    if block.unparsed is not None:
        columns["_unparsed"] = block.unparsed
    return [columns[name] for name in ORIGIN]
