from datetime import date
from decimal import Decimal

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from terrace import convert


def test_outside_the_engine_a_converter_gives_the_value(spark):
    raw = spark.sql("SELECT '£19.99' gross, '5 Jan 2026' day, 'Yes' paid, '9pm' at, ' ' blank")
    row = raw.select(
        convert.decimal("gross", 9, 2),
        convert.integer(convert.decimal("gross", 20, 4) * 100),
        convert.double("gross"),
        convert.date("day"),
        convert.integer(convert.boolean("paid")),
        convert.time("at"),
        convert.integer("blank"),
    ).first()
    assert row == (Decimal("19.99"), 1999, 19.99, date(2026, 1, 5), 1, "21:00:00", None)
    assert row.day == date(2026, 1, 5)


def test_outside_the_engine_a_failure_raises_without_the_value(spark):
    with pytest.raises(PySparkException, match="cannot convert to decimal: more than 2 decimal places") as raised:
        spark.sql("SELECT '12.345' gross").select(convert.decimal("gross", 9, 2)).collect()
    assert "12.345" not in str(raised.value)


def test_the_source_style_applies_to_text_and_not_to_typed_values(spark):
    raw = spark.sql("SELECT '01/07/2026 00:30' at, '1,5' size")
    with convert.source_style(date_order="dmy", decimal=",", timezone="Europe/London"):
        at = convert.timestamp("at")
        row = raw.select(
            convert.timestamp(at).cast("string"),
            convert.date(at),
            convert.time(at),
            convert.decimal(convert.double("size") * F.lit(1e9), 12, 0),
        ).first()
    assert row == ("2026-06-30 23:30:00", date(2026, 6, 30), "23:30:00", 1_500_000_000)
