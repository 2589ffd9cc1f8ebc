import json
from collections import Counter
from datetime import date

import pytest

from samples.subscriptions import HEADERS, write_feed
from tests.pipelines.reference import reference_project, said

ACCOUNTS = {101: "L-9001,u_4", 102: "L-9002,u_7", 103: "L-9003,u_9", 104: "L-9001,u_4", 105: "L-9004,u_2"}
FIRST = {101: "basic,active", 102: "annual,Active", 103: "premium,active", 105: "basic,ACTIVE"}
EXTRACTS = {
    "07-01": FIRST,
    "07-10": {101: "premium,active", 102: "annual,active", 105: "basic,active"},
    "07-15": {101: "premium,cancelled", 102: "annual,active", 103: "premium,active", 104: "basic,active"},
}
PAYMENTS = [(101, 1200), (102, 12000), (103, 2000), (104, 1200), (105, 1200), (101, 2000)]
LISTENS = [
    ("u_4", "e1", "07-09 23:59:59", 1800, "S-101"),
    ("u_4", "e2", "07-10 00:00:00", 900, "S-101"),
    ("u_4", "e3", "07-12 08:00:00", 900, "S-101"),
    ("u_4", "e1", "07-15 00:00:00", 1800, "S-104"),
    ("u_9", "e3", "07-12 09:00:00", 600, None),
    ("u_7", "e99", "07-12 10:00:00", 1200, "S-102"),
    ("u_5", "e1", "07-12 11:00:00", 1800, None),
]
DIM = "jobs/gold/reporting/subscriptions/dim_subscription.py"
ATTRIBUTED = "jobs/silver/modelling/subscriptions/int_listens_attributed.py"


def send(box, table, when, *lines):
    box.deliver(f"wavelength/{table}_2026-{when}.csv", ",".join(HEADERS[table]), *lines)


def send_extract(box, when, states):
    lines = (f"S-{id},{ACCOUNTS[id]},{state},2026-01-01 00:00,2026-{when} 00:00" for id, state in states.items())
    send(box, "subscriptions", when, *lines)


def versions(box):
    rows = box.rows("snap_subscriptions", "subscription_id, valid_from_at, valid_to_at, plan, status")
    return [(id, f"{plan} {status}", start.day, end and end.day) for id, start, end, plan, status in rows]


@pytest.fixture(scope="module")
def example(tmp_path_factory, spark):
    box = reference_project(tmp_path_factory.mktemp("subscriptions"))
    for when in ("07-01", "07-10", "07-10"):
        send_extract(box, when, EXTRACTS[when])
        box.run("+snap_subscriptions")
    assert box.version("snap_subscriptions") == 1
    send_extract(box, "07-15", EXTRACTS["07-15"])
    send(box, "shows", "07-15", 'sh1,"Tides, ""Explained""",science', "sh2,Night Trains,travel")
    send(box, "episodes", "07-15", "e1,sh1,One,2026-01-01 06:00,1800", "e2,sh1,Two,,900", "e3,sh2,Three,,900")
    paid = (
        f"pay_00{number},S-{id},{cents},{'failed' if id == 105 else 'succeeded'},2026-07-01 00:00"
        for number, (id, cents) in enumerate(PAYMENTS, 1)
    )
    send(box, "payments", "07-15", *paid)
    events = (
        {"listen_id": f"l{number}", "user_id": user, "episode_id": episode, "started_at": f"2026-{at}"}
        | {"seconds_played": seconds, "device": "phone"}
        for number, (user, episode, at, seconds, _) in enumerate(LISTENS, 1)
    )
    box.deliver("wavelength/listens_2026-07-15.jsonl", *map(json.dumps, events))
    box.run("subscriptions")
    return box


def test_the_snapshot_has_eight_versions_and_a_late_extract_makes_nine(example, copy_of):
    expected = [
        ("S-101", "basic active", 1, 10),
        ("S-101", "premium active", 10, 15),
        ("S-101", "premium cancelled", 15, None),
        ("S-102", "annual active", 1, None),
        ("S-103", "premium active", 1, 10),
        ("S-103", "premium active", 15, None),
        ("S-104", "basic active", 15, None),
        ("S-105", "basic active", 1, 15),
    ]
    assert versions(example) == expected
    box = copy_of(example)
    send_extract(box, "07-05", FIRST | {101: "basic,paused"})
    box.run("+snap_subscriptions")
    assert versions(box) == [("S-101", "basic active", 1, 5), ("S-101", "basic paused", 5, 10), *expected[1:]]


def test_the_worked_example_gives_its_listens_and_totals(example):
    attributed = example.rows("int_listens_attributed", "listen_id, subscription_id")
    assert [subscription for _, subscription in attributed] == [listen[-1] for listen in LISTENS]
    seconds = Counter()
    for show, played in example.rows("fct_show_listening", "show_id, seconds_played"):
        seconds[show] += played
    assert seconds == {"sh1": 6300, "sh2": 1500, "unknown": 1200}
    assert [(row[0], *row[2:]) for row in example.rows("dim_subscription")] == [
        ("S-101", "u_4", "premium", "cancelled", False, 3, 2, 3200, 3, 3600),
        ("S-102", "u_7", "annual", "active", False, 1, 1, 12000, 1, 1200),
        ("S-103", "u_9", "premium", "active", False, 2, 1, 2000, 0, 0),
        ("S-104", "u_4", "basic", "active", False, 1, 1, 1200, 1, 1800),
        ("S-105", None, "basic", "active", True, 1, 0, 0, 0, 0),
    ]
    published = [("annual", 1, 12000, 1200), ("basic", 1, 1200, 1800), ("premium", 1, 5200, 3600)]
    assert example.rows("subscription_health") == published


def test_a_join_that_multiplies_listens_names_the_input_that_repeats(example, copy_of):
    box = copy_of(example)
    box.edit(ATTRIBUTED, "    int_accounts: DataFrame", "    stg_wavelength_subscriptions: DataFrame")
    box.edit(ATTRIBUTED, "join(int_accounts,", 'join(stg_wavelength_subscriptions.select("user_id", "listener_id"),')
    message = said(box.run("int_listens_attributed", expect=1)["int_listens_attributed"])
    assert "8 rows share 4 keys, a fan factor of 2 (listen_id=l1; listen_id=l2; listen_id=l3; ...)" in message
    assert "stg_wavelength_subscriptions is not unique on its join key user_id: it repeats 1 value" in message
    assert message.count("is not unique") == 1
    assert "the row count is 11 here, and 7 in stg_wavelength_listens" in message
    assert "1 of 11 values are not in stg_wavelength_episodes.episode_id (listen_id=l6)" in message


def test_payments_joined_to_every_version_fail_the_total_in_dev_against_prods_input(example, copy_of):
    box = copy_of(example)
    joined = """stg_wavelength_payments.join(snap_subscriptions.select("subscription_id"), "subscription_id").where"""
    box.edit(DIM, "stg_wavelength_payments.where", joined)
    message = said(box.run("state:modified,subscriptions", env="dev", expect=1)["dim_subscription"])
    assert "the sum is 26,800 here, and 18,400 in stg_wavelength_payments" in message


def test_a_payment_for_no_subscription_fails_the_total_though_the_table_is_the_same(example, copy_of):
    box = copy_of(example)
    send(box, "payments", "07-16", "pay_007,S-999,500,succeeded,2026-07-16 00:00")
    message = said(box.run("subscriptions", expect=1)["dim_subscription"])
    assert "the sum is 18,400 here, and 18,900 in stg_wavelength_payments" in message


def test_uniqueness_on_the_wrong_grain_fails_and_stays_on_record(example, copy_of):
    box = copy_of(example)
    check = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": "subscription_id"}}
    box.write("expectations/wrong/stg_wavelength_payments.yml", str({"expectations": [check]}))
    message = said(box.run("stg_wavelength_payments", expect=1)["stg_wavelength_payments"])
    assert "payments_2026-07-15.csv row 1, wavelength/payments_2026-07-15.csv row 6" in message
    box.edit("expectations/wrong/stg_wavelength_payments.yml", "subscription_id", "payment_id")
    box.run("stg_wavelength_payments")
    failed = box.rows("audit.validations", "expectation", "not success and table_name = 'stg_wavelength_payments'")
    assert failed == [("expect_column_values_to_be_unique(subscription_id)",)]


def test_a_change_to_payments_reaches_only_the_retention_dashboard(example):
    def ls(selector, column):
        return {row[column] for row in json.loads(example.call("ls", selector, "--format", "json"))} - {""}

    assert ls("stg_wavelength_payments+", "exposures") == {"retention_dashboard"}
    staged = ls("+exposure:retention_dashboard,staging", "table")
    assert len(staged) == 5
    assert staged - ls("+exposure:show_performance_report", "table") == {"staging.stg_wavelength_payments"}


def test_the_reference_project_has_no_mistake_and_no_advice(example):
    assert example.call("check").endswith("0 mistakes, 0 breaking changes, 0 pieces of advice.\n")


def test_the_generated_feed_builds_and_every_succeeded_payment_is_counted(tmp_path, spark):
    box = reference_project(tmp_path)
    write_feed(tmp_path / "landing", date(2026, 7, 1), date(2026, 7, 20), seed=3)
    box.run("subscriptions")
    files = sorted((tmp_path / "landing/wavelength").glob("payments_*"))
    last = {row[0]: row for file in files for row in (line.split(",") for line in file.read_text().splitlines()[1:])}
    paid = sum(int(row[2]) for row in last.values() if row[3] == "succeeded")
    assert sum(cents for (cents,) in box.rows("subscription_health", "paid_cents")) == paid > 0
