from datetime import UTC, datetime
from random import Random

import pytest

from terrace.run.maintain import maintain
from terrace.run.waive import waive
from terrace.run.withdraw import withdraw
from tests.sandbox import day

SOURCE = "jobs/bronze/raw/crm.yml"
STAGING = "jobs/silver/staging/crm/stg_crm_people.sql"
SNAPSHOT = "jobs/silver/snapshots/crm/snap_people.sql"
PEOPLE = {
    SOURCE: "tables:\n  people:\n    files: crm/{date}/*.csv\n",
    STAGING: "/*\ngrain: [id]\nreplaces: all\n*/\nselect id, tier from raw_crm_people",
    SNAPSHOT: "/*\ngrain: [id]\n*/\nselect * from stg_crm_people",
}
EXPIRING = PEOPLE | {SOURCE: PEOPLE[SOURCE] + "    retention: {days: 1, trim_derived: true}\n"}
TIMED = {
    STAGING: PEOPLE[STAGING].replace("tier", "tier, cast(seen as timestamp) as seen_at"),
    SNAPSHOT: PEOPLE[SNAPSHOT].replace("*/", "changed_at: seen_at\ndeleted: tier = 'gone'\n*/"),
}


def extract(box, when, *rows, header="id,tier", name="people.csv"):
    box.deliver(f"crm/2026-{when}/{name}", header, *rows)


def history(box, columns="id, tier", table="snap_people"):
    def spelt(at):
        return at and f"{at:%m-%d %H}".removesuffix(" 00")

    rows = box.rows(table, f"{columns}, valid_from_at, valid_to_at")
    return sorted(((*values, spelt(start), spelt(end)) for *values, start, end in rows), key=lambda r: (r[0], r[-2]))


def said(outcomes):
    return "\n".join(outcomes["snap_people"].messages)


def test_a_deleted_key_is_closed_once_and_reopened_when_it_returns(sandbox):
    box = sandbox(PEOPLE)
    extract(box, "03-01", "A,x", "B,x")
    extract(box, "03-02", "A,x")
    box.run()
    version = box.version("snap_people")
    extract(box, "03-03", "A,x")
    box.run()
    assert box.version("snap_people") == version
    extract(box, "03-04", "A,x", "B,x")
    box.run()
    assert history(box) == [("A", "x", "03-01", None), ("B", "x", "03-01", "03-02"), ("B", "x", "03-04", None)]
    box.run(first="03-02", force=True)
    assert box.version("snap_people") == version + 1
    assert box.run()["snap_people"].status == "fresh"


def test_a_change_to_or_from_null_is_a_change_in_pyspark_too(sandbox):
    job = """
        from terrace import table

        @table(grain=["id", "valid_from_at"])
        def snap_people(stg_crm_people):
            return stg_crm_people
    """
    box = sandbox({SOURCE: PEOPLE[SOURCE], STAGING: PEOPLE[STAGING], SNAPSHOT.replace(".sql", ".py"): job})
    for when, tier in (("03-01", ""), ("03-02", "gold"), ("03-03", "")):
        extract(box, when, f"A,{tier}")
    box.run()
    assert history(box) == [("A", None, "03-01", "03-02"), ("A", "gold", "03-02", "03-03"), ("A", None, "03-03", None)]


@pytest.mark.parametrize(
    ("rows", "header", "why"),
    [
        ((), "id,tier", "the extract of 2026-03-02 has no rows"),
        (("A,x", "A,y", "B,x"), "id,tier", "the extract of 2026-03-02 has 3 rows for 2 keys"),
        (("A,x", "B,x", ",x"), "id,tier", "the extract of 2026-03-02 has 1 faulty row"),
        (("A", "B"), "id", "the extract of 2026-03-02 has no column tier"),
        (("A,x", "B,junk"), "id,tier", "the extract of 2026-03-02 fails the suite of stg_crm_people"),
    ],
)
def test_a_bad_extract_is_refused_though_a_good_one_follows_it(sandbox, rows, header, why):
    check = {"type": "expect_column_values_to_be_in_set", "kwargs": {"column": "tier", "value_set": ["x", "y"]}}
    box = sandbox(PEOPLE | {"expectations/stg_crm_people.yml": str({"expectations": [check]})})
    extract(box, "03-01", "A,x", "B,x")
    extract(box, "03-02", *rows, header=header)
    extract(box, "03-03", "A,y", "B,x")
    assert why in said(box.run(expect=1))
    assert not box.exists("snap_people")
    if not rows:
        withdraw(box.project, "crm/2026-03-02/people.csv", "sent empty", "operator", None)
        box.run()
        assert history(box) == [("A", "x", "03-01", "03-03"), ("A", "y", "03-03", None), ("B", "x", "03-01", None)]


def test_an_extract_that_lacks_most_keys_closes_nothing_until_it_is_waived(sandbox):
    box = sandbox(PEOPLE)
    extract(box, "03-01", "A,x", "B,x", "C,x")
    box.run()
    extract(box, "03-02", "A,x")
    assert "the extract of 2026-03-02 lacks 2 of the 3 keys before it" in said(box.run(expect=1))
    assert [end for *_, end in history(box)] == [None] * 3
    waive(box.project, "snap_people", None, "two accounts closed", "operator")
    box.run()
    assert [end for *_, end in history(box)] == [None, "03-02", "03-02"]


def test_history_outlives_raw_and_takes_in_late_extracts_and_new_columns(sandbox):
    box = sandbox(EXPIRING)
    for when, tier in (("03-01", "x"), ("03-05", "x"), ("03-09", "y")):
        extract(box, when, f"A,{tier}")
    box.run("+stg_crm_people")
    maintain(box.project, day("03-10"))
    assert len(box.rows("data_lake.crm_people")) == 3
    box.run()
    maintain(box.project, day("03-10"))
    assert len(box.rows("data_lake.crm_people")) == 1

    extract(box, "03-03", "A,z")
    box.run(force=True)
    before = [("A", "x", "03-01", "03-03"), ("A", "z", "03-03", "03-05"), ("A", "x", "03-05", "03-09")]
    assert history(box) == [*before, ("A", "y", "03-09", None)]
    box.run("snap_people", env="dev")
    assert history(box, table="dev__snapshots.snap_people") == history(box, table="snapshots.snap_people")

    extract(box, "03-11", "A,y,north", header="id,tier,region")
    box.edit(STAGING, "id, tier", "id, tier, region")
    box.run()
    rows = history(box, "id, tier, region", "snapshots.snap_people")
    assert rows[:3] == [(id, tier, None, *times) for id, tier, *times in before]
    assert rows[3:] == [("A", "y", None, "03-09", "03-11"), ("A", "y", "north", "03-11", None)]

    box.edit(SNAPSHOT, "select *", "select id, region")
    box.run()
    assert history(box, table="snapshots.snap_people")[0] == before[0]
    box.edit(SNAPSHOT, "id, region", "id, length(tier) as tier")
    assert "the type of tier cannot change" in said(box.run(expect=2))


def test_the_time_in_an_extracts_rows_counts_only_between_it_and_the_extract_before(sandbox):
    box = sandbox(PEOPLE | TIMED)
    header = "id,tier,seen"
    extract(box, "03-01", "A,x,2026-02-01 08:00", "B,x,2026-02-01 08:00", header=header)
    extract(box, "03-05", "A,y,2026-03-02 09:00", "B,y,2026-02-01 08:00", header=header)
    box.run()
    b_rows = [("B", "x", "02-01 08", "03-05"), ("B", "y", "03-05", None)]
    assert history(box) == [("A", "x", "02-01 08", "03-02 09"), ("A", "y", "03-02 09", None), *b_rows]
    extract(box, "03-03", "A,x,2026-02-01 08:00", "B,x,2026-02-01 08:00", header=header)
    box.run()
    assert history(box) == [("A", "x", "02-01 08", "03-05"), ("A", "y", "03-05", None), *b_rows]


def test_a_feed_of_changes_closes_a_row_only_when_it_says_so_and_raw_keeps_it(sandbox):
    box = sandbox(EXPIRING | TIMED)
    box.edit(STAGING, "replaces: all", "duplicates: {highest: seen_at}")
    extract(box, "03-01", "A,x,2026-03-01 08:00", "B,x,2026-03-01 08:00", header="id,tier,seen")
    extract(box, "03-02", "A,gone,2026-03-02 10:00", header="id,tier,seen")
    box.run()
    maintain(box.project, day("06-01"))
    extract(box, "03-03", "A,y,2026-03-01 20:00", "B,x,2026-03-01 08:00", header="id,tier,seen")
    box.run()
    a_rows = [("A", "x", "03-01 08", "03-01 20"), ("A", "y", "03-01 20", "03-02 10")]
    assert history(box) == [*a_rows, ("B", "x", "03-01 08", None)]


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_extracts_runs_withdrawals_and_expiry_gives_the_same_history(sandbox, seed):
    box, chance, sent = sandbox(EXPIRING), Random(seed), {}
    box.edit(SNAPSHOT, "*/", "max_deleted_share: 1\n*/")
    box.edit(SOURCE, ", trim_derived: true", "")
    unsent, in_raw = chance.sample(range(1, 15), 14), []
    for step in range(7):
        # An extract that is changed once is left alone afterwards, so that the model needs no ledger.
        changed = [in_raw.pop(chance.randrange(len(in_raw)))] if len(in_raw) > 1 else []
        if changed and step % 2:
            withdraw(box.project, f"crm/2026-03-{changed[0]:02}/people.csv", "wrong", "operator", None)
            del sent[changed.pop()]
        in_raw += [unsent.pop(), unsent.pop()]
        for number in (*in_raw[-2:], *changed):
            sent[number] = {key: chance.choice(("x", "x", "y", None)) for key in chance.sample("ABCDEF", 4)}
            extract(box, f"03-{number:02}", *(f"{key},{tier or ''}" for key, tier in sent[number].items()))
        box.run(force=chance.random() < 0.3)
        assert box.rows("snap_people") == versions_by_hand(sent)
        if step % 3 == 1:
            maintain(box.project, day(f"03-{(today := chance.randint(5, 12)):02}"))
            in_raw = [number for number in in_raw if number >= today]


def versions_by_hand(extracts):
    versions, open_rows = [], {}
    for number, rows in sorted(extracts.items()):
        at = datetime(2026, 3, number, tzinfo=UTC)
        for key in [key for key, row in open_rows.items() if key not in rows or rows[key] != row[1]]:
            open_rows.pop(key)[3] = at
        for key in rows.keys() - open_rows.keys():
            versions.append(open_rows.setdefault(key, [key, rows[key], at, None]))
    return sorted(map(tuple, versions), key=lambda row: [(value is None, value) for value in row])
