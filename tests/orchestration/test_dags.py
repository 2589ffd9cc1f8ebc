import subprocess
import sys
from datetime import timedelta

import pytest
import yaml

from terrace.errors import ProjectError
from terrace.orchestration.dags import make_dags
from tests.orchestration.projects import add_domain, job, new_project, write


@pytest.fixture
def root(tmp_path):
    add_domain(new_project(tmp_path), "shop")
    job(tmp_path, "gold/reporting/finance/fct_tax", "select day from fct_shop_days")
    write(tmp_path, "conf/terrace.yml", "{}")
    return tmp_path


def configure(root, **schedules):
    write(root, "conf/terrace.yml", yaml.safe_dump({"schedules": schedules}))


def test_each_layer_has_a_build_and_a_gate(root):
    shop = make_dags(root)["shop"]

    assert {task.task_id: task.downstream_task_ids for task in shop.tasks} == {
        "build_raw": {"gate_raw", "build_staging"},
        "build_staging": {"gate_staging", "build_reporting"},
        "build_reporting": {"gate_reporting"},
        "gate_raw": set(),
        "gate_staging": set(),
        "gate_reporting": set(),
    }
    assert list(shop.params) == ["from", "to", "selector", "force", "waive", "reason"]


def test_a_domain_is_woken_by_the_tables_that_it_reads(root):
    dags = make_dags(root)
    [made] = dags["shop"].get_task("build_reporting").outlets

    assert made.name == "reporting.fct_shop_days"
    assert list(dags["finance"].timetable.asset_condition.objects) == [made]


def test_domains_run_daily_and_maintenance_weekly_unless_conf_says_otherwise(root):
    dags = make_dags(root)
    assert (dags["shop"].timetable.summary, dags["terrace_maintain"].timetable.summary) == (
        "@daily",
        "@weekly",
    )

    configure(root, default={"schedule": "@hourly"}, terrace_maintain={"schedule": "@monthly"})
    dags = make_dags(root)
    assert [dags[name].timetable.summary for name in ("shop", "terrace_maintain")] == ["@hourly", "@monthly"]


def test_retries_timeout_and_pool_come_from_conf_and_a_gate_is_never_retried(root):
    configure(root, default={"retries": 5}, shop={"timeout_minutes": 7, "pool": "heavy"})
    shop = make_dags(root)["shop"]
    build = shop.get_task("build_staging")

    assert (build.retries, build.execution_timeout, build.pool) == (5, timedelta(minutes=7), "heavy")
    assert shop.get_task("gate_staging").retries == 0


def test_a_wrong_cron_names_the_file_and_the_domain(root):
    configure(root, shop={"schedule": "nightly"})

    with pytest.raises(ProjectError, match=r"conf/terrace\.yml: the schedule of shop, 'nightly', is not"):
        make_dags(root)


def test_another_environment_has_its_own_dags_and_assets(root, monkeypatch):
    monkeypatch.setenv("TERRACE_ENV", "dev")
    dags = make_dags(root)

    assert set(dags) == {"dev__finance", "dev__shop", "dev__terrace_maintain"}
    assert dags["dev__shop"].get_task("build_reporting").outlets[0].name == "dev__reporting.fct_shop_days"


def test_parsing_imports_neither_spark_nor_great_expectations(root):
    script = "import runpy, sys; assert runpy.run_path('dags/terrace_dags.py')['shop']; print(*sys.modules)"
    parsed = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True)

    assert not {"pyspark", "great_expectations", "pandas"} & set(parsed.stdout.split())
