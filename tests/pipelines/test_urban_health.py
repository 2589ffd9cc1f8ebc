import json
import shutil

import pyarrow.parquet as pq
import pytest

from samples.urban_health import write_csv, write_stays
from tests.pipelines.reference import reference_project, said
from tests.sandbox import Sandbox

BRAZIL = [
    (2, "05012022", "305", 1, 355030),
    (2, "1032022", "445", 2, 351880),
    (2, "20072022", "502", 2, 355030),
    (2, "11112022", "999", 0, 355030),
    (1, "02022022", "", 1, 355030),
    (2, "03032022", "470", 1, 350000),
]
MEXICO = [
    (1, 1, 1, 4030, 6, 2022, 2022),
    (1, 1, 1, 4030, 6, 2022, 2022),
    ("01", "001", 2, 4065, 12, 2022, 2023),
    (1, 1, 9, 2010, 99, 2022, 2022),
]
AREAS = {
    ("BR", "3550308", "São Paulo"): (1500, 3000, 2000, 800),
    ("BR", "3518800", "São Paulo"): (500, 1000, 1000, 200),
    ("MX", "01001", "Aguascalientes"): (2500, 5000, 2000, 500),
    ("US", "6037", "Los Angeles"): (10, 10, 10, 10),
}
MANUSCRIPT = "extracts/published_reporting__secondary_use/city_mortality_manuscript"


@pytest.fixture(scope="module")
def example(tmp_path_factory, spark):
    box = reference_project(tmp_path_factory.mktemp("urban"))
    folder = box.root / "landing/urban"
    write_csv(folder / "sim/DO2022.csv", "sim", [(n, *row, 355030, "i21.9") for n, row in enumerate(BRAZIL, 1)])
    for year in (2022, 2023):
        rows = [(*row[:4], 1, *row[4:], "C349") for row in MEXICO if row[-1] == year]
        write_csv(folder / f"inegi/defunciones_{year}.csv", "inegi", rows)
    stay = {"key": 7, "age": -99, "female": 1, "month": 3, "days": 0, "died": -9, "diagnosis": "J189", "county": 6037}
    write_stays(folder, "CA", 2022, [stay])
    write_stays(folder, "NY", 2022, [stay | {"county": 36061, "age": 40, "female": 0, "died": 1}])
    write_csv(folder / "uhc/boundaries.csv", "boundaries", [(*area, area[2][:3], area[2], "") for area in AREAS])
    write_csv(folder / "uhc/population_all.csv", "population", [(*area[:2], 2022, *n) for area, n in AREAS.items()])
    box.run("urban_health")
    return box


def test_both_countries_deaths_are_in_one_schema(example):
    assert example.rows("int_deaths", "death_id, area_id, death_year, death_month, age_years, sex") == [
        ("BR-2022-1", "BR-355030", 2022, 1, 0, "male"),
        ("BR-2022-2", "BR-351880", 2022, 3, 45, "female"),
        ("BR-2022-3", "BR-355030", 2022, 7, 102, "female"),
        ("BR-2022-4", "BR-355030", 2022, 11, None, "unknown"),
        ("BR-2022-6", "BR-350000", 2022, 3, 70, "male"),
        ("MX-2022-1", "MX-01001", 2022, 6, 30, "male"),
        ("MX-2022-2", "MX-01001", 2022, 6, 30, "male"),
        ("MX-2022-3", "MX-01001", 2022, None, 0, "unknown"),
        ("MX-2023-1", "MX-01001", 2022, 12, 65, "female"),
    ]
    assert example.rows("int_deaths", "distinct cause_icd10") == [("C349",), ("I219",)]


def test_a_stay_loses_its_missing_value_codes(example):
    assert example.rows(
        "int_hospitalisations", "stay_id, age_years, sex, stay_days, has_died, area_id, admission_month"
    ) == [
        ("CA-2022-7", None, "female", 0, None, "US-06037", 3),
        ("NY-2022-7", 40, "male", 0, True, "US-36061", None),
    ]


def test_equal_crude_rates_have_different_standardised_rates_and_both_are_suppressed(example):
    def by_age(city, column):
        return [count for _, count in example.rows("obt_city_year_age", f"age_group, {column}", f"city_id = '{city}'")]

    assert by_age("São", "deaths") == [1, 0, 1, 1, 1]
    assert by_age("Agu", "deaths") == [1, 2, 0, 1, 0]
    assert (by_age("Los", "deaths"), by_age("Los", "stays")) == ([None] * 5, [0, 0, 0, 0, 1])
    columns = "city_name, deaths, population, crude_rate, standardised_rate"
    assert example.rows("fct_city_mortality", columns) == [
        ("Aguascalientes", 4, 10_000, 40, 42.66),
        ("Los Angeles", None, 40, None, None),
        ("São Paulo", 4, 10_000, 40, 30.05),
    ]
    assert example.rows("city_mortality_manuscript", f"{columns}, is_suppressed") == [
        (city, None, 10_000, None, None, True) for city in ("Aguascalientes", "São Paulo")
    ]


def test_ten_deaths_are_shown_unrounded(check_job):
    rows = [{"city_id": str(n), "year": 2022, "deaths": n, "crude_rate": 1.5} for n in (0, 9, 11)]
    shown = [rows[0], rows[1] | {"deaths": None, "crude_rate": None}, rows[2]]
    check_job("city_mortality_manuscript", {"fct_city_mortality": rows}, shown)


def test_a_rate_needs_people_in_every_group_and_a_feed_for_its_year(check_job):
    groups = {"0-14": 0, "15-39": 50, "40-64": 25, "65+": 25, "unknown": None}
    rows = [
        {"year": year, "age_group": group, "population": people, "deaths": 1, "has_death_feed": year == 2022}
        for group, people in groups.items()
        for year in (2021, 2022)
    ]
    expect = [{"year": 2021}, {"year": 2022, "deaths": 5, "crude_rate": 5000, "standardised_rate": None}]
    check_job("fct_city_mortality", {"obt_city_year_age": rows}, expect)


def test_a_job_that_does_not_conform_is_refused_with_the_difference(example, copy_of):
    box, job = copy_of(example), "jobs/silver/modelling/urban_health/int_area_measures.py"
    box.edit(job, 'F.lit("population")', 'F.lit(None).cast("string")')
    assert "expect_column_values_to_not_be_null(var_name)" in said(
        box.run("int_area_measures", expect=1)["int_area_measures"]
    )
    box.edit(job, 'F.col("year").cast("int")', '"year"')
    box.edit(job, '"block_id"', '"block"')
    message = said(box.run("int_area_measures", expect=2)["int_area_measures"])
    assert "year is bigint, not int; block_id (string) is missing; block is not in the schema" in message
    assert message in box.call("check", "int_area_measures", expect=2)


def test_a_block_has_one_data_point_for_each_value_that_is_not_a_key(example):
    points = pq.read_table(example.root / "extracts/staging/uhc_population/uhc_population__transcational.parquet")
    assert len(points) == 4 * 4
    assert points.to_pylist()[0] == {
        "block_id": "uhc_population",
        "observation_id": "BR|3518800|2022",
        "var_name": "pop_0_14",
        "value": "500",
        "iso2": "BR",
        "geo": "area",
        "geo_id": "3518800",
        "year": 2022,
        "strata_id": None,
        "column_name": "pop_0_14",
        "column_description": "People aged 0 to 14.",
        "column_type": "integer",
        "scope": "SALURBAL, USA",
        "current_block": "uhc_population",
        "upstream_block": "uhc_population_by_country",
        "is_key": "false",
        "units": "people",
    }
    withheld = pq.read_table(example.root / MANUSCRIPT / "city_mortality_manuscript__transcational.parquet").to_pylist()
    assert [point["value"] for point in withheld if point["var_name"] == "deaths"] == [None, None]


@pytest.mark.parametrize(
    ("block", "table", "codebook"),
    [
        (MANUSCRIPT, "city_mortality_manuscript", f"{MANUSCRIPT}/city_mortality_manuscript__codebook.parquet"),
        (
            "extracts/source/uhc_population_v1/uhc_population_v1.parquet",
            "stg_uhc_population",
            "extracts/staging/uhc_population/uhc_population__codebook.parquet",
        ),
    ],
)
def test_a_second_project_loads_a_block_with_the_same_rows_and_codebook(example, tmp_path, block, table, codebook):
    other = Sandbox(tmp_path)
    other.call("source", "add", str(example.root / block), "--source", "theirs")
    job = "jobs/silver/staging/theirs/stg_theirs_data.sql"
    other.edit(job, "replaces: file", "replaces: file\nextracts: [block]")
    other.run()
    assert other.rows("stg_theirs_data") == example.rows(table)
    sent = pq.read_table(example.root / codebook).to_pylist()
    loaded = other.project.nodes["raw_theirs_data"].declared.codebook
    assert [
        {"column_name": name, "column_description": note.description, "column_type": note.type} | note.facts
        for name, note in loaded.items()
    ] == [{field: text for field, text in entry.items() if text} for entry in sent]
    again = pq.read_table(tmp_path / "extracts/staging/stg_theirs_data/stg_theirs_data__codebook.parquet")
    provenance = dict.fromkeys(("block_id", "current_block", "upstream_block"))
    assert [entry | provenance for entry in again.to_pylist()] == [entry | provenance for entry in sent]


def test_the_inventory_says_what_each_block_comes_from(example, copy_of):
    found = {row["block"]: row for row in json.loads(example.call("ls", "--blocks", "--format", "json"))}
    assert [
        (found[id]["kind"], found[id]["pipeline"], found[id]["rows"]) for id in ("br_sim_deaths", "uhc_population")
    ] == [
        ("raw", "", 6),
        ("etl", "loading", 4),
    ]
    upstream = "br_sim_deaths, mx_inegi_deaths, uhc_boundaries, uhc_population, us_hcup_sid_core"
    assert found["city_mortality_manuscript"]["upstream"] == upstream
    box = copy_of(example)
    shutil.rmtree(box.root / MANUSCRIPT)
    assert "the block city_mortality_manuscript lacks a file" in box.call("ls", "--blocks", expect=2)
    box.edit("jobs/bronze/raw/sim.yml", "scope:", "upstream: [city_mortality_manuscript], scope:")
    assert "made from each other" in box.call("ls", "--blocks", expect=2)
    box.edit("jobs/bronze/raw/sim.yml", "[city_mortality_manuscript]", "[nowhere]")
    assert "there is no block named nowhere" in box.call("ls", "--blocks", expect=2)


def test_a_rehearsal_writes_only_its_own_store(example, copy_of):
    box = copy_of(example)
    before = (
        {path: path.read_bytes() for path in box.root.glob("extracts/[ps]*/**/*.*")},
        box.version("fct_city_mortality"),
    )
    box.edit("conf/terrace.yml", "65+: 8.23", "65+: 80")
    box.run("fct_city_mortality+", env="staging")
    assert box.rows("staging__reporting.fct_city_mortality") != box.rows("reporting.fct_city_mortality")
    assert (box.root / MANUSCRIPT.replace("/published", "/staging__published")).is_dir()
    assert ({path: path.read_bytes() for path in before[0]}, box.version("reporting.fct_city_mortality")) == before
