"""docker-compose.yml without a Docker engine. Its Airflow is a stock one on PostgreSQL, as a team's own would be."""

import base64
import json
import os
import secrets
import subprocess
import tempfile
from datetime import date
from pathlib import Path

import httpx
import pyarrow as pa
import pytest
from deltalake import write_deltalake

from tests import servers
from tests.orchestration.compose import ANALYST, SECRETS, Stack, compose_config
from tests.orchestration.live import BIN, Live, beeline, eventually, over_connect
from tests.orchestration.projects import add_domain, deliver, expect_amounts_between, job, new_project, write

THEIR_DAG = """
import shutil
from pathlib import Path

from airflow.sdk import DAG, Asset, task

from terrace.airflow import task_group
from terrace.project.load import load_settings


def new_worker(context):
    shutil.rmtree(load_settings(Path(__file__)).runtime_path, ignore_errors=True)


with DAG("theirs", params={"their_own": 1}):

    @task(outlets=[Asset("s3://crm/exported")])
    def announce():
        pass

    task_group(__file__, "+fct_crm_days", "+fct_erp_days", group_id="marts", pre_execute=new_worker) >> announce()
"""
NOTIFIER = """
from pathlib import Path

from airflow.sdk import BaseNotifier


class ToFile(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, path, text):
        super().__init__()
        self.path, self.text = path, text

    def notify(self, context):
        with Path(self.path).open("a") as file:
            file.write(self.text)
"""


def test_compose_accepts_the_file_only_with_every_secret_and_it_is_closed_by_default():
    given = dict.fromkeys(SECRETS, "x")
    for name in SECRETS:
        assert name in compose_config({key: value for key, value in given.items() if key != name}).stderr
    services = json.loads(compose_config(given).stdout)["services"]
    for name, service in services.items():
        assert service["user"] in ("postgres", "terrace", "analyst")
        assert service["image"].partition(":")[2][0].isdigit()
        assert "healthcheck" in service or name == "prepare"
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
    analysts = services.pop("analysts")
    assert {each["source"]: each.get("read_only") for each in analysts["volumes"]} == {
        "warehouse": True,
        "analyst-home": None,
    }
    assert not any(analysts["networks"].keys() & service["networks"].keys() for service in services.values())


def their_project(root, database, told):
    notify = {"notifier": "notifiers.ToFile", "path": str(told), "text": "{{ ti.task_id }} says {{ exception }}"}
    new_project(root, marts={"notify": notify}, shop={"assets": ["s3://crm/exported"], "notify": notify})
    add_domain(root, "shop")
    late = {"files": "shop/{date}/orders.csv", "freshness": {"days": 1, "severity": "warning"}}
    write(root, "jobs/bronze/raw/shop.yml", json.dumps({"tables": {"orders": late}}))
    jdbc = {"url": database.jdbc(), "table": "orders", "user": database.user, "password": "${conn.erp.password}"}
    for name, origin in (("crm", {"delta": str(root.parent / "crm")}), ("erp", {"jdbc": jdbc})):
        write(root, f"jobs/bronze/raw/{name}.yml", json.dumps({"tables": {"orders": origin}}))
        columns = "id, cast(day as date) as day, cast(amount as int) as amount"
        job(root, f"silver/staging/{name}/stg_{name}_orders", f"select {columns} from raw_{name}_orders", grain=["id"])
        job(
            root,
            f"gold/reporting/{name}/fct_{name}_days",
            f"select day, sum(amount) as amount from stg_{name}_orders group by day",
        )
    expect_amounts_between(root, "fct_erp_days", 0, 100)
    write(root, "dags/theirs.py", THEIR_DAG)
    write(root, "dags/notifiers.py", NOTIFIER)
    return root


@pytest.mark.slow
def test_the_services_run_a_teams_own_dag_over_their_tables_and_serve_analysts_only_gold(spark):
    if os.geteuid() or subprocess.run(["test", "-r", BIN / "terrace"], user=ANALYST).returncode:
        pytest.skip("needs root, and an installation that a second user can run")
    with tempfile.TemporaryDirectory() as name, servers.postgres() as database:
        (folder := Path(name)).chmod(0o755)
        given = {name: secrets.token_hex(12) for name in SECRETS} | {"POSTGRES_PASSWORD": database.password}
        given["AIRFLOW_FERNET_KEY"] = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
        root = their_project(folder / "project", database, told := folder / "told.txt")
        deliver(folder / "data", "shop", "2026-03-01", ("a", 30))

        def crm_adds(id, amount):
            rows = pa.table({"id": [id], "day": [date(2026, 3, 1)], "amount": [amount]})
            write_deltalake(folder / "crm", rows, mode="append")

        crm_adds(1, 10)
        database.execute("create table orders as select 1 as id, date '2026-03-01' as day, 20 as amount")
        with Stack(folder, root, database, given) as stack:
            stack.up()
            url, password = f"http://127.0.0.1:{stack.ports['8080']}", given["TERRACE_ANALYSTS_PASSWORD"]
            login = {"username": "admin", "password": given["TERRACE_AIRFLOW_PASSWORD"]}
            token = httpx.post(f"{url}/auth/token", json=login, trust_env=False, timeout=60).json()["access_token"]
            headers = {"Authorization": f"Bearer {token}"}
            live = Live(root, httpx.Client(base_url=f"{url}/api/v2/", headers=headers, trust_env=False, timeout=60))
            live.call(
                "POST", "connections", {"connection_id": "erp", "conn_type": "generic", "password": database.password}
            )
            eventually(lambda: all(live.api.get(f"dags/{dag}").is_success for dag in ("theirs", "shop")), 120)
            notebook = f"sc://localhost:{stack.ports['15003']}/;token={password}"
            both = "select c.amount, e.amount from reporting.fct_crm_days c join reporting.fct_erp_days e using (day)"

            first = live.trigger("theirs")
            assert first.ended() == "success", [
                first.log(task) for task, state in first.states().items() if state == "failed"
            ]
            (woken,) = eventually(lambda: live.runs("shop", run_type="asset_triggered"), 120)
            assert woken.ended() == "success"
            assert "gate_raw says raw_shop_orders" in told.read_text()
            assert "freshness: the last good delivery is dated 2026-03-01" in told.read_text()

            eventually(lambda: len(over_connect(notebook, "show tables in reporting")) == 3, 60)
            assert over_connect(notebook, both) == [[10, 20]]

            crm_adds(2, 1)
            database.execute("update orders set amount = 22")
            assert live.trigger("theirs").ended() == "success"
            warehouse = folder / "data/warehouse"
            (raw_file,) = warehouse.glob("data_lake/shop_orders/*/*.parquet")
            forbidden = (
                "select count(*) from raw.raw_shop_orders",
                f"select count(*) from parquet.`{raw_file}`",
                f"select count(*) from delta.`{warehouse}/staging/stg_shop_orders`",
                "insert into reporting.fct_crm_days values (date'2026-03-01', 1000)",
            )
            answer = beeline(f"jdbc:hive2://127.0.0.1:{stack.ports['10001']}", password, *forbidden, both)
            assert (answer.stdout.split(), answer.stderr.count("Error: ")) == (["11,22"], 4), answer.stderr[-3000:]

            database.execute("update orders set amount = 500")
            refused = live.trigger("theirs")
            assert refused.ended() == "failed"
            states = refused.states()
            assert (states["marts.gate_reporting"], states["announce"]) == ("failed", "upstream_failed")
            eventually(lambda: "marts.gate_reporting says fct_erp_days: refused" in told.read_text(), 60)

        assert ("fct_erp_days",) in database.execute('select "TBL_NAME" from "TBLS"')
        logs = "".join(path.read_text(errors="replace") for path in folder.rglob("*.log"))
        assert [name for name, value in given.items() if value in logs] == []
