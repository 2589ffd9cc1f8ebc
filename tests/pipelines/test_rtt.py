import csv
import io
import zipfile
from collections import defaultdict
from datetime import date
from fractions import Fraction

import pytest

from samples import rtt
from tests.pipelines.reference import reference_project, said

STAGING, PUBLISHED = "stg_rtt_extracts", "rtt_national_monthly"
MONTHS = [date(2025, 12, 1), date(2026, 1, 1), date(2026, 2, 1)]
MEASURES = (
    "waiting, within_18_weeks, within_18_weeks_percent, median_weeks, p92_weeks, "
    "over_52_weeks, over_65_weeks, over_78_weeks, over_104_weeks"
)
ACTIVITY = "completed_admitted, completed_non_admitted, new_pathways"
LARGEST = "largest_provider_code, largest_provider_waiting"


def english_rows(path, part):
    with zipfile.ZipFile(path) as archive:
        rows = csv.DictReader(io.StringIO(archive.read(archive.namelist()[0]).decode()))
    return [row for row in rows if row["RTT Part Type"] == part and row["Commissioner Org Code"] != "NONC"]


def totals(path, part):
    return [row for row in english_rows(path, part) if row["Treatment Function Code"] == "C_999"]


def measures(rows):
    """NHS England's rule, in plain Python."""
    bands = [sum(int(row[name] or 0) for row in rows) for name in rows[0] if name.startswith("Gt ")]
    waiting, within = sum(bands), sum(bands[:18])

    def percentile(percent):
        rank = Fraction(percent * waiting, 100)
        week = next(week for week in range(105) if sum(bands[: week + 1]) >= rank)
        return float(week + (rank - sum(bands[:week])) / bands[week])

    fractional = (100 * within / waiting, percentile(50), percentile(92))
    over = (sum(bands[weeks:]) for weeks in (52, 65, 78, 104))
    return waiting, within, *(pytest.approx(value, abs=1e-6) for value in fractional), *over


def measures_by(column, rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return [(key, *measures(own)) for key, own in sorted(groups.items())]


def extracts(box):
    return dict(zip(MONTHS, sorted((box.root / "landing/rtt").iterdir()), strict=True))


@pytest.fixture(scope="module")
def demo(tmp_path_factory, spark):
    box = reference_project(tmp_path_factory.mktemp("rtt"))
    rtt.write_demo(box.root / "landing")
    assert not any(outcome.messages for outcome in box.run("rtt").values())
    return box


def test_national_figures_are_those_that_plain_python_computes(demo):
    expected = []
    for month, path in extracts(demo).items():
        waiting = totals(path, "Part_2")
        parts = (totals(path, part) for part in ("Part_1A", "Part_1B", "Part_3"))
        activity = (sum(int(row["Total All"]) for row in rows) for rows in parts)
        largest = max(measures_by("Provider Org Code", waiting), key=lambda provider: provider[1])
        expected.append((month, *measures(waiting), *activity, *largest[:2]))
    assert demo.rows(PUBLISHED, f"period_date, {MEASURES}, {ACTIVITY}, {LARGEST}") == expected


def test_providers_are_told_apart_by_code_and_have_no_row_for_a_missed_month(demo):
    found = demo.rows("fct_rtt_provider_monthly", f"period_date, provider_code, {MEASURES}")
    assert len(found) == 6 + 5 + 6
    assert found == [
        (month, *provider)
        for month, path in extracts(demo).items()
        for provider in measures_by("Provider Org Code", totals(path, "Part_2"))
    ]


def test_specialties_leave_out_the_total_rows(demo):
    assert demo.rows("fct_rtt_specialty_monthly", f"period_date, specialty_code, {MEASURES}") == [
        (month, *specialty)
        for month, path in extracts(demo).items()
        for specialty in measures_by("Treatment Function Code", english_rows(path, "Part_2"))
        if specialty[0] != "C_999"
    ]


def test_bad_revision_is_refused_and_a_good_one_replaces_its_month(demo, copy_of):
    box, january = copy_of(demo), MONTHS[1]
    landing, before = box.root / "landing", box.rows(PUBLISHED)
    rtt.write_extract(landing, january, seed=1, suffix="-revised", fault="bands_do_not_add_up")
    rtt.write_extract(landing, MONTHS[2], seed=1, suffix="-revised", fault="negative_count")

    message = said(box.run("rtt", expect=1)[STAGING])
    assert "expect_column_pair_values_to_be_equal(itemised_pathways, pathways): 1 of" in message
    assert "negative_band (1 row" in message
    assert box.rows(PUBLISHED) == before
    assert box.version(STAGING) == demo.version(STAGING)

    revised = rtt.write_extract(landing / "rtt/2026/again", january, providers=2, seed=2)
    rtt.write_extract(landing, MONTHS[2], suffix="-as-before")
    outcomes = box.run("rtt")
    assert box.rows(PUBLISHED, MEASURES, f"period_date = '{january}'") == [measures(totals(revised, "Part_2"))]
    assert box.rows(PUBLISHED, where=f"period_date != '{january}'") == [before[0], before[2]]
    assert box.rows(STAGING, "distinct provider_code", f"period_date = '{january}'") == [
        ("ZP001",),
        ("ZP002",),
    ]
    assert outcomes[PUBLISHED].dates == "2026-01-01"


def test_extract_that_ends_inside_a_provider_is_refused(demo, copy_of):
    box = copy_of(demo)
    rtt.write_extract(box.root / "landing", date(2026, 3, 1), fault="cut_short")
    assert "unexpected_rows_expectation" in said(box.run("rtt", expect=1)["int_rtt_waiting_lists"])
    assert box.rows(PUBLISHED) == demo.rows(PUBLISHED)


@pytest.mark.slow
def test_real_extracts_give_every_official_figure_and_a_second_run_changes_nothing(tmp_path, shared_data):
    box, real = reference_project(tmp_path), shared_data / "nhs-rtt"
    for path in real.glob("*.zip"):
        box.write(f"landing/rtt/{path.name}", path.read_bytes())
    first = box.command("run")
    assert first.returncode == 0, first.stderr

    with (real / "official-figures.csv").open() as file:
        _, *official = csv.reader(file)
    assert box.rows(PUBLISHED, f"period_date, {MEASURES}") == [
        (date.fromisoformat(f"{month}-01"), *map(float, figures)) for month, *figures in official
    ]
    assert [row[1:] for row in box.rows(PUBLISHED, f"period_date, {ACTIVITY}, {LARGEST}")] == [
        (329_903, 1_325_569, 1_901_620, "R0A", 183_865),
        (295_278, 1_207_449, 1_669_006, "RAJ", 180_236),
        (270_395, 1_136_006, 1_617_349, "RAJ", 179_048),
        (301_671, 1_246_943, 1_767_584, "RAJ", 176_540),
        (289_643, 1_207_513, 1_722_325, "RAJ", 176_856),
    ]

    versions = box.versions()
    assert box.command("run").returncode == 0
    assert box.versions() == versions
    assert box.rows("rtt_extracts", "count(_row)") == [(910_488,)]
