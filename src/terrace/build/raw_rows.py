"""Reads deliveries from the lake, as the raw view shows them."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

from pyspark.sql import DataFrame

from terrace.buckets import BucketPath
from terrace.build.context import Context
from terrace.build.frames import scan, sized
from terrace.build.in_place import pinned_rows
from terrace.names import quoted
from terrace.project.sources import Source
from terrace.warehouse.layout import lake_folder
from terrace.warehouse.ledger import ORIGIN, Ledger
from terrace.warehouse.merging import batches_of, merge
from terrace.warehouse.state import DataFile

# Spark takes longer to open a file of this many rows than pyarrow takes to copy it.
_TINY_ROWS = 2_000
_MANY_FILES = 16


def read_raw(context: Context, source: Source, ids: Collection[int]) -> DataFrame:
    """Blank text is null."""
    ledger = context.known.ledger(source)
    stored = {column.physical: "string" for column in ledger.columns} | ORIGIN
    files, schema = ledger.files_of(ids), ", ".join(f"{name} {kind}" for name, kind in stored.items())
    paths = _paths(context, lake_folder(context.project, source), files)
    rows, pinned = scan(context.spark, paths, schema), [delivery for delivery in ledger.pinned if delivery.id in ids]
    for delivery in pinned:
        rows = rows.unionByName(pinned_rows(context, source, delivery), allowMissingColumns=True)
    rows = sized(rows, sum(each.rows for each in files) + sum(each.rows for each in pinned))
    if any(delivery not in ids for file in files for delivery in file.deliveries):
        rows = rows.where(among(ids))
    views = ledger.view_columns("physical")
    columns = dict.fromkeys(raw_columns(source, ledger), "cast(null as string)") | views
    for view, name in source.staged_names(views).items():
        if view != name:
            columns[name] = f"coalesce({blank_as_null(columns[name])}, {views[view]})"
    filled = (f"{blank_as_null(sql)} as {quoted(name)}" for name, sql in columns.items())
    return rows.selectExpr(*filled, *ORIGIN)


def blank_as_null(text: str) -> str:
    return f"if(trim({text}) != '', {text}, null)"


def raw_columns(source: Source, ledger: Ledger) -> list[str]:
    """The columns that have arrived, and those that the source says may."""
    names = source.staged_names(column.view for column in ledger.columns)
    return list(dict.fromkeys((*names, *names.values(), *source.announced_columns)))


def among(deliveries: Collection[int]) -> str:
    return f"_delivery in ({', '.join(map(str, sorted(deliveries)))})" if deliveries else "false"


def _paths(context: Context, folder: Path, files: Sequence[DataFile]) -> list[Path]:
    tiny = [file for file in files if file.rows < _TINY_ROWS]
    if len(tiny) < _MANY_FILES or isinstance(folder, BucketPath):
        return [folder / file.path for file in files]
    gathered = (_gathered(tuple(folder / f.path for f in batch), context.scratch) for batch in batches_of(tiny))
    return [*gathered, *(folder / file.path for file in files if file.rows >= _TINY_ROWS)]


_gathered = lru_cache(maxsize=64)(merge)
