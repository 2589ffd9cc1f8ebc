"""Eleven payments around the night when London's clocks go forward, and the figures that they give."""

import json
from collections import defaultdict
from datetime import datetime
from decimal import Decimal

from tests.sandbox import day

DELIVERIES = {
    "payments_2026-03-01.jsonl": ["txn_a 02-28 23:30 charge gbp 1200"],
    "payments_2026-03-02.jsonl": [],
    "payments_2026-03-30.jsonl": [
        "txn_b 03-29 23:30 charge gbp 2400",
        "txn_c 03-29 00:30 charge jpy 1100",
        "txn_d 03-29 12:00 refund gbp -600",
    ],
    "payments_2026-04-01.jsonl": [
        "txn_e 03-31 23:30 charge gbp 3999",
        "txn_f 03-31 10:00 charge usd 1999",
        "txn_g 03-31 11:00 payout gbp -5000",
    ],
    "payments_2026-04-03.csv": [
        "txn_f 04-01 09:00 charge usd 19.99",
        "txn_b 03-29 23:30 charge gbp 30.00",
        "txn_h 03-30 08:00 refund jpy -550",
        "txn_i 03-30 09:00 charge gbp 12.345",
    ],
}
REVENUE = [
    (day("02-01"), "GBP", 1200, 0, 200, 1000),
    (day("03-01"), "GBP", 3000, -600, 400, 2000),
    (day("03-01"), "JPY", 1100, -550, 0, 550),
    (day("04-01"), "GBP", 3999, 0, 667, 3332),
    (day("04-01"), "USD", 1999, 0, 0, 1999),
]
CSV_HEADER = (
    "balance_transaction_id,created_utc,available_on_utc,currency,gross,fee,net,"
    "reporting_category,source_id,customer_id,customer_email,customer_name,description"
)


def deliver(box, name, rows=None):
    rows = [row.split(" ") for row in (DELIVERIES[name] if rows is None else rows)]
    lines = [CSV_HEADER, *(_csv(*row) for row in rows)] if name.endswith(".csv") else [_json(*row) for row in rows]
    box.deliver(f"payments/{name}", *lines)
    amounts = defaultdict(list)
    for *_, currency, amount in rows:
        amounts[currency].append(Decimal(amount))
    totals = (f"{name},{currency},{len(own)},{sum(own)}" for currency, own in amounts.items())
    box.deliver(f"payments/{name}.control.csv", "file_name,currency,count,gross", *totals)


def _email(id):
    return "" if id in ("txn_g", "txn_h") else f" {id.upper()}@Example.com "


def _csv(id, date, time, category, currency, amount):
    created, email = f"2026-{date} {time}:00", _email(id)
    fields = (id, created, "2026-04-05 00:00:00", currency, amount, "1", str(Decimal(amount) - 1), category)
    return ",".join((*fields, f"ch{id[3:]}", "cus_1", email, "Customer 1", f'"Plan, monthly\n{email}"'))


def _json(id, date, time, category, currency, amount):
    details = {"email": _email(id) or None, "name": "Customer 1"}
    record = {
        "id": id,
        "created": int(datetime.fromisoformat(f"2026-{date} {time}Z").timestamp()),
        "available_on": 1775347200,
        "currency": currency,
        "amount": int(amount),
        "fee": 1,
        "net": int(amount) - 1,
        "reporting_category": category,
        "description": f"Plan, monthly\n{_email(id)}",
        "source": {"id": f"ch{id[3:]}", "customer": "cus_1", "billing_details": details},
    }
    return json.dumps(record)
