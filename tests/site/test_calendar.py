from datetime import UTC, datetime

import pytest

from terrace.site.calendar import calendar_of
from terrace.warehouse.ledger import Delivery, Ledger
from tests.sandbox import Sandbox, day


@pytest.mark.parametrize(
    ("arrived", "freshness", "missing"),
    [
        ("03-01 03-02 03-03 03-06", "", "03-04 03-05"),
        ("03-01 03-02 03-03", ", freshness: {days: 15}", "03-04 03-05"),
        ("02-01 02-08 02-16 03-01 03-08", "", "02-23"),
        ("2025-10-01 2025-11-01 2025-12-01 02-01", "", "01-01"),
        ("01-03 01-20 02-25 03-01", "", ""),
        ("03-01 03-09", "", ""),
    ],
)
def test_a_date_is_missing_only_where_the_feed_has_a_rhythm(tmp_path, arrived, freshness, missing):
    box = Sandbox(tmp_path, {"jobs/bronze/raw/a.yml": f"tables: {{b: {{files: '*.csv'{freshness}}}}}"})
    same = {"hash": "", "stamp": (0, 0, 0), "load": 1, "pattern": 0, "loaded_at": datetime.now(UTC), "options": ""}
    deliveries = [Delivery(id=id, path=text, date=day(text), **same) for id, text in enumerate(arrived.split())]
    found = calendar_of(box.project.nodes["raw_a_b"], Ledger(deliveries=deliveries), day("03-20"))
    assert [date for date, (state, _) in found.items() if state == "missing"] == [str(day(d)) for d in missing.split()]
