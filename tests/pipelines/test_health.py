"""The worked examples of the health pipelines. The run date is 2026-06-16."""

import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from benchmarks.works.waiting_list import QUESTION, people_waiting
from samples.health import HEADERS, write_csv, write_feeds, write_ods, write_parquet
from tests.pipelines.reference import REPOSITORY, reference_project, said

RUN_DATE = date(2026, 6, 16)
DOMAINS = ("providers", "waiting_list", "contracts", "gp_record")
PATHWAYS = [
    (9, "RAS", "06-07", 101, "P1", "2026-01-31", ""),
    (9, "RAS", "06-07", 102, "P2", "2026-03-01", ""),
    (12, "RAS00", "06-09", 101, "P1", "2026-01-31", "9999-12-31"),
    (12, "RAS00", "06-09", 1, "P3", "2026-02-01", ""),
    (12, "RAS00", "06-09", 103, "P4", "2026-01-05", "2026-06-01"),
    (11, "RYJ", "06-07", 101, "P5", "2025-06-07", ""),
    (11, "RYJ", "06-07", 101, "P5", "2025-06-07", ""),
    (11, "RYJ", "06-07", 104, "", "2024-06-08", ""),
    (11, "RYJ", "06-07", "", "", "", ""),
    (11, "", "06-07", 105, "P6", "2026-04-01", ""),
    (13, "RAS", "06-14", 101, "P1", "2026-01-31", ""),
]
STATEMENTS = {
    (7, "05-20"): [("RAS", "2026/27", 1, "£1,000.00"), ("RAS", "2026/27", 1, "200")],
    (4, "05-21"): [("RYJ", "2026-27", 1, "300")],
    (3, "06-20"): [("RAS00", "202627", 1, "1,100"), ("RAS00", "202627", 2, "700"), ("RAS00", "215551", 2, "40")],
    (5, "06-25"): [("RAS", "2026", 2, "900"), ("RAS", "2026", 2, "(50.00)"), ("RAS", "2026", 2, "TBC")],
}
PEOPLE = {
    101: ("1970-03", ["2020-01-10"], []),
    102: ("1980-05", ["2019-02-01"], ["2022-08-01"]),
    103: ("1965-11", ["2021-05-05"], ["2021-05-05"]),
    104: ("1958-01", ["2018-04-01", "2024-09-09"], ["2020-06-01"]),
    105: ("2009-06", ["2023-03-03"], []),
    106: ("2009-07", ["2023-03-03"], []),
    107: ("1990-02", ["2022-02-02"], []),
    108: ("1975-09", ["2026-07-01"], []),
}
LINKS = [("ZA1", "ZB1", "20140401"), ("ZB1", "ZC1", "20250401"), ("ZD1", "ZB1", "20130401")]
LINKS += [("ZD1", "ZE1", "20130401"), ("ZE1", "ZF1", "20261001")]


def send_pathways(box, submissions, pathways=PATHWAYS):
    for wanted in submissions:
        rows = [
            (
                patient,
                pathway,
                f"2026-{week}",
                "ORTT",
                provider,
                "",
                "100",
                "2020-01-01",
                start,
                end,
                "1",
                submission,
                number,
            )
            for number, (submission, provider, week, patient, pathway, start, end) in enumerate(pathways, 1)
            if submission == wanted
        ]
        write_csv(box.root / f"landing/wl/2026-06-15/{wanted}.csv", HEADERS["wl"], rows)


def send_statements(box):
    layouts = (
        ("ORGANISATION_IDENTIFIER_CODE_OF_PROVIDER", "FINANCIAL_YEAR", "FINANCIAL_MONTH", HEADERS["lsacm"][-1]),
        ("Organisation Identifier Code Of Provider", "dlp_FinancialYear", "financialmonth", HEADERS["lsacm"][-1]),
    )
    for (file, loaded), rows in STATEMENTS.items():
        write_csv(box.root / f"landing/sdl/2026-{loaded}/lsacm_{file}.csv", layouts[file % 2], rows)


def send_gp_record(box):
    first, later = (datetime(2026, 6, day, tzinfo=UTC) for day in (1, 2))
    patients, observations = [], []
    for person, (born, diagnosed, resolved) in PEOPLE.items():
        patients.append((f"p{person}", person, "F", *map(int, born.split("-")), None, "Y90001", False, False, first))
        for code, days in (("44054006", diagnosed), ("315051004", resolved)):
            observations += [
                (f"{person} {day} {code}", f"p{person}", day, None, code, "", False, first) for day in days
            ]
    observations.append(("107 2022-02-02 44054006", "p107", "2022-02-02", None, "44054006", "", True, later))
    patients.append(("dummy", 109, "F", 1970, 1, None, "Y90001", True, False, first))
    patients.append(("moved", 101, "F", 1970, 3, None, "Y90002", False, False, later))
    patients.append(("deleted", 102, "F", 1980, 5, None, "Y90003", False, True, later))
    write_parquet(box.root / "landing/olids/2026-06-02/patient.parquet", HEADERS["patient"], patients)
    write_parquet(box.root / "landing/olids/2026-06-02/observation.parquet", HEADERS["observation"], observations)
    box.deliver(
        "ndoo/opt_out_2026-06-08.csv", ",".join(HEADERS["opt_out"]), "104,2021-01-01,", "103,2020-01-01,2021-01-01"
    )


def answer(box, *arguments):
    return [tuple(row.values()) for row in json.loads(box.call(*arguments, "--format", "json"))]


@pytest.fixture(scope="module")
def example(tmp_path_factory, spark):
    box = reference_project(tmp_path_factory.mktemp("health"))
    box.edit("conf/terrace.yml", "2026-05-03", "2026-06-07")
    send_pathways(box, (9, 11))
    box.run("+stg_wl_openpathways_data")
    send_pathways(box, (12, 13))
    send_statements(box)
    send_gp_record(box)
    write_ods(box.root / "landing/ods/2026-06", ["RAS", "ZC1"], LINKS)
    hours = ["RAS, ras01 ,0,8:00,18:30,false", "RAS,RAS02,1,0:00,,true"]
    box.deliver("reference/opening_hours_2026-06-01.csv", ",".join(HEADERS["opening_hours"]), *hours)
    box.run(*DOMAINS, as_of=RUN_DATE)
    return box


def test_each_waiting_list_row_meets_its_fate(example):
    waits = example.rows("int_wl_pathway_weeks", "row_id, days_waiting, is_week_complete")
    assert waits == [(3, 127, True), (4, 126, True), (7, 365, True), (8, 729, True), (9, None, True), (11, 134, False)]
    reasons = example.rows(
        "audit.failures", "distinct row, reason", "table_name like 'stg_wl%' and column_name is null"
    )
    assert [reason for _, reason in reasons] == ["has_end_date", "missing_key"]
    quality = [(provider, week.day, *rest) for provider, week, *rest in example.rows("dq_wl_submissions")]
    assert quality == [
        ("RAS", 7, 5, 2, 2, 0, 1, False),
        ("RAS", 14, 1, 1, 0, 0, 0, False),
        ("RYJ", 7, 4, 3, 0, 1, 0, False),
        ("RYJ", 14, 0, 0, 0, 0, 0, True),
        (None, 7, 1, 0, 0, 0, 1, False),
    ]


def test_the_snapshot_is_the_last_complete_week(example):
    assert example.rows("fct_wl_pathway_current", "row_id, snapshot_date, provider_name") == [
        (row, date(2026, 6, 7), "EXAMPLE TRUST RAS" if row < 5 else None) for row in (3, 4, 7, 8, 9)
    ]
    people = example.rows("fct_person_wl_current_count_total", "sk_patient_id, pathways, providers, longest_wait_days")
    assert people == [("101", 2, 2, 365), ("104", 1, 1, 729)]
    measures = [("RAS", 2, 1, 1, 0, 1, 0, 0, 0, 0), ("RYJ", 3, 2, 1, 1, 2, 2, 1, 1, 1)]
    assert [(row[0], *row[3:]) for row in example.rows("fct_provider_wl_current_count_total")] == measures
    assert [(row[0], *row[2:]) for row in example.rows("pit_provider_wl_weekly")] == measures


def test_each_threshold_starts_on_its_day(check_job):
    week, days = date(2026, 6, 7), {18: 127, 52: 365, 65: 456, 78: 547, 104: 729}
    waits = [-1, *(first - step for first in days.values() for step in (0, 1))]
    given = [
        {
            "submission_id": 1,
            "row_id": wait,
            "week_ending_date": week,
            "clock_start_date": date.fromordinal(week.toordinal() - wait),
        }
        for wait in waits
    ]
    expect = [
        {"row_id": wait, "days_waiting": wait if wait > 0 else None}
        | {f"is_over_{weeks}_weeks": wait >= first for weeks, first in days.items()}
        for wait in waits
    ]
    check_job("int_wl_pathway_weeks", {"stg_wl_openpathways_data": given}, expect)


def test_with_no_complete_week_the_build_fails(example, copy_of):
    box = copy_of(example)
    outcome = box.run("int_wl_pathway_weeks", "int_wl_current", as_of=date(2026, 6, 6), expect=1)["int_wl_current"]
    assert "No week is complete" in said(outcome)


def test_rows_with_no_pathway_id_are_never_duplicates(check_job):
    row = {"der_submission_id": 1, "organisation_identifier_code_of_provider": "RAS", "week_ending_date": "2026-06-07"}
    pathways = [None, None, "P1", "P1"]
    given = [row | {"der_row_id": 10 - n, "patient_pathway_identifier": id} for n, id in enumerate(pathways)]
    check_job("stg_wl_openpathways_data", {"raw_wl_wl_openpathways_data": given}, [{"row_id": n} for n in (10, 9, 8)])


def test_the_metrics(example):
    for metric, expected in {"open_pathways": 5, "people_waiting": 2, "share_within_18_weeks": 0.25}.items():
        assert answer(example, "metric", metric) == [("2026-06-07", expected)]
    assert answer(example, "sql", QUESTION) == [("RAS", 1), ("RYJ", 2)]
    assert QUESTION in (REPOSITORY / "docs/metrics.md").read_text()


def test_the_latest_statement_of_each_month_wins_whole(example):
    months = example.rows("fct_contract_monthly", "provider_code, financial_year, financial_month, actual_price")
    assert months == [("RAS", "202627", 1, 1100), ("RAS", "202627", 2, 850), ("RYJ", "202627", 1, 300)]
    assert example.rows("stg_sdl_lsacm_latest", "sum(actual_price), count(*)") == [(2250, 5)]
    assert example.rows("stg_sdl_lsacm", "sum(actual_price), count(*)") == [(4150, 8)]
    assert example.rows("stg_sdl_lsacm", "file_id, actual_price_text", "actual_price is null") == [(5, "TBC")]


def test_a_tie_goes_to_the_higher_file_id(check_job):
    line = {"provider_code": "RAS", "financial_year": "202627", "financial_month": 1, "source_row": 1}
    line |= {"delivered_date": "2026-05-20", "loaded_at": "2026-05-20 00:00:00"}
    given = [line | {"file_id": id, "source_file": f"{id}.csv"} for id in (9, 10)]
    check_job("stg_sdl_lsacm_latest", {"stg_sdl_lsacm": given}, [{"file_id": 10}])


def test_each_spelling_in_a_contract_file(check_job):
    readings = {
        ("financial_year", "financial_year"): dict.fromkeys(
            ("202627", "2026/27", "2026-27", "2026 27", "2026-2027", "2026"), "202627"
        )
        | dict.fromkeys(("215551", "2026/28"), "rejected"),
        ("financial_month", "financial_month"): {"12": 12} | dict.fromkeys(("13", "110", "5.5"), "rejected"),
        ("contract_monitoring_actual_price", "actual_price"): dict.fromkeys(
            ("1,234.56", "£1,234.56", "Â£1,234.56"), Decimal("1234.56")
        )
        | {"(50.00)": -50, "TBC": None},
        ("date_and_time_data_set_created", "created_at"): dict.fromkeys(
            ("2026-06-05", "05/06/2026", "05-Jun-26", "46178"), "2026-06-05"
        )
        | {"06/05/2026 09:00:00 AM": "2026-06-05 09:00:00", "46178.5": "2026-06-05 12:00:00", "2026-06 18:39": None},
    }
    line = {"organisation_identifier_code_of_provider": "RAS", "financial_year": "2026", "financial_month": "1"}
    typed = {"financial_year": "202627", "financial_month": 1, "actual_price": None, "created_at": None}
    cases = [(raw, column, text, value) for (raw, column), values in readings.items() for text, value in values.items()]
    expect = [
        typed | {"source_row": number, column: value}
        for number, (_, column, _, value) in enumerate(cases, 1)
        if value != "rejected"
    ]
    check_job("stg_sdl_lsacm", {"raw_sdl_lsacm": [line | {raw: text} for raw, _, text, _ in cases]}, expect)


def test_the_register_and_who_is_allowed(example):
    def people(table):
        return [int(person) for (person,) in example.rows(table, "sk_patient_id")]

    assert people("fct_person_diabetes_register") == [101, 103, 104, 105]
    assert people("dim_person_secondary_use_allowed") == [101, 102, 103, 105, 106, 107, 108]
    assert people("diabetes_long_waiters") == [101, 104]
    summary = example.rows("obt_person_summary", "sk_patient_id, practice_code, age, has_diabetes, pathways")
    assert summary[:2] == [("101", "Y90002", 56, True, 2), ("102", "Y90001", 46, False, 0)]
    assert [age for _, _, age, *_ in summary[4:6]] == [17, 16]


def test_an_opt_out_is_in_force_from_its_first_day_up_to_its_last(check_job):
    periods = {"1": ("06-16", None), "2": ("06-17", None), "3": ("06-01", "06-16"), "4": ("06-01", "06-17")}
    given = {
        "dim_person_demographics": [{"sk_patient_id": person} for person in periods],
        "stg_ndoo_opt_out": [
            {"sk_patient_id": person, "from_date": f"2026-{first}", "to_date": last and f"2026-{last}"}
            for person, (first, last) in periods.items()
        ],
    }
    expect = [{"sk_patient_id": "2"}, {"sk_patient_id": "3"}]
    check_job("dim_person_secondary_use_allowed", given, expect, {"as_of": RUN_DATE})


def test_small_counts_are_suppressed_and_totals_come_from_the_true_counts(example, check_job):
    assert example.rows("diabetes_by_practice") == [
        (code, None, None, None, True) for code in ("ALL", "Y90001", "Y90002")
    ]
    waits = example.rows("waiting_times_by_provider", "provider_code, pathways, over_104_weeks, is_suppressed")
    assert waits == [("ALL", None, None, True), ("RAS", None, 0, True), ("RYJ", None, None, True)]
    given = [{"provider_code": code, "pathways": count} for code, count in {"A": 7, "B": 8, "C": 8}.items()]
    expect = [{"provider_code": code, "pathways": n} for code, n in {"A": None, "B": 10, "C": 10, "ALL": 25}.items()]
    check_job("waiting_times_by_provider", {"fct_provider_wl_current_count_total": given}, expect)


def test_a_careless_job_has_the_person_who_opted_out_in_none_of_its_numbers(example, copy_of):
    box = copy_of(example)
    careless = """
        from pyspark.sql import functions as F

        from terrace import table


        @table(grain=["label"], owner="o", consumer="c", exact=["people", "diabetic", "longest", "waiting"])
        def careless(obt_person_summary, fct_person_wl_current_count_total):
            people = obt_person_summary.withColumnRenamed("sk_patient_id", "who").agg(
                F.count_distinct("who").alias("people"),
                F.count_if("has_diabetes").alias("diabetic"),
                F.max("longest_wait_days").alias("longest"),
            )
            waiting = fct_person_wl_current_count_total.agg(F.count("*").alias("waiting"))
            return people.crossJoin(waiting).withColumn("label", F.lit("all"))
    """
    box.write("jobs/gold/published/secondary_use/careless.py", careless)
    box.run("careless", as_of=RUN_DATE)
    # The waiting list is commissioning data, so its own count keeps person 104.
    assert box.rows("careless") == [(7, 3, 365, 2, "all")]


def test_providers_follow_the_links_in_effect(example):
    found = example.rows("dim_provider", "provider_code, current_provider_code, is_split")
    assert found == [
        ("RAS", "RAS", False),
        *((code, "ZC1", False) for code in ("ZA1", "ZB1", "ZC1")),
        ("ZD1", "ZD1", True),
        ("ZE1", "ZE1", False),
        ("ZF1", "ZF1", False),
    ]


def test_a_cycle_of_successors_and_a_malformed_time_fail_their_builds(example, copy_of):
    assert example.rows("stg_reference_opening_hours") == [
        ("RAS", "RAS01", 7, "08:00:00", "18:30:00", False),
        ("RAS", "RAS02", 1, "00:00:00", None, True),
    ]
    box = copy_of(example)
    write_ods(box.root / "landing/ods/2026-07", ["RAS"], [*LINKS, ("ZC1", "ZA1", "20260101")])
    box.deliver(
        "reference/opening_hours_2026-06-02.csv", ",".join(HEADERS["opening_hours"]), "RAS,RAS01,0,8:00,25:00,false"
    )
    outcomes = box.run("providers", as_of=RUN_DATE, expect=1)
    assert "form a cycle" in said(outcomes["dim_provider"])
    assert "closes_at: no such time of day" in said(outcomes["stg_reference_opening_hours"])


def test_the_real_ods_files(tmp_path, spark, shared_data):
    box = reference_project(tmp_path)
    shutil.copytree(shared_data / "nhs-ods", tmp_path / "landing/ods/2026-05", copy_function=shutil.copyfile)
    box.run("+dim_provider", as_of=RUN_DATE)
    assert box.rows("stg_ods_etr", "count(*), count(close_date)") == [(273, 68)]
    assert box.rows("stg_ods_succ", "count(*), count(distinct provider_code)") == [(11_537, 11_164)]
    found = {
        code: tuple(rest) for code, *rest in box.rows("dim_provider", "provider_code, current_provider_code, is_split")
    }
    assert [found[code] for code in ("RM2", "RW3", "RRP", "TAF", "RW6")] == [
        *[("R0A", False)] * 2,
        *[("G6V2S", False)] * 2,
        ("RW6", True),
    ]
    successors = {}
    for line in (shared_data / "nhs-ods/succ.csv").read_text().replace('"', "").splitlines():
        successors.setdefault(line.split(",")[0], []).append(line.split(",")[1])

    def ends(code):
        return set().union(*map(ends, successors[code])) if code in successors else {code}

    assert found == {code: (code, True) if len(ends(code)) > 1 else (*ends(code), False) for code in found}


@pytest.mark.slow
def test_the_generated_feed_agrees_with_plain_python_and_a_patient_can_be_erased_from_it(tmp_path, spark):
    box = reference_project(tmp_path)
    write_feeds(tmp_path / "landing", people=3000, providers=4, seed=5)
    box.run(*DOMAINS, as_of=RUN_DATE)
    assert dict(answer(box, "sql", QUESTION)) == people_waiting(tmp_path / "landing", ("RAS", "RYJ"))
    fates = box.rows("dq_wl_submissions", "sum(superseded), sum(duplicate), sum(rejected), sum(received)")[0]
    assert all(fates)
    assert fates[-1] == len(box.rows("wl_wl_openpathways_data", "_row"))

    (person,), *_ = box.rows("diabetes_long_waiters", "sk_patient_id")
    records = [id for (id,) in box.rows("stg_olids_patient", "patient_id", f"sk_patient_id = '{person}'")]
    box.call("erase", "patient", person, "--reason", "asked", "--yes", "--as-of", str(RUN_DATE))
    box.run(*DOMAINS, as_of=RUN_DATE, force=True)
    assert box.leaks(f"'{person}'", f'"{person}"', f"={person}", *records, but=None) == []
