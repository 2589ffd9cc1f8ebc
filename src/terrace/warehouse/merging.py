"""Merges small Parquet files, with no JVM."""

import uuid
from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from terrace.warehouse import parquet
from terrace.warehouse.state import FILE_ROWS, DataFile


def batches_of(files: Sequence[DataFile]) -> list[list[DataFile]]:
    """Neighbours in date that fit in one file."""
    batches: list[list[DataFile]] = []
    rows = 0
    for file in sorted(files, key=lambda file: min(file.days, default=0)):
        if not batches or rows + file.rows > FILE_ROWS:
            batches.append([])
            rows = 0
        batches[-1].append(file)
        rows += file.rows
    return batches


def merge(paths: Sequence[Path], folder: Path, without: Collection[int] = ()) -> Path:
    schema = pa.unify_schemas(
        [parquet.footer(path).schema.to_arrow_schema() for path in paths], promote_options="permissive"
    )
    keep = ~ds.field("_delivery").isin(list(without)) if without else None
    draft = folder / f"{uuid.uuid4().hex}.parquet"
    rows = parquet.dataset(paths, schema.remove_metadata()).to_table(filter=keep)
    parquet.write(draft, rows)
    return draft
