"""The DAGs on a real Airflow and a warm Spark server. The tests share one `terrace up`, and run in order."""

import json
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from datetime import date, timedelta
from ipaddress import ip_address

import httpx
import psutil
import pytest

from terrace.services import airflow_home, processes
from terrace.spark.server import running_server
from tests.orchestration.live import Live, eventually, terrace
from tests.orchestration.projects import (
    CRON,
    add_domain,
    deliver,
    expect_amounts_between,
    job,
    new_project,
    write,
)

pytestmark = pytest.mark.slow

MARCH = [date(2026, 3, 1) + timedelta(days) for days in range(30)]
OWNED = {"owner": "Sales", "consumer": "The board"}
STALLING_JOB = '''
from pyspark.sql import functions as F

from terrace import table


@table(grain=["day"])
def fct_stalling(stg_slow_orders):
    """Stalls on the executors for as long as a file says so, and shows that it is alive."""

    @F.udf("date")
    def stall(day):
        import pathlib
        import time

        while pathlib.Path({stall!r}).exists():
            pathlib.Path({pulse!r}).touch()
            time.sleep(0.1)
        return day

    return stg_slow_orders.select(stall("day").alias("day")).distinct()
'''


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    root = tmp_path_factory.mktemp("up") / "café lake"
    new_project(root, history={"schedule": CRON, "pool": "long_jobs"})
    for domain in ("shop", "gated", "history"):
        add_domain(root, domain)
    job(root, "gold/reporting/finance/fct_tax", "select day, amount div 10 as tax from fct_shop_days")
    job(root, "gold/reporting/shop/obt_tax", "select day, tax from fct_tax")
    job(root, "gold/reporting/gated/dim_days", "select distinct day from stg_gated_orders")
    job(root, "gold/published/open/gated_days", "select day, amount from fct_gated_days", **OWNED)
    job(root, "gold/published/open/gated_calendar", "select day from dim_days", **OWNED)
    expect_amounts_between(root, "fct_gated_days", 0, 100)
    add_domain(root, "slow")
    flags = {"stall": str(root / "stall"), "pulse": str(root / "pulse")}
    code = STALLING_JOB.format(**flags)
    write(root, "jobs/gold/reporting/slow/fct_stalling.py", code)
    write(root, ".terrace/airflow/airflow.cfg", "[core]\nsimple_auth_manager_users = admin:admin,viewer:viewer\n")
    try:
        with ExitStack() as taken:
            for usual in (8080, 15002):
                with suppress(OSError):
                    taken.enter_context(socket.create_server((processes.LOOPBACK, usual)))
            printed = terrace(root, "up").stdout
        running = Live(root)
        running.printed = printed
        yield running
    finally:
        terrace(root, "down")


def service_processes(live):
    """Found by descent, which is independent of how `terrace down` finds them."""
    roots = [psutil.Process(pid) for pid in (*live.airflow.pids, running_server(live.project).pid)]
    return [*roots, *(child for root in roots for child in root.children(recursive=True))]


def settled(live, *dags):
    def quiet():
        return not any(live.runs(dag, state=["queued", "running"]) for dag in dags)

    # An asset's event becomes a run on the scheduler's next loop.
    eventually(lambda: quiet() and not time.sleep(2) and quiet())


def test_up_finds_free_ports_and_says_how_to_get_in(live):
    assert live.airflow.port != 8080
    assert running_server(live.project).port != 15002
    for fact in (live.airflow.url, "user admin", "passwords.json", "/data-docs/site/", "SPARK_REMOTE"):
        assert fact in live.printed
    assert live.call("GET", "pools/long_jobs")["slots"] > 0


def test_a_second_up_starts_nothing(live):
    before = running_server(live.project)

    assert terrace(live.root, "up").stdout == live.printed
    assert (Live(live.root).airflow, running_server(live.project)) == (live.airflow, before)


def test_a_trigger_with_no_date_builds_gold_and_wakes_the_domains_that_read_it(live):
    deliver(live.root, "shop", "2026-03-01", ("a", 30), ("b", 40))
    run = live.trigger("shop")

    assert run.ended() == "success"
    assert set(run.states().values()) == {"success"}
    settled(live, "shop", "finance")
    both = "select day, amount, tax from reporting.fct_shop_days join reporting.obt_tax using (day)"
    assert live.sql(both) == [("2026-03-01", 70, 7)]


def test_domains_that_read_each_other_come_to_rest(live):
    for dag in ("finance", "shop"):
        assert [run.ended() for run in live.runs(dag, run_type="asset_triggered")] == ["success"]


def test_a_run_with_nothing_stale_ends_at_its_first_task(live):
    before = live.commits()
    run = live.trigger("shop")

    assert run.ended() == "success"
    assert [task for task, state in run.states().items() if state != "skipped"] == ["build_raw"]
    assert live.commits() == before


def test_plain_pyspark_reads_a_gold_table_by_name(live):
    [export] = [line.removeprefix("PySpark") for line in live.printed.splitlines() if "SPARK_REMOTE" in line]
    script = (
        "from pyspark.sql import SparkSession;"
        "print(SparkSession.builder.getOrCreate().table('reporting.fct_shop_days').first().amount)"
    )
    command = ["sh", "-c", f'{export}; exec "$0" -c "$1"', sys.executable, script]

    assert subprocess.run(command, capture_output=True, text=True, timeout=120).stdout == "70\n"


def test_a_wrong_form_fails_at_once_and_is_not_retried(live):
    run = live.trigger("shop", selector="fct_shop_day")

    assert run.ended() == "failed"
    assert run.tasks()["build_raw"]["try_number"] == 1
    assert "Did you mean fct_shop_days?" in run.log("build_raw")


def test_refused_data_turns_its_gate_red_and_holds_back_only_what_it_feeds(live):
    deliver(live.root, "gated", "2026-03-01", ("a", 10))
    assert live.trigger("gated").ended() == "success"
    deliver(live.root, "gated", "2026-03-02", ("b", 500))
    run = live.trigger("gated")

    assert run.ended() == "failed"
    not_green = {task: state for task, state in run.states().items() if state != "success"}
    assert not_green == {"gate_reporting": "failed", "gate_published": "skipped"}
    assert run.tasks()["gate_reporting"]["try_number"] == 1
    for fact in ("fct_gated_days", "expect_column_values_to_be_between", "1 of 2 rows"):
        assert fact in run.log("gate_reporting")
    assert "blocked" in run.log("gate_published")
    assert gated_totals(live) == (10, 10, 2)


def gated_totals(live):
    [totals] = live.sql(
        "select (select sum(amount) from reporting.fct_gated_days) as reporting,"
        " (select sum(amount) from published_reporting__open.gated_days) as published,"
        " (select count(*) from published_reporting__open.gated_calendar) as days"
    )
    return totals


def test_a_red_gate_links_to_its_data_docs_page_for_operators(live):
    [red] = live.runs("gated", state="failed")
    link = red.link("gate_reporting")
    with httpx.Client(trust_env=False) as browser:
        assert "/auth/login" in browser.get(link).headers["location"]
        login = {
            "username": "viewer",
            "password": json.loads(airflow_home.password_file(live.project).read_text())["viewer"],
        }
        browser.cookies["_token"] = browser.post(f"{live.airflow.url}/auth/token", json=login).json()["access_token"]
        assert browser.get(link).status_code == 403
        login = {"username": "admin", "password": airflow_home.password(live.project)}
        browser.cookies["_token"] = browser.post(f"{live.airflow.url}/auth/token", json=login).json()["access_token"]

        assert "fct_gated_days" in browser.get(link).raise_for_status().text
        assert "fct_gated_days" in browser.get(f"{live.airflow.url}/data-docs/").raise_for_status().text
        facts = browser.get(f"{live.airflow.url}/data-docs/site/facts.js").raise_for_status().text
        assert '"gate": "refused"' in facts.replace("\\", "")


def test_a_gate_stays_red_until_a_corrected_delivery_comes(live):
    before = live.commits()
    again = live.trigger("gated")
    assert (again.ended(), again.states()["gate_reporting"]) == ("failed", "failed")
    assert live.commits() == before

    deliver(live.root, "gated", "2026-03-03", ("b", 50, "2026-03-02"))
    assert live.trigger("gated").ended() == "success"
    assert gated_totals(live) == (60, 60, 2)


def test_an_operator_waives_a_true_surprise_from_the_form(live):
    deliver(live.root, "gated", "2026-03-31", ("c", 900))
    assert live.trigger("gated").ended() == "failed"
    run = live.trigger("gated", waive="fct_gated_days", reason="The month-end sale.")

    assert run.ended() == "success"
    assert gated_totals(live) == (960, 960, 3)


HISTORY = "select day, amount from reporting.fct_history_days order by day"


def test_a_backfill_at_default_settings_builds_exactly_its_dates_in_one_pass(live):
    for day in (date(2026, 2, 28), *MARCH, date(2026, 3, 31)):
        deliver(live.root, "history", day, (f"{day}", 1))
    assert live.trigger("history").ended() == "success"
    for day in (date(2026, 2, 28), *MARCH, date(2026, 3, 31)):
        deliver(live.root, "history", day, (f"{day}", day.day + 1))
    before = live.commits()

    live.airflow_cli("backfill", "create", "--dag-id=history", "--from-date=2026-03-01", "--to-date=2026-03-30")
    runs = live.runs("history", run_type="backfill")

    assert [run.ended() for run in runs] == ["success"] * 30
    assert sum(run.states()["gate_reporting"] == "success" for run in runs) == 1
    assert sum("fct_history_days" in path.parts for path in live.commits() - before) == 1
    backfilled = live.sql(HISTORY)
    assert backfilled == [("2026-02-28", 1), *((str(day), day.day + 1) for day in MARCH), ("2026-03-31", 1)]
    terrace(live.root, "run", "domain:history", "--force")
    assert live.sql(HISTORY) == [("2026-02-28", 29), *backfilled[1:-1], ("2026-03-31", 32)]


def test_a_forced_backfill_in_reverse_redoes_once_the_dates_that_have_had_a_run(live):
    for day in MARCH[:4]:
        deliver(live.root, "history", day, (f"{day}", 77))
    # A DAG has one backfill at a time, and Airflow notices only now and then that one is over.
    eventually(lambda: all(b["completed_at"] for b in live.call("GET", "backfills", dag_id="history")["backfills"]))
    earlier = {run.id for run in live.runs("history")}
    span = ("--from-date=2026-03-01", "--to-date=2026-03-03")
    how = ("--run-backwards", '--dag-run-conf={"force": true}')
    live.airflow_cli("backfill", "create", "--dag-id=history", *span, *how)
    runs = [run for run in live.runs("history") if run.id not in earlier]

    assert [run.ended() for run in runs] == ["success"] * 3
    assert sorted(run.states()["gate_reporting"] for run in runs) == ["skipped", "skipped", "success"]
    assert [amount for _, amount in live.sql(HISTORY)[1:5]] == [77, 77, 77, 5]


def test_the_form_builds_a_range_with_both_its_ends(live):
    for day in MARCH[9:13]:
        deliver(live.root, "history", day, (f"{day}", 88))

    assert live.trigger("history", **{"from": "2026-03-10", "to": "2026-03-12"}).ended() == "success"
    assert [amount for _, amount in live.sql(HISTORY)[9:14]] == [10, 88, 88, 88, 14]


def test_maintenance_runs_and_makes_nothing_stale(live):
    assert live.trigger("terrace_maintain").ended() == "success"
    run = live.trigger("shop")

    assert (run.ended(), run.states()["gate_raw"]) == ("success", "skipped")


def stalled_run(live, day):
    (live.root / "stall").touch()
    (live.root / "pulse").unlink(missing_ok=True)
    deliver(live.root, "slow", day, (day, 1))
    run = live.trigger("slow")
    eventually((live.root / "pulse").exists)
    return run


def test_killing_a_task_cancels_its_spark_work_and_clearing_it_reruns_it(live):
    run = stalled_run(live, "2026-03-01")
    run.mark_failed("build_reporting")

    eventually(lambda: time.time() - (live.root / "pulse").stat().st_mtime > 3, seconds=45)
    assert run.ended() == "failed"
    (live.root / "stall").unlink()
    run.clear("build_reporting")
    assert run.ended() == "success"
    assert live.sql("select day from reporting.fct_stalling") == [("2026-03-01",)]


def test_nothing_listens_off_loopback(live):
    sockets = [found for process in service_processes(live) for found in process.net_connections()]
    hosts = [ip_address(found.laddr.ip) for found in sockets if found.status == psutil.CONN_LISTEN]

    assert len(hosts) >= 2
    assert all(host.is_loopback for host in hosts)


def test_secrets_are_only_in_private_files(live):
    secrets = [airflow_home.password(live.project).encode(), running_server(live.project).token.encode()]
    files = [path for path in live.project.runtime_path.rglob("*") if path.is_file()]
    holders = [path for path in files if any(secret in path.read_bytes() for secret in secrets)]
    holders.append(airflow_home.home(live.project) / "airflow.cfg")

    assert len(holders) >= 3
    assert {stat.S_IMODE(path.stat().st_mode) for path in holders} == {0o600}


def test_a_lost_server_is_reported_in_seconds_and_the_retry_completes(live):
    run = stalled_run(live, "2026-03-02")
    psutil.Process(running_server(live.project).pid).kill()
    (live.root / "stall").unlink()

    def first_try_is_over():
        task = run.tasks()["build_reporting"]
        return task["state"] == "up_for_retry" or task["try_number"] > 1

    eventually(first_try_is_over, seconds=20)
    assert "connection to Spark was lost" in run.log("build_reporting")
    assert run.ended() == "success"
    terrace(live.root, "up")
    assert live.sql("select count(*) from reporting.fct_stalling") == [(2,)]


def test_down_leaves_no_process_even_while_a_task_runs(live):
    stalled_run(live, "2026-03-03")
    started = service_processes(live)
    terrace(live.root, "down")

    assert [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    assert "Nothing was running" in terrace(live.root, "down").stderr
