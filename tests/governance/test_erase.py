import shutil

import pytest
from deltalake import DeltaTable

from terrace.run.maintain import maintain
from tests.clinic import ANN, BOB, CAT, SOURCE, VISITS, send_records, study
from tests.sandbox import day
from tests.shop import at_least_zero

TRACES = (BOB, "CARD-BOB", "bob@example.com")
ERASE = ("erase", "member", BOB, "--reason", f"request 12, from {BOB}")


def holders(box, *values):
    return box.leaks(*values or TRACES, but=None)


def test_after_an_erasure_no_file_holds_the_person_and_no_rerun_restores_them(clinic, spark):
    history = "/* {grain: [card]} */ select card, member_id, email from stg_clinic_members"
    clinic.write("jobs/silver/snapshots/clinic/snap_members.sql", history)
    for name in ("fct_old", "fct_orphan"):
        job = "/* {description: x, grain: [visit_id]} */ select visit_id, who, contact from fct_visits"
        clinic.write(f"jobs/gold/reporting/clinic/{name}.sql", job)
    clinic.deliver("members/2026-03-05.csv", "card,member_id,email,town", f"CARD-BOB,{BOB},bob@example.com,York")
    faulty = ("v6,CARD-BOB,2026-03-05,BOBS-COST", "v7,CARD-BOB,2026-03-05,1,extra", "v8,CARD-ANN,2026-03-05,x")
    clinic.deliver("visits/2026-03-05.csv", "visit_id,card,seen,cost", *faulty)
    clinic.run()
    clinic.run("fct_visits", "recall", env="dev")
    for name in ("fct_old", "fct_orphan"):
        (clinic.root / f"jobs/gold/reporting/clinic/{name}.sql").unlink()
    clinic.call("retire", "fct_old")
    clinic.write(".terrace/logs/spark.log", f"failed on {BOB}\n")
    before = set(holders(clinic))
    assert {"data_lake", "snapshots", "dev__reporting", "_retired", "extracts"} <= {p for f in before for p in f.parts}

    plan = clinic.call(*ERASE, "--dry-run")
    assert "remove    4 rows from data_lake.clinic_visits" in plan
    assert "rebuild   dev__reporting.fct_visits" in plan
    assert "nothing was erased" in clinic.call(*ERASE, expect=2, input="n\n")
    assert set(holders(clinic)) == before

    said = clinic.call(*ERASE, "--yes")
    assert holders(clinic, *TRACES, "BOBS-COST") == []
    assert BOB not in said
    assert [line.rpartition("landing/")[2] for line in said.splitlines() if line.startswith("still holds")] == [
        *("members/2026-03-01.csv", "members/2026-03-05.csv", "visits/2026-03-01.csv", "visits/2026-03-05.csv")
    ]
    assert study(clinic) == {1: (1, 1), 2: (1, 1000)}
    assert clinic.rows("dev__published_reporting__care.recall", "who") == [(ANN,), (CAT,)]
    assert clinic.rows("snap_members", "member_id") == [(ANN,), (CAT,)]
    assert len(clinic.rows("fct_orphan")) == 3
    assert spark.read.format("delta").load(str(clinic.folder("data_lake.clinic_visits"))).count() == 4
    assert ("raw_clinic_visits", "request 12, from [erased]", 4) in clinic.rows(
        "audit.erasures", "table_name, reason, rows"
    )
    assert ("x",) in clinic.rows("audit.failures", "value")
    counts = clinic.rows("audit.row_counts", "raw, kept, rejected, erased", "table_name = 'stg_clinic_visits'")
    assert (8, 3, 1, 4) in counts
    assert {each.status for each in clinic.forecast().values()} == {"fresh"}

    send_records(clinic, "2026-03-09")
    assert (
        "13 raw = 3 kept + 3 superseded + 1 rejected + 0 held + 6 erased"
        in clinic.run(force=True)["stg_clinic_visits"].messages
    )
    assert holders(clinic) == []
    assert tuple(row for (row,) in clinic.rows("clinic_visits", "_row", "_file like '%03-09%'")) == (1, 3, 4)


def test_control_totals_hold_when_a_file_comes_again_without_the_person(sandbox):
    source = """
        tables:
          pay:
            files: pay/{date}.csv
            person: {kind: customer, column: email, ignore_case: true}
            control: {file: "{stem}.control.csv", count: rows, totals: {total: amount}}
    """
    box = sandbox({SOURCE: source})

    def send(when, total):
        box.deliver(f"pay/2026-{when}.csv", "Email,amount", "a@example.com,5", " B@Example.com ,7")
        box.deliver(f"pay/2026-{when}.control.csv", "rows,total", f"2,{total}")

    send("03-01", 99)
    box.run(expect=1)
    box.call("erase", "customer", "--reason", "asked", "--yes", input="b@example.com\n")
    send("03-01", 12)
    send("03-02", 12)
    box.run()
    assert box.rows("clinic_pay", "amount") == [("5",), ("5",)]
    send("03-03", 5)
    assert "total is 12, but 2026-03-03.control.csv says 5" in box.run(expect=1)["raw_clinic_pay"].messages[0]
    assert holders(box, "B@Example", "b@example") == []

    (box.root / "warehouse/_secrets/mask.key").unlink()
    send("03-04", 12)
    assert "erased under another key" in box.run(expect=2)["raw_clinic_pay"].messages[0]
    assert holders(box, "B@Example") == []


def test_a_table_that_cannot_be_rebuilt_is_withdrawn_and_comes_back(clinic):
    clinic.write("expectations/fct_visits.yml", at_least_zero("cost"))
    clinic.deliver("visits/2026-03-03.csv", "visit_id,card,seen,cost", "v9,CARD-ANN,2026-03-03,-5")
    clinic.run(expect=1)
    said = clinic.call(*ERASE, "--yes", expect=1)
    assert "reporting.fct_visits (refused now, so it may be withdrawn)" in said
    assert "published_reporting__care.recall: withdrawn" in said
    assert holders(clinic) == []
    (clinic.root / "expectations/fct_visits.yml").unlink()
    clinic.run()
    assert clinic.rows("recall", "who") == [(ANN,), (CAT,)]


def test_history_that_raw_no_longer_holds_is_erased_too(sandbox):
    box = sandbox(
        {
            SOURCE: "tables: {m: {files: 'm/{date}.csv', person: {kind: member, column: id}, retention: {days: 5}}}",
            "jobs/silver/staging/c/stg_m.sql": """
                /* {grain: [card], replaces: all, mask: {id: hash}} */ select card, id, town from raw_clinic_m
            """,
            (snapshot := "jobs/silver/snapshots/c/snap_m.sql"): """
                /* {grain: [card], max_deleted_share: 1} */ select card, town from stg_m
            """,
            VISITS: "/* {description: x, grain: [town]} */ select distinct town from snap_m",
        }
    )
    box.deliver("m/2026-03-01.csv", "card,id,town", f"1,{ANN},Leeds", f"2,{BOB},Bobtown")
    box.deliver("m/2026-03-20.csv", "card,id,town", f"1,{ANN},York")
    assert "no column by which a person could be erased" in box.run(expect=2)["snap_m"].messages[0]
    box.edit(snapshot, "card, town", "card, id, town")
    box.run()
    maintain(box.project, day("03-21"))
    shutil.rmtree(box.root / "landing")
    box.call(*ERASE, "--yes")
    assert box.rows("fct_visits") == [("Leeds",), ("York",)]
    assert holders(box, "Bobtown", BOB) == []


def test_an_erasure_that_is_cut_short_says_so_and_is_completed_by_the_same_command(clinic, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("terrace.run.erase.run_locked", lambda *_: 1 / 0)
        clinic.call(*ERASE, "--yes")
    assert holders(clinic)
    assert "An erasure was cut short" in clinic.call("status")
    clinic.call(*ERASE, "--yes")
    assert holders(clinic) == []
    assert "cut short" not in clinic.call("status")
    assert len(DeltaTable(clinic.folder("fct_visits")).history()) == 1


def test_an_unknown_kind_is_not_repeated_since_it_may_be_the_id(built_clinic):
    said = built_clinic.call("erase", BOB, "--reason", "asked", expect=2)
    assert said == "no source declares that kind of person. The kinds are: member."
