import pytest

from terrace.errors import ProjectError
from terrace.plan.selectors import select
from terrace.project.load import load_project
from tests.sandbox import Sandbox
from tests.shop import DAILY, MONTHLY, SHOP, SOURCE, STAGING

RAW, STG, DAY, MONTH = "raw_shop_sales", "stg_shop_sales", "fct_daily", "fct_monthly"


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path, SHOP)


@pytest.mark.parametrize(
    ("selectors", "chosen"),
    [
        ([], [RAW, STG, DAY, MONTH]),
        ([DAY], [DAY]),
        ([f"+{DAY}"], [RAW, STG, DAY]),
        ([f"{DAY}+"], [DAY, MONTH]),
        ([f"1+{MONTH}"], [DAY, MONTH]),
        (["reporting"], [DAY, MONTH]),
        (["silver", "bronze"], [RAW, STG]),
        (["shop"], [RAW, STG, DAY, MONTH]),
        (["jobs/silver/staging/shop/"], [STG]),
        ([f"gold,+{DAY}"], [DAY]),
        (["fct_*"], [DAY, MONTH]),
        ([f"reporting.{DAY}"], [DAY]),
    ],
)
def test_selectors_choose_tables_in_build_order(box, selectors, chosen):
    assert select(box.project, selectors) == chosen


def test_a_misspelt_selector_gets_the_near_name(box):
    with pytest.raises(ProjectError, match="Did you mean fct_daily"):
        select(box.project, ["fct_dialy+"])


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (SOURCE, "files:", "file:", rf"{SOURCE}:3: .*Did you mean files\?"),
        (SOURCE, "{date}", "{day}", rf"{SOURCE}:3: .*\{{day\}} is unknown"),
        (SOURCE, "shop/{", "../{", rf"{SOURCE}:3: .*under the landing folder"),
        (STAGING, "duplicates:", "duplicate:", rf"{STAGING}:4: .*Did you mean duplicates\?"),
        (STAGING, "grain: [id]\n", "", rf"{STAGING}:1: a staging job must state its grain"),
        (STAGING, "grain: [id]", "grain: [id", rf"{STAGING}:3: not valid YAML"),
        (STAGING, "raw_shop_sales", "raw_shop_sale", rf"{STAGING}:7: .*Did you mean raw_shop_sales\?"),
        (STAGING, "select id,", "select (id,", rf"{STAGING}:\d: the SQL does not parse"),
        (MONTHLY, "from fct_daily", "from raw_shop_sales", rf"{MONTHLY}:6: .*Read stg_shop_sales instead"),
        (MONTHLY, "sum(total)", "sum(total) * :rate", rf"{MONTHLY}:6: there is no setting named rate"),
        (DAILY, "fct_daily(stg_shop_sales)", "fct_daily(stg_shop_sale)", rf"{DAILY}:7: .*mean stg_shop_sales\?"),
        (DAILY, "fct_daily(stg_shop_sales)", "fct_daily(fct_monthly)", "built from each other"),
        (DAILY, "def fct_daily", "def fct_dayly", "no function named fct_daily"),
        (DAILY, "date=", "dates=", rf"{DAILY}:6: .*Did you mean date\?"),
    ],
)
def test_a_mistake_names_its_file_line_and_remedy(box, file, old, new, message):
    box.edit(file, old, new)
    with pytest.raises(ProjectError, match=message):
        load_project(box.root)


def test_a_suite_for_no_table_is_an_error_and_not_ignored(box):
    box.write("expectations/shop/fct_dayly.yml", "expectations: []")
    with pytest.raises(ProjectError, match="Did you mean fct_daily"):
        load_project(box.root)


def test_files_saved_on_windows_load_the_same(box):
    before = {name: node.code.fingerprint for name, node in box.project.nodes.items() if name != RAW}
    for file in SHOP:
        box.write(file, b"\xef\xbb\xbf" + (box.root / file).read_bytes().replace(b"\n", b"\r\n"))
    assert {name: box.project.nodes[name].code.fingerprint for name in before} == before


def test_a_project_is_found_from_any_folder_inside_it(box):
    assert load_project(box.root / "jobs/gold").root == box.root


def test_another_environment_prefixes_its_databases(box, monkeypatch):
    monkeypatch.setenv("TERRACE_ENV", "dev")
    assert box.project.qualified_name(box.project.nodes[DAY]) == "dev__reporting.fct_daily"
    with pytest.raises(ProjectError, match="Did you mean prod"):
        load_project(box.root, "prd")
