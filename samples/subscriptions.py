"""A made-up podcast service's daily files.

Listens are resent, come late or name an unknown episode. Subscriptions change plan and status, vanish and return.
Their status varies in case, and their updated_at moves when nothing has changed.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from pathlib import Path
from random import Random

PRICES_CENTS = {"basic": 1200, "premium": 2000, "annual": 12000}
STATUSES = ("active", "active", "paused", "cancelled")
SHOWS = (("Tides, Explained", "science"), ('The "Last" Word', "comedy"), ("Night Trains", "travel"))
EPISODES = 12
HEADERS = {
    "shows": ("show_id", "title", "category"),
    "episodes": ("episode_id", "show_id", "title", "published_at", "duration_seconds"),
    "subscriptions": ("subscription_id", "listener_id", "user_id", "plan", "status", "started_at", "updated_at"),
    "payments": ("payment_id", "subscription_id", "amount_cents", "status", "paid_at"),
}


@dataclass(slots=True)
class Subscription:
    id: str
    account: int
    plan: str
    started: datetime
    status: str = "active"
    is_deleted: bool = False


def write_demo(landing: Path) -> None:
    write_feed(landing, date(2026, 7, 1), date(2026, 7, 14))


def write_feed(landing: Path, first_day: date, last_day: date, accounts: int = 60, seed: int = 0) -> None:
    chance, folder, ids = Random(seed), landing / "wavelength", count(1)
    folder.mkdir(parents=True, exist_ok=True)
    subscriptions: list[Subscription] = []
    listens_due: dict[date, list[dict[str, object]]] = defaultdict(list)
    failed: list[Sequence[object]] = []
    for day in (first_day + timedelta(days) for days in range((last_day - first_day).days + 1)):
        midnight = datetime.combine(day, time(), UTC)
        _change_some(chance, subscriptions)
        for _ in range(max(1, accounts // 30) if subscriptions else accounts):
            plan, account = chance.choice(list(PRICES_CENTS)), chance.randrange(accounts)
            subscriptions.append(Subscription(f"S-{len(subscriptions):07}", account, plan, midnight))
        present = [each for each in subscriptions if not each.is_deleted]
        payments: list[Sequence[object]] = [(*row[:3], "succeeded", midnight) for row in failed[::2]]
        for each in (each for each in present if each.status == "active" and chance.random() < 0.1):
            status = "failed" if chance.random() < 0.15 else "succeeded"
            payments.append((f"pay_{next(ids)}", each.id, PRICES_CENTS[each.plan], status, midnight))
        failed = [row for row in payments if row[3] == "failed"]
        for _ in range(3 * accounts):
            listen = _listen(chance, f"l{next(ids)}", midnight, accounts)
            due = day + timedelta(chance.randint(1, 4) * (chance.random() < 0.05))
            listens_due[due].append(listen)
            if chance.random() < 0.05:
                listens_due[due + timedelta(1)].append(listen | {"seconds_played": 3600})
        _write_csv(folder, "shows", day, ((f"sh{number}", *show) for number, show in enumerate(SHOWS)))
        _write_csv(folder, "episodes", day, (_episode(number, first_day) for number in range(EPISODES + 1)))
        _write_csv(folder, "subscriptions", day, (_extracted(chance, each, midnight) for each in present))
        _write_csv(folder, "payments", day, payments)
        lines = (f"{json.dumps(listen)}\n" for listen in listens_due.pop(day, ()))
        (folder / f"listens_{day}.jsonl").write_text("".join(lines), encoding="utf-8")


def _change_some(chance: Random, subscriptions: Iterable[Subscription]) -> None:
    for each in subscriptions:
        if chance.random() < 0.03:
            each.plan = chance.choice(list(PRICES_CENTS))
        if chance.random() < 0.05:
            each.status = chance.choice(STATUSES)
        if chance.random() < (0.1 if each.is_deleted else 0.015):
            each.is_deleted = not each.is_deleted


def _extracted(chance: Random, each: Subscription, midnight: datetime) -> Sequence[object]:
    status = chance.choice((str.lower, str.upper, str.title))(each.status)
    updated = chance.choice((each.started, midnight))
    return each.id, f"L-{9000 + each.account}", f"u_{each.account}", each.plan, status, each.started, updated


def _episode(number: int, published: date) -> Sequence[object]:
    published_at = None if number == EPISODES else f"{published}T06:00:00Z"
    return f"e{number}", f"sh{number % len(SHOWS)}", f"Episode {number}", published_at, 3600


def _listen(chance: Random, id: str, midnight: datetime, accounts: int) -> dict[str, object]:
    return {
        "listen_id": id,
        "user_id": f"u_{chance.randrange(accounts + accounts // 4)}",
        "episode_id": "e99" if chance.random() < 0.02 else f"e{chance.randrange(EPISODES)}",
        "started_at": (midnight + timedelta(seconds=chance.randrange(86_400))).isoformat(),
        "seconds_played": chance.randint(5, 3600),
        "device": chance.choice(("phone", "car", "speaker")),
    }


def _write_csv(folder: Path, table: str, day: date, rows: Iterable[Sequence[object]]) -> None:
    with (folder / f"{table}_{day}.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([HEADERS[table], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landing", type=Path)
    parser.add_argument("--from", dest="first", type=date.fromisoformat, default=date(2026, 7, 1))
    parser.add_argument("--to", dest="last", type=date.fromisoformat, default=date(2026, 7, 14))
    parser.add_argument("--accounts", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    write_feed(given.landing, given.first, given.last, given.accounts, given.seed)


if __name__ == "__main__":
    main()
