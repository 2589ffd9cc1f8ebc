"""What the payment files should give, in plain Python that shares nothing with the jobs or the generator."""

import csv
import json
import math
from collections import defaultdict
from datetime import UTC, datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

MINOR_PER_MAJOR = {"GBP": 100, "USD": 100, "EUR": 100, "JPY": 1}


def delivered_records(landing):
    """(id, created, category, currency, gross in minor units), in order of arrival."""
    files = [path for path in (landing / "payments").iterdir() if "control" not in path.name]
    for path in sorted(files, key=lambda path: (path.stem, path.suffix == ".csv")):
        with path.open(newline="") as file:
            yield from (map(_from_csv, csv.DictReader(file)) if path.suffix == ".csv" else map(_from_json, file))


def _from_json(line):
    record = json.loads(line)
    created = datetime.fromtimestamp(record["created"], UTC)
    return record["id"], created, record["reporting_category"], record["currency"].upper(), record["amount"]


def _from_csv(record):
    try:
        created = datetime.fromisoformat(f"{record['created_utc']}Z")
    except ValueError:
        created = None
    currency = record["currency"].upper()
    gross = Fraction(record["gross"]) * MINOR_PER_MAJOR.get(currency, 0)
    return record["balance_transaction_id"], created, record["reporting_category"], currency, gross


def staged(landing):
    """The kept (id, date, category, currency, gross), and the counts (raw, kept, superseded, rejected)."""
    records = list(delivered_records(landing))
    valid = [
        (id, created.astimezone(ZoneInfo("Europe/London")).date(), category, currency, int(gross))
        for id, created, category, currency, sent in records
        for gross in [-abs(sent) if category == "refund" else sent]
        if id and created and currency in MINOR_PER_MAJOR and gross.denominator == 1
    ]
    kept = sorted({row[0]: row for row in valid}.values())
    return kept, (len(records), len(kept), len(valid) - len(kept), len(records) - len(valid))


def revenue(kept, **tax_percent):
    months = defaultdict(lambda: {"charge": 0, "refund": 0, "tax": 0})
    for _, day, category, currency, gross in kept:
        if category in ("charge", "refund"):
            rate = Fraction(tax_percent.get(currency, 0), 100)
            tax = math.floor(abs(gross) * rate / (1 + rate) + Fraction(1, 2))
            month = months[day.replace(day=1), currency]
            month[category] += gross
            month["tax"] += tax if gross > 0 else -tax
    return sorted((*key, *sums.values(), sums["charge"] + sums["refund"] - sums["tax"]) for key, sums in months.items())
