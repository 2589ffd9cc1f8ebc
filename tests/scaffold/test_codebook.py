import json
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sandbox import Sandbox

HEADINGS = ["column_name", "column_description", "column_type", "units"]
ENTRIES = [["Area Code", "The area: <b>its</b> code.", "string", None], ["deaths", "Deaths.", "integer", "people"]]


def block(folder, entries=ENTRIES, suffix=".xlsx", data=".parquet"):
    folder.mkdir(exist_ok=True)
    if data == ".parquet":
        pq.write_table(pa.table({"Area Code": ["01001", "2"], "deaths": [3, None]}), folder / "deaths_v1.parquet")
    else:
        (folder / "deaths_v1.csv").write_text("Area Code,deaths\n01001,3\n2,\n")
    path = folder / f"deaths_v1_codebook{suffix}"
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (HEADINGS, *entries):
            book.active.append(row)
        book.create_sheet("Notes").append(["Other", "text"])
        book.save(path)
    elif suffix == ".csv":
        path.write_text("".join(",".join(cell or "" for cell in row) + "\n" for row in (HEADINGS, *entries)))
    else:
        pq.write_table(pa.table(dict(zip(HEADINGS, zip(*entries, strict=True), strict=True))), path)
    return str(folder / f"deaths_v1{data}")


@pytest.mark.parametrize("data", [".parquet", ".csv"])
def test_each_kind_of_codebook_gives_the_same_bytes(tmp_path, data):
    texts = set()
    for suffix in (".xlsx", ".csv", ".parquet"):
        box = Sandbox(tmp_path / f"project{suffix}")
        box.call("source", "add", block(tmp_path / suffix[1:], suffix=suffix, data=data))
        texts.add((box.root / "jobs/bronze/raw/deaths_v1.yml").read_text())
    assert len(texts) == 1
    codebook = box.project.nodes["raw_deaths_v1_data"].declared.codebook
    assert [(name, note.description, note.type, note.facts) for name, note in codebook.items()] == [
        ("area_code", "The area: <b>its</b> code.", "string", {}),
        ("deaths", "Deaths.", "integer", {"units": "people"}),
    ]


@pytest.mark.parametrize(
    ("entries", "data", "faults"),
    [
        ([ENTRIES[0], ["deaths", None, None, None]], ".parquet", ["deaths: has no description", "deaths: has no type"]),
        ([*ENTRIES, ENTRIES[1]], ".parquet", ["deaths: is listed 2 times"]),
        ([*ENTRIES, [None, "Lost.", "string", None]], ".parquet", ["entry 3: has no column_name"]),
        (
            [["Area Code", "x", "integer", None], ["death", "x", "integer", None]],
            ".parquet",
            [
                "Area Code: is integer in the codebook, but string in the data",
                "deaths: is in the data, but not in the codebook. Did you mean death?",
                "death: is in the codebook, but not in the data",
            ],
        ),
        (
            [ENTRIES[0], ["deaths", "x", "date", None]],
            ".csv",
            ["deaths: is date in the codebook, but has values that are not"],
        ),
        ([ENTRIES[0], ["deaths", "x", "count", None]], ".csv", ["deaths: has the type count"]),
    ],
)
def test_a_codebook_that_disagrees_is_reported_column_by_column_and_nothing_is_written(tmp_path, entries, data, faults):
    box = Sandbox(tmp_path / "project")
    lines = box.call("source", "add", block(tmp_path / "block", entries, data=data), expect=2).splitlines()[1:-1]
    assert [line.strip()[: len(fault)] for line, fault in zip(lines, faults, strict=True)] == faults
    assert [path.name for path in box.root.iterdir()] == ["conf"]


def test_either_spelling_of_the_third_file_is_accepted_but_not_both(tmp_path):
    folder = tmp_path / "block"
    block(folder, suffix=".parquet")
    (folder / "deaths_v1.parquet").rename(folder / "d__semantic.parquet")
    (folder / "deaths_v1_codebook.parquet").rename(folder / "d__codebook.parquet")
    (folder / "d__transactional.parquet").touch()
    assert "jobs/bronze/raw/d.yml" in Sandbox(tmp_path / "one").call("source", "add", str(folder))
    (folder / "d__transcational.parquet").touch()
    assert "has both" in Sandbox(tmp_path / "two").call("source", "add", str(folder), expect=2)


def test_the_real_tables_give_their_right_answers_and_their_codebooks_gaps_are_reported(sandbox, shared_data):
    box, folder = sandbox(), shared_data / "urban-health"

    def add(name, file, codebook="codebook.csv"):
        path = folder / file
        return box.call("source", "add", str(path), "--codebook", str(path.with_name(codebook)), "--source", name)

    cities, parts = add("l1", "salurbal-profiles/l1Admin.csv"), add("l2", "salurbal-profiles/l2.csv")
    old, new = (add(f"w{year}", f"philadelphia-tract-weights/PN Weights {year}.csv") for year in (2010, 2020))
    long = add("long", "salurbal-format/salurbal-data-example.csv", "salurbal-codebook-example.csv")
    assert [text.count("is in the data, but not in the codebook") for text in (cities, parts, old)] == [17, 19, 0]
    assert "POP: is in the data" in cities
    assert "Total Population Weight: is in the data, but not in the codebook. Did you mean Population Weight?" in new
    assert "column 1, which has no name: is in the data" in new
    assert "APSPM25MEAN: is in the codebook, but not in the data" in long
    box.run()

    def total(table, sql):
        return [round(Decimal(str(value)), 6) for value in box.rows(f"stg_{table}_data", sql)[0]]

    weighted = "sum(cast(becadintdens as double) * cast(pop as double)) / sum(cast(pop as double))"
    assert total(
        "l1", f"count(*), count(distinct country), max(pop), avg(cast(becadintdens as double)), {weighted}"
    ) == [*(370, 11, 20_014_450, Decimal("6.650582"), Decimal("16.432868"))]
    assert round(total("l1", "sum(pop)")[0], 4) == Decimal("281310064.7109")
    assert total("l2", "count(*), sum(pop), count(*) - count(secpov)") == [1433, 281_395_921, 219]
    assert box.rows("stg_l1_data", "urban_prof, count(*)", "true group by urban_prof") == [
        (1, 168),
        (2, 91),
        (3, 90),
        (4, 21),
    ]
    assert total("w2010", "count(*), sum(population_weight)") == [16, Decimal("10.86")]
    assert total("w2020", "count(*), sum(total_population_weight)") == [17, Decimal("11.076474")]
    assert box.rows("stg_w2010_data", "min(tract)") == [("008602",)]
    assert len(box.rows("stg_long_data")) == 3
    described = json.loads(box.call("sql", "describe staging.stg_l1_data", "--format", "json"))
    assert {row["col_name"]: row["comment"] for row in described}["becadintdens"].startswith("Measures the amount")
