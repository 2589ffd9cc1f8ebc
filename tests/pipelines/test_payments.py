import hmac
import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from samples import payments
from tests.pipelines import expected_payments
from tests.pipelines.reference import MASK_KEY, files_outside_the_lake_with, reference_project, said
from tests.pipelines.worked_example import DELIVERIES, REVENUE, deliver
from tests.sandbox import day

LAKE, STAGING = "stripe_payments", "stg_stripe_payments"
MART, PUBLISHED = "fct_monthly_revenue", "finance_monthly_revenue"
STAGING_JOB = f"jobs/silver/staging/payments/{STAGING}.py"
STAGING_SUITE = f"expectations/payments/{STAGING}.yml"


def latest_row_counts(box):
    return box.rows("row_counts", "recorded_at, raw, kept, superseded, rejected, held")[-1][1:]


def march_revenue(box):
    return dict(box.rows(PUBLISHED, "currency, revenue", "month_start_date = '2026-03-01'"))


@pytest.fixture(scope="module")
def example(tmp_path_factory, spark):
    """The worked example in two runs: version 0 of each table is from before the corrections."""
    box = reference_project(tmp_path_factory.mktemp("payments"))
    *daily, corrections = DELIVERIES
    for name in daily:
        deliver(box, name)
    box.run("payments")
    deliver(box, corrections)
    box.run("payments")
    return box


def test_each_payment_has_its_london_date_and_its_last_amount_in_minor_units(example):
    assert example.rows(STAGING, "transaction_id, payment_date, category, currency, gross_minor") == [
        ("txn_a", day("02-28"), "charge", "GBP", 1200),
        ("txn_b", day("03-30"), "charge", "GBP", 3000),
        ("txn_c", day("03-29"), "charge", "JPY", 1100),
        ("txn_d", day("03-29"), "refund", "GBP", -600),
        ("txn_e", day("04-01"), "charge", "GBP", 3999),
        ("txn_f", day("04-01"), "charge", "USD", 1999),
        ("txn_g", day("03-31"), "payout", "GBP", -5000),
        ("txn_h", day("03-30"), "refund", "JPY", -550),
    ]


def test_both_layouts_fill_the_same_columns(example):
    columns = "source_id, customer_id, created_at, available_at, fee_minor, net_minor"
    available = datetime(2026, 4, 5, tzinfo=UTC)
    assert example.rows(STAGING, columns, "transaction_id in ('txn_a', 'txn_b')") == [
        ("ch_a", "cus_1", datetime(2026, 2, 28, 23, 30, tzinfo=UTC), available, 1, 1199),
        ("ch_b", "cus_1", datetime(2026, 3, 29, 23, 30, tzinfo=UTC), available, 100, 2900),
    ]
    assert example.rows(STAGING, "distinct arrived_at") == example.rows(LAKE, "distinct _loaded_at")


def test_every_raw_row_is_kept_superseded_or_rejected(example):
    assert latest_row_counts(example) == (11, 8, 2, 1, 0)
    assert example.rows("failures", "file, fate", "reason = 'bad_amount'") == [
        ("payments/payments_2026-04-03.csv", "rejected")
    ]


def test_control_totals_are_kept_as_sent(example):
    assert example.rows("stripe_control_totals", 'currency, "count", gross', "file_name like '%04-01%'") == [
        ("gbp", "2", "-1001"),
        ("usd", "1", "1999"),
    ]


def test_revenue_is_that_of_the_worked_example(example):
    assert example.rows(MART) == REVENUE
    assert example.rows(PUBLISHED) == [
        (day("02-01"), "GBP", 12, 0, 2, 10),
        (day("03-01"), "GBP", 30, -6, 4, 20),
        (day("03-01"), "JPY", 1100, -550, 0, 550),
        (day("04-01"), "GBP", Decimal("39.99"), 0, Decimal("6.67"), Decimal("33.32")),
        (day("04-01"), "USD", Decimal("19.99"), 0, 0, Decimal("19.99")),
    ]


def test_month_whose_only_payment_moved_has_no_row(example):
    dollars = {"columns": "month_start_date, revenue_minor", "where": "currency = 'USD'"}
    assert example.rows(MART, version=0, **dollars) == [(day("03-01"), 1999)]
    assert example.rows(MART, **dollars) == [(day("04-01"), 1999)]


def test_email_is_tidied_and_hashed_with_the_key(example):
    hashes = {
        f"txn_{letter}": hmac.new(MASK_KEY.encode(), f"txn_{letter}@example.com".encode(), "sha256").hexdigest()
        for letter in "abcdef"
    }
    found = dict(example.rows(STAGING, "transaction_id, customer_email_hash"))
    assert found == hashes | {"txn_g": None, "txn_h": None}


def test_no_email_or_name_leaves_the_lake(example):
    assert files_outside_the_lake_with(example.root, "txn_i"), "the search must reach set-aside rows"
    assert files_outside_the_lake_with(example.root, "@example.com") == []
    assert files_outside_the_lake_with(example.root, "customer 1") == []


def test_short_file_is_held_until_it_is_sent_again(tmp_path, spark):
    box, name = reference_project(tmp_path), "payments_2026-04-01.jsonl"
    for each in DELIVERIES:
        deliver(box, each)
    box.deliver(f"payments/{name}", *(box.root / "landing/payments" / name).read_text().splitlines()[:2])

    message = said(box.run("payments", expect=1)["raw_stripe_payments"])
    assert f"count for currency gbp is 1, but {name}.control.csv says 2" in message
    assert f"gross for currency gbp is 3999, but {name}.control.csv says -1001" in message
    assert box.rows(LAKE, "id", f"_file like '%{name}'") == [("txn_e",), ("txn_f",)]
    assert not box.exists(STAGING) or not box.rows(STAGING, where="transaction_id = 'txn_e'")

    # The file now loads after the correction to txn_f, which must still win.
    deliver(box, name)
    box.run("payments")
    assert box.rows(MART) == REVENUE
    assert latest_row_counts(box) == (13, 8, 2, 1, 2)


def test_bad_rows_are_set_aside_by_name_and_never_displace_a_good_one(example, copy_of):
    box = copy_of(example)
    deliver(
        box,
        "payments_2026-04-04.csv",
        [
            " 04-02 10:00 charge gbp 1.00",
            "txn_a 02-30 10:00 charge gbp 1.00",
            "txn_b 04-02 10:00 charge kwd 1.000",
            "txn_c 04-02 10:00 charge jpy 1.5",
            "txn_d 03-29 12:00 refund gbp 6.00",
        ],
    )
    name = "payments/payments_2026-04-04.jsonl"
    deliver(box, name.removeprefix("payments/"), ["txn_e 04-02 10:00 charge gbp 100"])
    record = json.loads((box.root / "landing" / name).read_text())
    box.deliver(name, json.dumps(record | {"created": record["created"] * 1000}))
    box.run("payments")

    named = "reason in ('missing_id', 'bad_time', 'unknown_currency', 'bad_amount') and file like '%04-04%'"
    reasons = [reason for *_, reason in box.rows("failures", "file, row, reason", named)]
    assert reasons == ["missing_id", "bad_time", "unknown_currency", "bad_amount", "bad_time"]
    assert box.rows(STAGING, "gross_minor, net_minor", "transaction_id = 'txn_d'") == [(-600, -700)]
    assert box.rows(MART) == REVENUE


def test_wrong_refund_sign_is_stopped_by_its_gate_and_mended_from_raw(example, copy_of):
    box = copy_of(example)
    shutil.rmtree(box.root / "landing/payments")
    raw = box.rows(LAKE), box.version(LAKE)
    box.edit(STAGING_JOB, "-F.abs(", "F.abs(")

    outcomes = box.run("payments", expect=1)
    assert "expect_column_values_to_be_between(gross_minor): 2 of" in said(outcomes[STAGING])
    assert outcomes["raw_stripe_payments"].exit_code == 0
    assert march_revenue(box) == {"GBP": 20, "JPY": 550}

    suite = (box.root / STAGING_SUITE).move(box.root / "suite.yml")
    box.run("payments")
    assert march_revenue(box) == {"GBP": 30, "JPY": 1650}

    suite.move(box.root / STAGING_SUITE)
    box.edit(STAGING_JOB, "F.abs(", "-F.abs(")
    box.run("payments", first="03-01", last="03-31")
    assert march_revenue(box) == {"GBP": 20, "JPY": 550}
    assert (box.rows(LAKE), box.version(LAKE)) == raw


@pytest.fixture(scope="module")
def history(tmp_path_factory, spark):
    """Eighteen months: fifteen generated, then the worked example, with the landing files gone."""
    box = reference_project(tmp_path_factory.mktemp("history"))
    landing = box.root / "landing"
    payments.write_feed(landing, date(2024, 11, 1), date(2026, 1, 31), per_day=8, seed=7, bad_rows=8)
    for name in DELIVERIES:
        deliver(box, name)
    kept, counts = expected_payments.staged(landing)
    box.run("payments")
    shutil.rmtree(landing / "payments")
    return box, kept, counts


def test_generated_feed_gives_what_plain_python_computes(history):
    box, kept, counts = history
    assert box.rows(STAGING, "transaction_id, payment_date, category, currency, gross_minor") == kept
    assert latest_row_counts(box) == (*counts, 0)
    assert counts[2] > 50
    assert counts[3] == 9
    assert box.rows(MART) == expected_payments.revenue(kept, GBP=20)


def test_one_changed_line_restates_eighteen_months_of_tax(history, copy_of):
    box, kept = copy_of(history[0]), history[1]
    before, version = box.rows(MART), box.version(MART)
    box.edit(f"jobs/gold/reporting/payments/{MART}.py", '{"GBP": 20}', '{"GBP": 20, "JPY": 10}')

    outcomes = box.run("payments", first="2024-11-01", last="2026-04-30")
    after = box.rows(MART)
    assert outcomes[STAGING].status == "fresh"
    assert len({row[0] for row in after}) == 18
    assert after == expected_payments.revenue(kept, GBP=20, JPY=10)
    assert (day("03-01"), "JPY", 1100, -550, 50, 500) in after
    assert [row for row in after if row[1] != "JPY"] == [row for row in before if row[1] != "JPY"]
    assert march_revenue(box) == {"GBP": 20, "JPY": 500}

    for dates in ({"first": "2024-11-01", "last": "2026-04-30"}, {"first": "03-30"}):
        box.run("payments", force=True, **dates)
        assert box.rows(MART) == after
    assert box.rows(MART, version=version) == before
