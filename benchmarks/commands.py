"""Times the commands on the demo and on a hundred times its data, cold and warm."""

import shlex
from datetime import date
from pathlib import Path

from benchmarks.contenders.terrace_project import terrace
from benchmarks.files import CACHE, emptied
from benchmarks.measure import measure
from samples import health, payments, rtt, subscriptions, urban_health

SCALES = (1, 100)
WITHOUT_SPARK = ("run", "status", "ls", "site", "grants", "erase patient 0 --reason x --dry-run", "maintain")
WITH_SPARK = (
    "check",
    "run fct_monthly_revenue --force",
    "sql 'select count(*) from reporting.fct_wl_pathway_current'",
    "metric people_waiting --by provider_code",
    "show stg_stripe_payments",
    "compile fct_monthly_revenue",
    "trace stg_stripe_payments txn_0",
    "trace fct_monthly_revenue.revenue_minor",
    "diff fct_monthly_revenue --env dev",
)


def write_feeds(landing: Path, scale: int) -> None:
    health.write_feeds(landing, people=600 * scale)
    payments.write_feed(landing, date(2026, 1, 1), date(2026, 2, 28), per_day=20 * scale)
    rtt.write_feed(landing, date(2025, 12, 1), months=3, providers=6 * scale)
    subscriptions.write_feed(landing, date(2026, 7, 1), date(2026, 7, 14), accounts=60 * scale)
    urban_health.write_feeds(landing, records=300 * scale)


def time_commands(scale: int) -> None:
    root = emptied(CACHE / "commands")

    def timed(line: str, label: str = "cold") -> None:
        run = measure(terrace(root, *shlex.split(line)), leaves_servers=line.startswith("up"))
        print(f"| {scale}x | {label} | `{line}` | {run.seconds:.1f} |", flush=True)

    timed("init . --examples")
    write_feeds(root / "landing", scale)
    for line in ("run", "site", "run fct_monthly_revenue --env dev"):
        timed(line, "first")
    for line in (*WITHOUT_SPARK, *WITH_SPARK):
        timed(line)
    try:
        timed("up --no-airflow")
        for line in WITH_SPARK:
            timed(line, "warm")
    finally:
        timed("down", "warm")


if __name__ == "__main__":
    for each in SCALES:
        time_commands(each)
