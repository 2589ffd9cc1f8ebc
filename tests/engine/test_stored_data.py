"""A warehouse outlives its machine, and the release that wrote it."""

import shutil
from pathlib import Path

import pytest

from terrace.warehouse.format import FORMAT
from tests.sandbox import Sandbox
from tests.shop import totals

RELEASES = sorted(Path(__file__).parents[1].glob("releases/*.tar.gz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def restored(request, tmp_path, spark):
    """A project's code and a copy of its warehouse, in a new folder with no landing files."""
    shutil.unpack_archive(request.param, tmp_path / "restored", filter="data")
    return Sandbox(tmp_path / "restored")


def test_a_released_warehouse_opens_whole_and_carries_on(restored):
    box = restored
    assert {outcome.status for outcome in box.run().values()} == {"fresh"}
    assert totals(box) == {"03-01": 12, "03-02": 5}
    assert box.rows("deliveries", "count(*)", "event = 'withdrawn'") == [(1,)]
    history, masked = box.rows("snap_shop_buyers", "id, town"), box.rows("stg_shop_buyers", "id, email")
    assert history == [("b-0001", "Hull"), ("b-0001", "York")]

    box.deliver("shop/2026-03-06/sales.csv", "id,sold,amount", "2,2026-03-01,7")
    box.deliver("buyers/2026-03-06.csv", "id,town,email", "b-0001,York,a@example.com", "b-0002,Bath,b@example.com")
    box.run()
    assert totals(box) == {"03-01": 19}
    box.run(force=True)
    assert totals(box) == {"03-01": 19}
    # The erased buyer stays out, and the other's mask is made with the same key.
    assert (box.rows("snap_shop_buyers", "id, town"), box.rows("stg_shop_buyers", "id, email")) == (history, masked)


def test_a_newer_format_is_refused_and_left_alone(restored):
    restored.write("warehouse/_format", f"{FORMAT + 1}\n")
    before = sorted(restored.root.rglob("warehouse/*/*/**"))
    for command in (["status"], ["run"], ["sql", "select 1"], ["maintain"]):
        assert f"is in format {FORMAT + 1}" in restored.call(*command, expect=2)
    assert sorted(restored.root.rglob("warehouse/*/*/**")) == before
