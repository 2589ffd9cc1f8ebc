import re
from datetime import date

import pytest
import yaml
from typer.testing import CliRunner

from terrace.cli.source import app
from terrace.errors import ProjectError
from terrace.project.load import load_project, load_settings
from terrace.project.patterns import compile_pattern
from terrace.scaffold.source import add_source

ORDERS = "Order ID,Ordered,Amount\n001,2026-03-01,5.10\n002,2026-03-01,7\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "project/conf").mkdir(parents=True)
    (tmp_path / "project/conf/terrace.yml").write_text("{}")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def add(root):
    def add_files(files, **options):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return add_source(load_settings(root), [root / name for name in files], **options)

    return add_files


def declared(root):
    return yaml.safe_load((root / "jobs/bronze/raw/shop.yml").read_text())["tables"]


def job(root, name="stg_shop_orders"):
    return load_project(root).nodes[name]


def test_command_copies_the_file_in_and_writes_a_project_that_loads(root):
    (outside := root.parent / "orders_2026-03-01.csv").write_text(ORDERS)
    result = CliRunner().invoke(app, [str(outside), "--source", "shop"])
    assert result.stdout.split() == [
        "jobs/bronze/raw/shop.yml",
        "jobs/silver/staging/shop/stg_shop_orders.sql",
    ]
    assert (root / "landing/shop/orders_2026-03-01.csv").read_text() == ORDERS
    assert declared(root) == {"orders": {"files": "shop/orders_{date}.csv"}}
    assert job(root).declared.grain == ("order_id",)
    assert " ".join(job(root).code.query.split()) == (
        "select order_id, cast(ordered as date) as ordered, cast(amount as decimal(18, 2)) as amount "
        "from raw_shop_orders"
    )


def test_file_that_needs_a_setting_says_how_to_give_it(root):
    (root / "orders.csv").write_text("id,name\n1,Zoë\n", encoding="cp1252")
    error = CliRunner().invoke(app, ["orders.csv", "--source", "shop"]).exception
    assert re.search("orders.csv, line 2: .*`encoding`.*--set", str(error))
    assert not (root / "jobs").exists() and not (root / "landing").exists()
    CliRunner().invoke(app, ["orders.csv", "--source", "shop", "--set", "encoding=cp1252"])
    assert declared(root)["orders"]["encoding"] == "cp1252"


@pytest.mark.parametrize(
    ("path", "pattern", "day"),
    [
        ("2026-03-02/orders.csv", "{date}/orders.csv", 2),
        ("2026/03/02/orders-0001.csv", "{date:%Y/%m/%d}/orders-*.csv", 2),
        ("dt=2026-03-02/orders.csv", "dt={date}/orders.csv", 2),
        ("Orders_20260302153000.csv", "Orders_{date:%Y%m%d}*.csv", 2),
        ("orders 2026-03 (1).csv", "orders {month} (*).csv", 1),
        ("orders_02-03-2026.csv", "orders_*.csv", None),
        ("{orders}.csv", "?orders?.csv", None),
    ],
)
def test_pattern_comes_from_the_path(add, root, path, pattern, day):
    add({f"../downloads/{path}": ORDERS}, source="shop")
    assert declared(root) == {"orders": {"files": f"shop/{pattern}"}}
    assert (root / "landing/shop" / path).is_file()
    assert compile_pattern(f"shop/{pattern}").date_of(f"shop/{path}") == (day and date(2026, 3, day))


def test_files_are_grouped_into_tables(add, root):
    names = {"orders_north": ORDERS, "orders_south": ORDERS, "customers": "id,name\n1,Ann\n"}
    added = add({f"landing/shop/2026-03-01/{name}.csv": text for name, text in names.items()})
    assert declared(root) == {
        "customers": {"files": "shop/{date}/customers.csv"},
        "orders": {"files": "shop/{date}/orders_*.csv"},
    }
    assert len(added.written) == 3


def test_pattern_that_catches_another_table_is_pointed_out(add):
    added = add({"landing/shop/orders_1.csv": ORDERS, "landing/shop/orders_lines_1.csv": "id,n\n1,2\n"})
    assert any("also matches shop/orders_lines_1.csv" in note for note in added.notes)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1", "-20", ""], "bigint"),
        (["007", "12"], None),
        (["123456789012345678", "1"], None),
        (["9434765919", "4010232137"], None),
        (["+4420", "+4421"], None),
        (["1.5", "2.125"], "decimal(18, 3)"),
        (["£1,234.50", "(12.00)"], "decimal(18, 2)"),
        (["£1.50", "$2.00"], None),
        (["1,234", "5,678"], None),
        (["1", "NA"], None),
        (["Yes", "no"], "boolean"),
        (["5 Jan 2026", "2026/01/06"], "date"),
        (["2026-03-01T10:00:00Z", "2026-03-01 10:00"], "timestamp"),
        (["0000-00-00", "2026-03-01"], None),
        (["", ""], None),
    ],
)
def test_types_are_cautious(add, root, values, kind):
    add({"landing/shop/orders.csv": "id;v\n" + "".join(f"{n};{v}\n" for n, v in enumerate(values))})
    assert re.findall(r"cast\(\w+ as (.+)\) as", job(root).code.query) == ([kind] if kind else [])


def test_ambiguous_dates_stay_text_with_a_comment(add, root):
    add({"landing/shop/orders.csv": "id,due\n1,03/04/2026\n2,05/06/2026\n"})
    assert "cast(" not in job(root).code.query
    assert "`date_order`" in job(root).code.query
    assert "date_order" not in declared(root)["orders"]


def test_date_order_and_decimal_mark_are_declared_when_the_sample_shows_them(add, root):
    add({"landing/shop/orders.csv": "id;due;net\n1;03.04.2026;1.234,50\n2;25.06.2026;7,5\n"})
    assert declared(root)["orders"] == {"files": "shop/orders.csv", "date_order": "dmy", "decimal": ","}
    assert re.findall(r"cast\((.+)\) as", job(root).code.query) == ["due as date", "net as decimal(18, 2)"]


def test_grain_takes_only_the_columns_that_it_needs(add, root):
    add({"landing/shop/orders.csv": "region,order_id,line,qty\nN,1,1,5\nN,1,2,5\nS,2,1,5\nS,3,1,5\n"})
    assert job(root).declared.grain == ("order_id", "line")


def test_key_that_comes_again_later_is_declared_and_pointed_out(add, root):
    added = add({"landing/shop/2026-03-01/orders.csv": ORDERS, "landing/shop/2026-03-02/orders.csv": ORDERS})
    assert (job(root).declared.grain, job(root).declared.duplicates) == (("order_id",), "latest_arrival")
    assert "later row wins" in added.notes[0]


def test_repeated_rows_leave_the_decision_to_the_user(add, root):
    added = add({"landing/shop/orders.csv": "id,n\n1,2\n1,2\n"})
    assert job(root).declared.duplicates is None
    assert "Rows repeat" in added.notes[0]


def test_column_that_some_files_lack_is_optional(add, root):
    add({"landing/shop/orders_1.csv": "ID,n\n1,2\n", "landing/shop/orders_2.csv": "Gift Note,id,n\nx,2,3\n"})
    assert declared(root)["orders"]["optional"] == ["gift_note"]


def test_wrapped_json_and_headerless_csv_get_their_settings(add, root):
    wrapped = '{"more": false, "page": 1, "data": [{"id": "a"}, {"id": "b"}]}'
    add({"landing/shop/orders.json": wrapped, "landing/shop/sites.csv": "A,2026-03-01\nB,2026-03-02\n"})
    assert declared(root)["orders"]["records"] == "data"
    assert declared(root)["sites"]["columns"] == ["column_1", "column_2"]


def test_awkward_names_stay_text_in_yaml_and_sql(add, root):
    header = "No,select,2026,*/ drop `x`; --,名前,,a,A"
    add({"landing/shop/#1: 'x'.csv": f"{header}\nk,b,c,d,e,f,g,h\n"}, table="on")
    assert job(root, "stg_shop_on").declared.grain == ("no",)
    names = ["no", "select", "2026", "drop_x", "名前", "column_6", "a", "a_2"]
    assert re.findall(r"\w+", job(root, "stg_shop_on").code.query)[1:-2] == names
    assert declared(root) == {"on": {"files": "shop/#*: 'x'.csv"}}


def test_second_table_joins_the_declaration_and_keeps_its_text(add, root):
    add({"landing/shop/orders.csv": ORDERS})
    path = root / "jobs/bronze/raw/shop.yml"
    path.write_text(before := "# Ours\n" + path.read_text().rstrip())
    add({"landing/shop/returns.csv": ORDERS})
    assert path.read_text().startswith(before)
    assert list(declared(root)) == ["orders", "returns"]


@pytest.mark.parametrize(
    ("existing", "text", "message"),
    [
        ("jobs/bronze/raw/shop.yml", "tables: {orders: {files: x.csv}}", "orders already"),
        ("jobs/bronze/raw/shop.yaml", "tables:\n  a: {files: x.csv}\ndomain: b\n", "last key"),
        ("jobs/silver/staging/sales/stg_shop_orders.py", "", "exists already"),
        ("landing/shop/orders.csv", "other", "differs"),
    ],
)
def test_users_files_are_never_overwritten(add, root, existing, text, message):
    (root / existing).parent.mkdir(parents=True)
    (root / existing).write_text(text)
    before = {path: path.read_bytes() for path in root.rglob("*.*")}
    with pytest.raises(ProjectError, match=message):
        add({"../orders.csv": ORDERS}, source="shop")
    assert {path: path.read_bytes() for path in root.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.csv": ORDERS}, {"source": "../My Shop"}, "--source my_shop"),
        ({"2026-03-01.csv": ORDERS}, {}, "suggest no name"),
        ({"a.csv": ""}, {}, "no columns"),
        ({"a.csv": ORDERS}, {"settings": {"encodng": "x"}}, "Did you mean encoding"),
    ],
)
def test_mistakes_are_explained(add, files, options, message):
    with pytest.raises(ProjectError, match=message):
        add(files, **options)


def test_real_extract_gets_its_published_key(root, shared_data):
    extract = shared_data / "nhs-rtt/2026-02_rtt_full_extract_zip.zip"
    add_source(load_settings(root), [extract], "nhs", "rtt")
    codes = ("provider_org_code", "commissioner_org_code", "rtt_part_type", "treatment_function_code")
    assert job(root, "stg_nhs_rtt").declared.grain == codes
