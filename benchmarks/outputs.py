"""Digests of Delta tables that do not depend on the order of rows, columns or files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder
from numpy.typing import NDArray


def count_rows(folder: Path) -> int:
    counted = QueryBuilder().register("t", DeltaTable(folder)).execute("select count(*) from t")
    return int(pa.table(counted.read_all())[0][0].as_py())


def digest(folder: Path, where: str = "true") -> str:
    """Covers names, types and values. A column that begins with `_` is a tool's own, and is left out."""
    table = DeltaTable(folder)
    fields = sorted((f.name, str(f.type)) for f in table.schema().fields if not f.name.startswith("_"))
    rows, total = 0, int(pd.util.hash_array(np.array([str(fields)], dtype=object))[0])
    for batch in _batches(table, [name for name, _ in fields], where):
        hashes = np.zeros(len(batch), np.uint64)
        for column in batch.columns:
            hashes = pd.util.hash_array(hashes ^ _hashes(column))
        rows, total = rows + len(batch), total + int(hashes.sum())
    return f"{rows} rows, {total % 2**64:016x}"


def _batches(table: DeltaTable, names: list[str], where: str) -> Iterator[pa.RecordBatch]:
    masks = {row["filepath"].rpartition("/")[2]: row["selection_vector"] for row in _deletion_vectors(table)}
    if not masks or where != "true":
        select = f"select {', '.join(f'"{name}"' for name in names)} from t where {where}"
        yield from map(pa.record_batch, QueryBuilder().register("t", table).execute(select))
        return
    # About one time in seven, delta-rs 1.6.1 applies a deletion vector to the wrong rows.
    for path in table.file_uris():
        rows, mask = pq.read_table(path, columns=names), masks.get(Path(path).name, [])
        yield from rows.filter(pa.array(mask + [True] * (len(rows) - len(mask)), pa.bool_())).to_batches()


def _deletion_vectors(table: DeltaTable) -> list[dict[str, Any]]:
    return list(pa.table(table.deletion_vectors()).to_pylist())


def _hashes(column: pa.Array) -> NDArray[np.uint64]:
    if pa.types.is_decimal(column.type):
        # Its two words are the same wherever the value is, once a null's are cleared.
        words = np.frombuffer(column.buffers()[1], np.uint64)[2 * column.offset :][: 2 * len(column)]
        mixed = pd.util.hash_array(words[::2]) + words[1::2]
        return np.where(column.is_valid().to_numpy(zero_copy_only=False), mixed, np.uint64(1))
    if pa.types.is_integer(column.type) or pa.types.is_date32(column.type):
        numbers = (column.view(pa.int32()) if pa.types.is_date32(column.type) else column).cast(pa.int64())
        return np.asarray(pd.util.hash_array(numbers.fill_null(-(2**63)).to_numpy()))
    # Spark's CSV reader cannot tell an empty field from a null.
    text = column.cast(pa.string()).fill_null("").dictionary_encode()
    distinct = pd.util.hash_array(text.dictionary.to_numpy(zero_copy_only=False), categorize=False)
    return np.asarray(distinct[text.indices.to_numpy()])
