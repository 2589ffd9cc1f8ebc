"""A small project with one domain for each story, so that the stories can share one Airflow."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import yaml

DAG_FILE = Path(__file__).parents[2] / "dags" / "terrace_dags.py"
# Far from now, so that no scheduled run starts during a test, and never midnight.
CRON = f"30 {(datetime.now(UTC).hour + 12) % 24} * * *"


def write(root, file, text):
    (root / file).parent.mkdir(parents=True, exist_ok=True)
    (root / file).write_text(text)


def job(root, file, query, **header):
    header = {"description": "For a test.", "grain": ["day"], **header}
    write(root, f"jobs/{file}.sql", f"/*\n{yaml.safe_dump(header)}*/\n{query}\n")


def new_project(root, **schedules):
    default = {"schedule": None, "retries": 1, "retry_delay_seconds": 1}
    config = {
        "locations": {"settle_seconds": 0},
        "spark": {"memory": "2g"},
        "schedules": {"default": default, "terrace_maintain": {"schedule": None}, **schedules},
    }
    write(root, "conf/terrace.yml", yaml.safe_dump(config))
    (root / "dags").mkdir()
    shutil.copy(DAG_FILE, root / "dags")
    return root


def add_domain(root, name):
    """Orders, staged, and summed by day."""
    source = {"tables": {"orders": {"files": f"{name}/{{date}}/orders.csv"}}}
    write(root, f"jobs/bronze/raw/{name}.yml", yaml.safe_dump(source))
    job(
        root,
        f"silver/staging/{name}/stg_{name}_orders",
        f"select id, cast(day as date) as day, cast(amount as int) as amount from raw_{name}_orders",
        grain=["id"],
        date="day",
        duplicates="latest_arrival",
    )
    job(
        root,
        f"gold/reporting/{name}/fct_{name}_days",
        f"select day, sum(amount) as amount from stg_{name}_orders group by day",
        date="day",
    )


def expect_amounts_between(root, table, low, high):
    bounds = {"column": "amount", "min_value": low, "max_value": high}
    suite = {"expectations": [{"type": "expect_column_values_to_be_between", "kwargs": bounds}]}
    write(root, f"expectations/{table}.yml", yaml.safe_dump(suite))


def deliver(root, domain, day, *orders):
    """Each order is an id and an amount, and then its day if that is not the delivery's."""
    rows = "".join(f"{key},{(*other_day, day)[0]},{amount}\n" for key, amount, *other_day in orders)
    write(root, f"landing/{domain}/{day}/orders.csv", f"id,day,amount\n{rows}")
