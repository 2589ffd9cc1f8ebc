"""Random histories of deliveries, code changes, ranges and crashes, and what each should end as."""

import errno
import os
import random
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import accumulate

import pytest

from terrace.errors import PlatformError
from terrace.run.withdraw import withdraw
from tests.shop import DAILY, SHOP, STAGING, sell

RUNNING = "jobs/gold/reporting/shop/fct_running.sql"
PROJECT = SHOP | {
    STAGING: SHOP[STAGING].replace("as int)", "as int) * 1"),
    DAILY: SHOP[DAILY].replace('F.sum("amount")', '(F.sum("amount") * 1)'),
    RUNNING: """
        /* {description: Running total., grain: [sold_date], date: sold_date} */
        select sold_date, sum(total) over (order by sold_date) as total from fct_daily
    """,
}
DAYS = ["02-26", "02-27", "02-28", "03-01", "03-02", "03-03"]


class Model:
    """The tables as a rebuild would give them, from nothing but what was sent."""

    def __init__(self):
        self.sent, self.withdrawn, self.factors = {}, set(), {STAGING: 1, DAILY: 1}

    def tables(self):
        sales = {}
        for delivered in sorted(self.sent.keys() - self.withdrawn):
            sales |= self.sent[delivered]
        daily, monthly = Counter(), Counter()
        for sold, amount in sales.values():
            daily[sold] += amount * self.factors[STAGING] * self.factors[DAILY]
        for sold, total in daily.items():
            monthly[f"{sold[:2]}-01"] += total
        running = dict(zip(sorted(daily), accumulate(daily[sold] for sold in sorted(daily)), strict=True))
        return {"fct_daily": dict(daily), "fct_monthly": dict(monthly), "fct_running": running}


@contextmanager
def storage_dying_after(steps):
    """From that step on nothing can be renamed, linked or cleaned up, as after a kill or on a full disk."""
    left = [steps]

    def guarded(real):
        def call(*arguments, **options):
            left[0] -= 1
            if left[0] < 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(PlatformError):
        for name in ("replace", "link", "unlink", "rmdir"):
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield


def play(box, seed, steps, run, read):
    """`run(*selectors, **options)` returns whether it completed, and `read(table)` gives totals by day."""
    chance, model, resent = random.Random(seed), Model(), set()

    def deliver():
        delivered = chance.choice([day for day in DAYS if day not in model.withdrawn])
        if delivered in model.sent:
            resent.add(delivered)
        # A file that is sent again has all its earlier keys, so it does not matter whether that one was loaded.
        keys = {*model.sent.get(delivered, ()), *chance.sample("abcdefgh", chance.randint(1, 3))}
        if chance.random() < 0.8 or delivered not in model.sent:
            model.sent[delivered] = {key: (chance.choice(DAYS), chance.randint(1, 9)) for key in sorted(keys)}
        sell(box, delivered, *(f"{key},{sold},{amount}" for key, (sold, amount) in model.sent[delivered].items()))

    def change_code():
        file, factor = chance.choice([STAGING, DAILY]), chance.randint(1, 3)
        box.edit(file, f") * {model.factors[file]}", f") * {factor}")
        model.factors[file] = factor

    def run_range():
        first, last = sorted(chance.choices(DAYS, k=2))
        assert run(first=first, last=last, force=chance.random() < 0.2)
        found, expected = read("fct_daily"), model.tables()["fct_daily"]
        inside = [day for day in DAYS if first <= day <= last]
        assert [found.get(day) for day in inside] == [expected.get(day) for day in inside]

    def run_part():
        assert run(chance.choice(["bronze", "+silver", "+fct_daily", "gold", "fct_monthly"]))

    def crash():
        with storage_dying_after(chance.randrange(60)):
            run()

    def toggle_withdrawal():
        if (once := sorted(model.sent.keys() - resent)) and len(model.withdrawn) < 2:
            assert run()
            delivered = chance.choice(once)
            withdraw(box.project, f"2026-{delivered}/sales.csv", "test", "ops", None, delivered in model.withdrawn)
            model.withdrawn ^= {delivered}

    def run_all():
        assert run()
        assert {table: read(table) for table in model.tables()} == model.tables()

    deliver()
    actions = [deliver, change_code, run_range, run_part, crash, toggle_withdrawal, run_all]
    for action in chance.choices(actions, [5, 2, 3, 1, 3, 1, 1], k=steps):
        action()
    run_all()
    assert {each.status for each in box.forecast().values()} == {"fresh"}
