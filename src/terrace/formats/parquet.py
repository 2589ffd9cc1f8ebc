"""Parquet, with each value as exact text."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import pairwise
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from terrace.formats.blocks import BLOCK_CELLS, BLOCK_CHARACTERS, Block, UnreadableFile, block_of
from terrace.formats.options import ReadOptions
from terrace.formats.values import Number, json_text, plain_digits

_UNIT_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_FIRST_ROWS = 64


def read_parquet(file: IO[bytes], options: ReadOptions) -> Iterator[Block]:
    try:
        # As nanoseconds, Spark's INT96 timestamps overflow after 2262, and 9999-12-31 is a common end date.
        parquet = pq.ParquetFile(
            file,
            coerce_int96_timestamp_unit="us",
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        header = tuple(parquet.schema_arrow.names)
        yield block_of(header)
        for batch in parquet.iter_batches(_batch_rows(parquet), use_threads=False):
            batch.validate(full=True)
            yield Block(None, header, [exact_text(column, options.decimal) for column in batch.columns])
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeDecodeError, OSError) as error:
        if getattr(error, "errno", None):
            raise
        cause = "the file is not Parquet, or is cut short, damaged or encrypted."
        raise UnreadableFile(cause, "Check the `format` setting, or ask for it to be sent again.") from None


def _batch_rows(parquet: pq.ParquetFile) -> int:
    # The file's own sizes count a repeated value once, so some rows are measured too.
    first = next(parquet.iter_batches(_FIRST_ROWS, use_threads=False), None)
    groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
    sizes = [group.total_byte_size // group.num_rows for group in groups if group.num_rows]
    row_size = max(1, *sizes, first.nbytes // first.num_rows if first else 1)
    return int(max(1, min(BLOCK_CHARACTERS // row_size, BLOCK_CELLS // max(parquet.metadata.num_columns, 1))))


def exact_text(values: pa.Array, decimal: str) -> pa.Array:
    kind = values.type
    if types.is_dictionary(kind):
        return exact_text(values.dictionary_decode(), decimal)
    if kind == pa.uuid():
        return _each(values, str)
    if isinstance(kind, pa.BaseExtensionType):
        return exact_text(values.storage, decimal)
    if types.is_nested(kind):
        return pa.array([None if item is None else json_text(item) for item in _json(values)], pa.string())
    if types.is_floating(kind) or types.is_decimal(kind):
        text = values.cast(pa.string())
        if pc.any(pc.match_substring(text, "e", ignore_case=True)).as_py():
            text = _each(text, plain_digits)
        return text if decimal == "." else pc.replace_substring(text, ".", decimal)
    if types.is_timestamp(kind) or types.is_time(kind):
        in_utc = values.cast(pa.timestamp(kind.unit)) if getattr(kind, "tz", None) else values
        text = in_utc.cast(pa.string())
        if kind.unit != "s":
            text = pc.ascii_rtrim(pc.ascii_rtrim(text, "0"), ".")
        return text if in_utc is values else pc.binary_join_element_wise(text, "Z", "")
    if types.is_duration(kind):
        digits = _UNIT_DIGITS[kind.unit]
        return _each(values.cast(pa.int64()), lambda n: f"PT{Decimal(n).scaleb(-digits).normalize():f}S")
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(kind):
        return _each(values, bytes.hex)
    return values.cast(pa.string())


def _each(values: pa.Array, render: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if value is None else render(value) for value in values.to_pylist()], pa.string())


def _json(values: pa.Array) -> list[Any]:
    """The values as `json_text` takes them, each leaf spelt as it would be in a column of its own."""
    kind = values.type
    items: list[Any]
    if types.is_struct(kind):
        fields = zip(*map(_json, values.flatten()), strict=True)
        items = [tuple(zip(kind.names, row, strict=True)) for row in fields]
    elif types.is_map(kind):
        pairs = list(zip(exact_text(values.keys, ".").to_pylist(), _json(values.items), strict=True))
        items = [tuple(pairs[start:end]) for start, end in pairwise(values.offsets.to_pylist())]
    elif types.is_nested(kind):
        flat = iter(_json(values.flatten()))
        items = [[next(flat) for _ in range(n or 0)] for n in pc.list_value_length(values).to_pylist()]
    elif types.is_boolean(kind):
        items = values.to_pylist()
    else:
        items = exact_text(values, ".").to_pylist()
        if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
            items = [item and Number(item) for item in items]
    return [item if valid else None for item, valid in zip(items, values.is_valid().to_pylist(), strict=True)]
