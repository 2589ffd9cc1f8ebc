"""Measures the figures in docs/airflow.md. Run it as `python -m tests.orchestration.timings`."""

import os
import tempfile
import time
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path

from tests.orchestration.live import Live, terrace
from tests.orchestration.projects import add_domain, deliver, expect_amounts_between, job, new_project

ORDERS_A_DAY = 1000
ROUNDS = 3


def five_layers(root):
    add_domain(new_project(root), "shop")
    large = "select id, day, amount from stg_shop_orders where amount > 50"
    job(root, "silver/modelling/shop/int_large", large, grain=["id"], date="day")
    job(
        root,
        "gold/reporting/shop/fct_large",
        "select day, count(*) as n from int_large group by day",
        date="day",
    )
    job(root, "gold/published/open/days", "select day, amount from fct_shop_days", owner="a", consumer="b")
    expect_amounts_between(root, "stg_shop_orders", 0, 100)
    return root


def land(root, days):
    for day in days:
        deliver(root, "shop", day, *((f"{day}-{n}", n % 100) for n in range(ORDERS_A_DAY)))


def timed(label, action, *arguments, **options):
    began = time.monotonic()
    action(*arguments, **options)
    print(f"{label}: {time.monotonic() - began:.1f} s (load {os.getloadavg()[0]:.1f})", flush=True)


def trigger(live, **form):
    assert live.trigger("shop", **form).ended() == "success"


def backfill(live, first, last):
    live.airflow_cli("backfill", "create", "--dag-id=shop", f"--from-date={first}", f"--to-date={last}")
    assert [run.ended() for run in live.runs("shop", run_type="backfill")] == ["success"] * 30


def measure(cold, warm):
    days = (date(2026, 1, 1) + timedelta(n) for n in count())
    history = list(islice(days, 30))
    land(cold, history)
    terrace(cold, "run")
    land(warm, history)
    timed("terrace up", terrace, warm, "up")
    live = Live(warm)
    trigger(live)
    for day in islice(days, ROUNDS):
        land(cold, [day])
        timed("one day, cold command line", terrace, cold, "run")
        land(warm, [day])
        timed("one day, Airflow", trigger, live)
    land(warm, month := list(islice(days, 30)))
    timed("30 days, one trigger", trigger, live, **{"from": str(month[0]), "to": str(month[-1])})
    land(warm, month := list(islice(days, 30)))
    timed("30 days, Airflow's backfill", backfill, live, month[0], month[-1])
    timed("nothing stale, Airflow", trigger, live)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = five_layers(Path(folder, "cold")), five_layers(Path(folder, "warm"))
        try:
            measure(cold, warm)
        finally:
            timed("terrace down", terrace, warm, "down")
