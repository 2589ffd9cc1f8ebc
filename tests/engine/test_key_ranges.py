"""A build skips the files whose keys cannot meet the new ones, and must never skip one that does."""

import pytest

from tests.shop import SALES, STAGING, sell

COPY = "jobs/silver/modelling/shop/int_sales.sql"


@pytest.fixture
def box(sandbox, small_files):
    box = sandbox(
        SALES | {COPY: "/* {grain: code, date: sold_date} */ select sold_date, amount as code from stg_shop_sales"}
    )
    for day in range(1, 8):
        sell(box, f"03-0{day}", *(f"é{day}{number},03-0{day},{day}{number}" for number in range(4)))
    box.run()
    assert len(box.files("stg_shop_sales")) == len(box.files("int_sales")) == 7
    return box


def test_a_correction_finds_its_row_at_the_edge_of_a_files_range(box):
    before = box.files("stg_shop_sales")
    sell(box, "03-08", "é33,03-03,1", "é40,03-04,2")
    box.run()
    assert box.rows("stg_shop_sales", "id, amount", "id in ('é33', 'é40')") == [("é33", 1), ("é40", 2)]
    assert len(before & box.files("stg_shop_sales")) == 5


def test_a_key_that_repeats_one_in_an_old_file_breaks_the_grain(box):
    sell(box, "03-08", "é80,03-08,23")
    assert "2 rows share 1 key" in box.run(expect=1)["int_sales"].messages[0]
    box.edit(STAGING, "duplicates: latest_arrival\n", "")
    box.run("stg_shop_sales")
    sell(box, "03-09", "é10,03-09,5")
    assert "2 rows share 1 key" in box.run(expect=1)["stg_shop_sales"].messages[0]


def test_null_keys_in_two_files_break_the_grain(box):
    sell(box, "03-08", "é80,03-08,", "é81,03-08,81")
    box.run()
    sell(box, "03-09", "é90,03-09,", "é91,03-09,91")
    assert "2 rows share 1 key" in box.run(expect=1)["int_sales"].messages[0]
