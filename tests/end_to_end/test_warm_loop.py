"""The working loop over Spark Connect, where plans and errors reach the client differently."""

import json
import subprocess
import sys

import pytest

from tests.engine.test_loop import BULLETIN, PROJECT
from tests.sandbox import Sandbox
from tests.shop import DAILY, sell

SNAPSHOT = {"jobs/silver/snapshots/shop/snap_sales.sql": "/* grain: id */ select id, amount from stg_shop_sales"}
USERS_TEST = """
    def test_daily(check_job):
        sales = [{"sold_date": "2026-03-01", "amount": amount} for amount in (1, 2)]
        check_job("fct_daily", {"stg_shop_sales": sales}, [{"total": 2}])
"""


@pytest.mark.slow
def test_a_job_is_changed_checked_and_compared_on_the_warm_server(tmp_path):
    box = Sandbox(tmp_path, PROJECT | SNAPSHOT | {"test_daily.py": USERS_TEST})

    def said(*arguments, expect=0):
        done = box.command(*arguments)
        assert done.returncode == expect, done.stderr
        return done.stdout

    sell(box, "03-01", "1,03-01,10", "2,03-01,5")
    sell(box, "03-02", "2,03-01,6")
    try:
        said("up", "--no-airflow")
        said("run")
        assert box.rows("snap_sales", "id, amount") == [("1", 10), ("2", 5), ("2", 6)]
        box.edit(DAILY, '"amount"', '"amont"')
        assert f"{DAILY}:" in said("check", expect=2)
        box.edit(DAILY, 'F.sum("amont")', 'F.max("amount")')
        assert "fct_daily.total changes from bigint to int, and it reaches" in said("check")
        assert json.loads(said("show", "bulletin", "--format", "json")) == [{"month": "2026-03-01", "doubled": 20}]
        assert "stg_shop_sales.amount" in said("compile", "fct_daily")
        said("run", "state:modified+", "--env", "dev")
        assert "total=16  total=10" in said("diff", "fct_daily", "--env", "dev")
        subprocess.run([sys.executable, "-m", "pytest", "-q", "test_daily.py"], cwd=box.root, check=True)
        (box.root / BULLETIN).unlink()
        said("retire", "bulletin")
        said("sql", "select * from published_reporting__open.bulletin", expect=2)
    finally:
        said("down")
