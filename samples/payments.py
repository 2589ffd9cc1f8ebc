"""A made-up payment provider's daily files, with their control files.

The feed has days with no payments, repeated records, refunds with either sign, untidy emails, late records,
corrections that move a payment to another day, and a few rows that staging must set aside.
"""

import argparse
import csv
import json
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

CURRENCIES = {"gbp": 55, "usd": 20, "eur": 15, "jpy": 10}
CATEGORIES = {"charge": 85, "refund": 8, "payout": 3, "fee": 3, "dispute": 1}
CSV_HEADER = (
    *("balance_transaction_id", "created_utc", "available_on_utc", "currency", "gross", "fee", "net"),
    *("reporting_category", "source_id", "customer_id", "customer_email", "customer_name", "description"),
)
SETTLEMENT = timedelta(days=2)


@dataclass(frozen=True, slots=True)
class Payment:
    id: str
    created: datetime | None
    category: str
    currency: str
    gross_minor: Decimal
    fee_minor: int = 0
    customer: str | None = None
    email: str | None = None

    @property
    def description(self) -> str:
        return f'Plan "Team", monthly\nReceipt to {self.email}' if self.email else self.category


def write_demo(landing: Path) -> None:
    write_feed(landing, date(2026, 1, 1), date(2026, 2, 28))


def write_feed(
    landing: Path,
    first_day: date,
    last_day: date,
    per_day: int = 20,
    seed: int = 0,
    bad_rows: int = 4,
    cut_short: Collection[date] = (),
) -> None:
    """Each day's payments are delivered the next day. A delivery in `cut_short` loses its last JSON line."""
    random, folder = Random(seed), landing / "payments"
    days = [first_day + timedelta(offset) for offset in range((last_day - first_day).days + 1)]
    bad_days = random.choices(days, k=bad_rows)
    correctable = deque[Payment](maxlen=40 * per_day)
    for day in days:
        delivered = day + timedelta(1)
        count = 0 if random.random() < 0.03 else random.randint(per_day // 2, per_day * 3 // 2)
        payments = [_payment(random, day) for _ in range(count)]
        correctable += payments
        repeats = [payment for payment in payments if random.random() < 0.01]
        write_json(folder, delivered, payments + repeats, is_cut_short=delivered in cut_short)

        extras = [_spoiled(_payment(random, day), kind) for kind, on in enumerate(bad_days) if on == day]
        if correctable and random.random() < 0.25:
            for _ in range(1 + per_day // 20):
                extras.append(_corrected(random, random.choice(correctable), first_day, day))
                extras.append(_payment(random, _recent_day(random, first_day, day)))
        if extras:
            write_csv(folder, delivered, extras)


def write_json(folder: Path, delivered: date, payments: Sequence[Payment], is_cut_short: bool = False) -> None:
    path = folder / f"payments_{delivered}.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{json.dumps(_record(each))}\n" for each in (payments[:-1] if is_cut_short else payments))
    _write_control(path, [(payment.currency, payment.gross_minor) for payment in payments])


def write_csv(folder: Path, delivered: date, payments: Sequence[Payment]) -> None:
    path = folder / f"payments_{delivered}.csv"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([CSV_HEADER, *map(_line, payments)])
    _write_control(path, [(each.currency, _major(each.gross_minor, each.currency)) for each in payments])


def _payment(random: Random, day: date) -> Payment:
    (currency,) = random.choices(list(CURRENCIES), list(CURRENCIES.values()))
    (category,) = random.choices(list(CATEGORIES), list(CATEGORIES.values()))
    amount, number = random.randint(300, 20_000), random.randint(1, 5_000)
    is_positive = category == "charge" or (category == "refund" and random.random() < 0.2)
    has_customer = category in ("charge", "refund") and random.random() < 0.9
    email = random.choice(("customer{}@example.com", "Customer{}@Example.com", " customer{}@example.com "))
    return Payment(
        id=f"txn_{random.getrandbits(64):016x}",
        created=_moment(random, day),
        category=category,
        currency=currency,
        gross_minor=Decimal(amount if is_positive else -amount),
        fee_minor=20 + amount * 15 // 1000 if category == "charge" else 0,
        customer=f"cus_{number:05}" if has_customer else None,
        email=email.format(number) if has_customer else None,
    )


def _moment(random: Random, day: date) -> datetime:
    return datetime.combine(day, time(), UTC) + timedelta(seconds=random.randrange(86_400))


def _recent_day(random: Random, first_day: date, today: date) -> date:
    return max(first_day, today - timedelta(random.randrange(40)))


def _corrected(random: Random, payment: Payment, first_day: date, today: date) -> Payment:
    if random.random() < 0.5:
        return replace(payment, gross_minor=payment.gross_minor * 2)
    return replace(payment, created=_moment(random, _recent_day(random, first_day, today)))


def _spoiled(payment: Payment, kind: int) -> Payment:
    return (
        replace(payment, id=""),
        replace(payment, created=None),
        replace(payment, currency="kwd"),
        replace(payment, gross_minor=payment.gross_minor + Decimal("0.5")),
    )[kind % 4]


def _record(payment: Payment) -> dict[str, object]:
    created = payment.created
    return {
        "id": payment.id,
        "object": "balance_transaction",
        "created": created and int(created.timestamp()),
        "available_on": created and int((created + SETTLEMENT).timestamp()),
        "currency": payment.currency,
        "amount": int(payment.gross_minor),
        "fee": payment.fee_minor,
        "net": int(payment.gross_minor) - payment.fee_minor,
        "reporting_category": payment.category,
        "description": payment.description,
        "source": {
            "id": _source_id(payment),
            "customer": payment.customer,
            "billing_details": {"email": payment.email, "name": _customer_name(payment)},
        },
    }


def _line(payment: Payment) -> tuple[object, ...]:
    created = payment.created
    amounts = (payment.gross_minor, Decimal(payment.fee_minor), payment.gross_minor - payment.fee_minor)
    return (
        payment.id,
        f"{created:%Y-%m-%d %H:%M:%S}" if created else "0000-00-00 00:00:00",
        f"{created + SETTLEMENT:%Y-%m-%d %H:%M:%S}" if created else "",
        payment.currency,
        *(_major(amount, payment.currency) for amount in amounts),
        payment.category,
        _source_id(payment),
        payment.customer,
        payment.email,
        _customer_name(payment),
        payment.description,
    )


def _source_id(payment: Payment) -> str:
    prefix = {"charge": "ch", "refund": "re", "payout": "po", "dispute": "dp"}.get(payment.category, "fee")
    return payment.id.replace("txn", prefix)


def _customer_name(payment: Payment) -> str | None:
    return payment.customer and payment.customer.replace("cus_", "Customer ")


def _major(minor: Decimal, currency: str) -> Decimal:
    return minor.scaleb(-{"jpy": 0, "kwd": 3}.get(currency, 2))


def _write_control(path: Path, amounts: Sequence[tuple[str, Decimal]]) -> None:
    by_currency = defaultdict[str, list[Decimal]](list)
    for currency, amount in amounts:
        by_currency[currency].append(amount)
    with path.with_name(f"{path.name}.control.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("file_name", "currency", "count", "gross"))
        writer.writerows((path.name, code, len(own), sum(own)) for code, own in sorted(by_currency.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landing", type=Path)
    parser.add_argument("--from", dest="first_day", type=date.fromisoformat, default="2026-01-01")
    parser.add_argument("--to", dest="last_day", type=date.fromisoformat, default="2026-02-28")
    parser.add_argument("--per-day", type=int, default=20, help="payments on an average day")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bad-rows", type=int, default=4, help="rows in all that staging must set aside")
    parser.add_argument(
        "--cut-short", type=date.fromisoformat, nargs="*", default=(), help="deliveries that lose a line"
    )
    write_feed(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
