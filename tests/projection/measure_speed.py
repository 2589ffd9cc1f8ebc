"""Times a wide staging job against plain try_cast. Run it with pytest -s, by its path."""

import psutil
import pytest

from terrace.conversions.style import TextStyle
from terrace.projection.apply import project_rows

ROWS = 100_000
NUMBER = "cast(abs(hash(id, {n})) % 900 AS string)"
MOMENT = "timestamp_seconds(1751328000 + abs(hash(id, {n})) % 5000000)"
CASES = {
    "plain integers": ("bigint", 108, f"IF(id % 3 = 0, '', {NUMBER})"),
    "plain decimals": ("decimal(18, 2)", 1, f"concat({NUMBER}, '.25')"),
    "ISO dates": ("date", 1, f"date_format({MOMENT}, 'yyyy-MM-dd')"),
    "ISO timestamps": ("timestamp", 1, f"cast({MOMENT} AS string)"),
    "money": ("decimal(18, 2)", 1, f"concat('£1,000,', lpad({NUMBER}, 3, '0'), '.25')"),
    "dd/MM/yyyy": ("date", 1, f"date_format({MOMENT}, 'dd/MM/yyyy')"),
    "local timestamps": ("timestamp", 1, f"cast({MOMENT} AS string)"),
    "all failing": ("bigint", 1, "concat('x', id)"),
}


def cpu_seconds(action):
    """Of this process and its JVM, which other work on the machine disturbs less than it does the clock."""
    processes = [
        psutil.Process(),
        *(child for child in psutil.Process().children() if child.name() == "java"),
    ]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    action()
    return sum(sum(process.cpu_times()[:2]) for process in processes) - before


@pytest.mark.parametrize("case", CASES)
def test_speed(spark, sql_job, tmp_path, case):
    sql_type, width, spelling = CASES[case]
    names, path = [f"c{n}" for n in range(width)], str(tmp_path / "raw")
    texts = [f"{spelling.format(n=n)} AS {name}" for n, name in enumerate(names)]
    spark.range(ROWS, numPartitions=2).selectExpr("id AS _row", *texts).write.parquet(path)
    raw = spark.read.parquet(path)
    job = sql_job(f"select {', '.join(f'{n}::{sql_type} as {n}' for n in names)} from raw_shop_orders")
    style = TextStyle(date_order="dmy", timezone="Europe/London" if "local" in case else "UTC")

    def strict():
        return project_rows(job, None, raw, names, ["_row"], style, {}).rows

    rows = strict()
    plain = raw.selectExpr(*(f"try_cast(nullif({name}, '') AS {sql_type})" for name in names))
    analysis = cpu_seconds(strict)
    run, plain_run = (cpu_seconds(frame.write.format("noop").mode("overwrite").save) for frame in (rows, plain))
    print(f"\n{case} x{width}: {analysis=:.1f} {run=:.1f} {plain_run=:.1f}", flush=True)
    assert (rows.first()._failures is not None) == (case == "all failing")
