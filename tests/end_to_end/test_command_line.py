import json
import os
import pty
import subprocess
import sys

import pytest

from tests.sandbox import TERRACE, Sandbox
from tests.shop import SHOP, SOURCE, at_least_zero, sell

pytestmark = pytest.mark.slow
NO_JAVA = os.environ | {"JAVA_HOME": "/nowhere"}


def test_a_project_from_init_to_a_refusal(tmp_path):
    root = tmp_path / "a café"
    subprocess.run([TERRACE, "init", root], check=True)
    assert subprocess.run([TERRACE, "run"], cwd=root / "jobs").returncode == 0
    box = Sandbox(root, SHOP | {"expectations/fct_daily.yml": at_least_zero("total")})
    sell(box, "03-01", "=1+1,03-01,10")

    no_java = box.command("run", env=NO_JAVA)
    assert no_java.returncode == 2
    assert "Install Java 21 or 17" in no_java.stderr.splitlines()[-1]
    assert "not built yet" in box.command("run", "--dry-run", env=NO_JAVA).stdout

    built = box.command("run")
    assert built.returncode == 0, built.stderr
    assert "fct_daily: built (1 row, 2 checks" in built.stdout
    assert "WARN" not in built.stderr
    versions = box.versions()
    assert box.command("run", env=NO_JAVA).returncode == 0
    assert box.versions() == versions

    answer = box.command("sql", "select *, 1.10 as x, null as y from reporting.fct_monthly", "--format", "json")
    assert json.loads(answer.stdout, parse_float=str) == [{"month": "2026-03-01", "total": 10, "x": "1.10", "y": None}]
    assert box.command("sql", "select id, -1 n from raw.raw_shop_sales", "--format", "csv").stdout == "id,n\n'=1+1,-1\n"
    missing = box.command("sql", "select * from fct_daily")
    assert (missing.returncode, missing.stderr.strip()) == (
        2, "error: there is no table named fct_daily. Did you mean reporting.fct_daily?",
    )  # fmt: skip

    sell(box, "03-02", "2,03-01,-15")
    for environment in (os.environ, NO_JAVA):
        refused = box.command("run", env=environment)
        assert refused.returncode == 1
        assert "fct_daily: expect_column_values_to_be_between(total): 1 of 1 row" in refused.stderr
    assert box.command("waive", "fct_daily", "--reason", "a real refund", env=NO_JAVA).returncode == 0
    assert box.command("withdraw", "landing/shop/2026-03-02/sales.csv", "--reason", "x", env=NO_JAVA).returncode == 0
    assert "1 delivery to take out" in box.command("status", env=NO_JAVA).stdout
    assert box.command("run", "--from", "2026-03-02", "--to", "2026-03-01").returncode == 2


def test_days_do_not_move_with_the_machines_time_zone(tmp_path):
    job = """
        /* {grain: [id], date: day} */
        select id, cast(at as timestamp) as at, cast(cast(at as timestamp) as date) as day from raw_shop_sales
    """
    found = []
    for zone in ("UTC", "Pacific/Auckland"):
        box = Sandbox(tmp_path / zone, {SOURCE: SHOP[SOURCE], "jobs/silver/staging/shop/stg_shop_sales.sql": job})
        box.deliver("shop/2026-03-01/a.csv", "id,at", "1,2026-03-01T23:30:00Z")
        box.deliver("shop/2026-03-02/a.csv", "id,at", "2,2026-03-02T00:30:00Z")
        for day in ("2026-03-01", "2026-03-02"):
            assert box.command("run", "--from", day, "--to", day, env=os.environ | {"TZ": zone}).returncode == 0
        found.append([(f"{at:%d %H:%M}", day.day) for _, at, day in box.rows("stg_shop_sales")])
    assert found == [[("01 23:30", 1), ("02 00:30", 2)]] * 2


def test_a_terminal_ends_with_a_table_and_commands_complete(tmp_path):
    box = Sandbox(tmp_path, {SOURCE: SHOP[SOURCE]})
    sell(box, "03-01", "1,03-01,10")
    screen, terminal = pty.openpty()
    subprocess.run([TERRACE, "run"], cwd=box.root, stdout=terminal, stderr=terminal, check=True)
    shown = os.read(screen, 100_000).decode()
    assert all(word in shown for word in ("raw_shop_sales", "rows", "checks", "seconds"))
    asking = {"_TERRACE_COMPLETE": "complete_bash", "COMP_WORDS": "terrace run raw", "COMP_CWORD": "2"}
    assert box.command(env=os.environ | asking).stdout.split() == ["raw_shop_sales"]


def test_planning_imports_no_heavy_library():
    code = "import sys, terrace.cli, terrace.run.runner; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyspark", "great_expectations", "airflow", "pyarrow", "deltalake"} & set(loaded)
