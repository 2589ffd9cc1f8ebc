import html
import json
import re
from dataclasses import replace

from terrace.gates.data_docs import page_of, write_index, write_page
from terrace.gates.judge import judge, judge_promise
from terrace.gates.pages import RUNS_KEPT


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.read_text())).split())


def counted(check, unexpected, message="2 rows are wrong"):
    return judge_promise(check, row_count=10, unexpected=unexpected, message=message)


def test_page_shows_each_check_and_what_the_gate_made_of_it(check, tmp_path):
    from great_expectations.core.expectation_validation_result import expectationSuiteValidationResultSchema

    excused = counted(check("values_to_be_between", "amount", min_value=0), 2)
    judged = [
        counted(check("values_to_not_be_null", "id"), 0),
        counted(check("values_to_be_null", "note", severity="warning"), 1, "a note"),
        replace(excused, verdict=excused.verdict.model_copy(update={"waived": True})),
    ]
    page = write_page(tmp_path, "fct_orders", "manual__2026-03-01T00:00:00+00:00", judged)
    assert page == page_of(tmp_path, "fct_orders")
    shown = ["waived in run", "greater than or equal to 0", "waived2 rows", "warninga note", "never be null"]
    assert re.search(".*".join(shown), text_of(page))
    assert not re.search(r"https?://|<script", page.read_text())
    stored = page.parent / re.search(r'href="([^"]+\.json)"', page.read_text())[1]
    validation = expectationSuiteValidationResultSchema.load(json.loads(stored.read_text()))
    assert [each.success for each in validation.results] == [True, False, False]


def test_users_text_stays_text(check, tmp_path):
    text = """<b>*x*</b> $column $$ & "q" {{7*7}}"""
    checks = [
        check("values_to_not_be_null", text),
        check("values_to_not_be_null", "a", description=text),
        check("values_to_be_in_set", "a", value_set=[text]),
        check("values_to_match_regex", "a", regex=re.escape(text)),
        check("values_to_not_be_null", "a", row_condition=f"a = '{text}'"),
    ]
    page = write_page(tmp_path, "t", text, [counted(each, 1, text) for each in checks])
    assert "<b>" not in page.read_text()
    assert text_of(page).count(text) == 11


def test_every_kind_of_result_renders(check, evidence_of, spark, tmp_path, caplog):
    nested = {"type": "comparison", "column": {"name": "id"}, "operator": ">=", "parameter": 1}
    checks = [
        check("values_to_be_between", "day", min_value="2026-01-01", row_condition=nested),
        check("max_to_be_between", "day", max_value="2026-01-01"),
        check("sum_to_be_between", "id", min_value=9),
        check("distinct_values_to_equal_set", "id", value_set=[1, 7]),
        check("most_common_value_to_be_in_set", "id", value_set=[1]),
        check("values_to_be_increasing", "id"),
        check("value_z_scores_to_be_less_than", "id", threshold=0.5, double_sided=True),
        check(
            "quantile_values_to_be_between",
            "id",
            quantile_ranges={"quantiles": [0.5], "value_ranges": [[7, 9]]},
        ),
        check(
            "kl_divergence_to_be_less_than",
            "id",
            threshold=0.01,
            partition_object={"bins": [0, 1, 3], "weights": [0.9, 0.1]},
        ),
        check("values_to_be_of_type", "id", type_="LongType"),
        check("expect_table_columns_to_match_ordered_list", column_list=["day"]),
        check("unexpected_rows_expectation", unexpected_rows_query="select * from {batch} where id < 1"),
    ]
    frame = spark.range(0, 3, 1, 1).selectExpr("id", "date'2026-03-01' as day")
    page = write_page(tmp_path, "t", "run", judge(checks, evidence_of(checks, frame)))

    assert not [record.message for record in caplog.records if record.levelname == "ERROR"]
    assert len(re.findall(r'<strong class="(?:passed|refused)"', page.read_text())) == len(checks) + 1


def test_history_is_bounded_and_the_index_links_to_it(check, tmp_path):
    write_page(tmp_path, "a_table", "run", [])
    for run in range(RUNS_KEPT + 3):
        page = write_page(tmp_path, "z_table", f"run/{run}", [counted(check("values_to_be_null", "a"), run)])
    assert len(list(page.parent.glob("run-*"))) == 2 * RUNS_KEPT
    links = re.findall(r'href="([^"]+)"', write_index(tmp_path).read_text())
    assert tmp_path / links[0] == page
    assert len(links) == RUNS_KEPT + 1
    assert all((tmp_path / link).is_file() for link in links)
