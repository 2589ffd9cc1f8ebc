"""The warehouse's Parquet files through pyarrow, on a disk or in a bucket."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from terrace.buckets import filesystem_of


def footer(path: Path) -> pq.FileMetaData:
    return pq.read_metadata(str(path), filesystem=filesystem_of(path))


def opened(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(str(path), filesystem=filesystem_of(path))


def dataset(paths: Sequence[Path], schema: pa.Schema | None = None) -> Any:
    # It imports pandas, which a run that only loads files can do without.
    import pyarrow.dataset as ds

    return ds.dataset(list(map(str, paths)), schema, "parquet", filesystem_of(paths[0]) if paths else None)


def writer(path: Path, schema: pa.Schema, statistics: bool | list[str] = True) -> pq.ParquetWriter:
    path.parent.mkdir(parents=True, exist_ok=True)
    return pq.ParquetWriter(
        str(path), schema, filesystem_of(path), compression="zstd", write_statistics=statistics, store_schema=False
    )


def write(path: Path, rows: pa.Table) -> None:
    with writer(path, rows.schema) as file:
        file.write_table(rows)
