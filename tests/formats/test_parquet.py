import gzip
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC)


def parquet(*columns, names=("v",), **options):
    pq.write_table(pa.Table.from_arrays(list(columns), list(names)), file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (" 007", pa.large_string(), " 007"),
        ("x", pa.dictionary(pa.int32(), pa.string()), "x"),
        (2**63 - 1, pa.int64(), "9223372036854775807"),
        (0.1, pa.float32(), "0.1"),
        (0.1 + 0.2, pa.float64(), "0.30000000000000004"),
        (1e21, pa.float64(), "1000000000000000000000"),
        (Decimal("12.50"), pa.decimal128(9, 2), "12.50"),
        (Decimal("1E-9"), pa.decimal128(38, 10), "0.0000000010"),
        (True, pa.bool_(), "true"),
        (None, pa.null(), None),
        (date(2026, 3, 1), pa.date32(), "2026-03-01"),
        (time(9, 30), pa.time64("us"), "09:30:00"),
        (NOON, pa.timestamp("ms"), "2026-07-01 12:00:00"),
        (NOON, pa.timestamp("us", "Europe/London"), "2026-07-01 12:00:00Z"),
        (10, pa.timestamp("ns"), "1970-01-01 00:00:00.00000001"),
        (timedelta(seconds=90.5), pa.duration("ms"), "PT90.5S"),
        (b"\x00\xff", pa.binary(), "00ff"),
        (UUID(int=1).bytes, pa.uuid(), "00000000-0000-0000-0000-000000000001"),
        ([Decimal("1.50"), None], pa.list_(pa.decimal128(3, 2)), "[1.50,null]"),
        ([(1, "a")], pa.map_(pa.int8(), pa.string()), '{"1":"a"}'),
        ({"d": date(2026, 3, 1), "b": [True]}, None, '{"d":"2026-03-01","b":[true]}'),
    ],
)
def test_value_becomes_exact_text(read, value, kind, text):
    content = parquet(pa.array([None, value, None, value], kind))
    assert read(content, "a.parquet") == [("v",), [None], [text], [None], [text]]


def test_far_date_written_by_spark_does_not_overflow(read):
    far = pa.array([datetime(9999, 12, 31, tzinfo=UTC)], pa.timestamp("us"))
    content = parquet(far, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(content, "a.parquet")[1] == ["9999-12-31 00:00:00"]


def test_packed_file_with_repeated_names_and_a_decimal_comma(read):
    content = gzip.compress(parquet(pa.array([1.5]), pa.array(["1.5"]), names=("a b", "a b")))
    assert read(content, "a.parquet.gz", decimal=",") == [("a b", "a b"), ["1,5", "1.5"]]


def test_file_with_no_rows_keeps_its_header(read):
    assert read(parquet(pa.array([], pa.int8())), "a.parquet") == [("v",)]


def test_repeated_long_value_does_not_make_a_huge_block(blocks):
    found = blocks(parquet(pa.array(["x" * 10_000] * 2000)), "a.parquet")
    assert sum(block.rows for block in found) == 2000
    assert max(block.columns[0].nbytes for block in found) < 5_000_000


def test_cut_file_is_refused(refusal):
    assert "cut short" in refusal(parquet(pa.array([1]))[:-5], "a.parquet")


def test_text_that_is_not_utf_8_is_refused(refusal):
    assert "damaged" in refusal(parquet(pa.array([b"\xff"]).view(pa.string())), "a.parquet")
