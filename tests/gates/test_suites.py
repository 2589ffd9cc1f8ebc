import subprocess
import sys

import pytest

from terrace.errors import ProjectError
from terrace.gates.judge import check_suite
from terrace.gates.measures import Measure, combined

LEGACY = {"condition_parser": "great_expectations"}


@pytest.mark.parametrize(
    ("name", "kwargs", "words"),
    [
        ("values_to_not_be_nul", {}, "Did you mean expect_column_values_to_not_be_null?"),
        ("values_to_be_between", {"min_val": 0}, "no argument min_val. Did you mean min_value?"),
        ("values_to_be_between", {}, "cannot both be None"),
        ("values_to_be_between", {"min_value": 2, "max_value": 1}, "min_value is above max_value"),
        ("values_to_be_between", {"min_value": 2, "max_value": "2026-03-01"}, "not of one kind"),
        ("values_to_be_between", {"min_value": {"$PARAMETER": "floor"}}, "suite_parameters"),
        ("values_to_be_in_set", {}, "value_set: field required"),
        ("values_to_not_be_null", {"mostly": 95}, "mostly"),
        ("values_to_match_like_pattern", {"like_pattern": "a%"}, "Use expect_column_values_to_match_regex."),
        ("values_to_match_regex", {"regex": "[a-"}, "regex [a- does not parse"),
        ("values_to_match_regex_list", {"regex_list": ["a", "(b"]}, "regex (b does not parse"),
        ("values_to_not_be_null", {"row_condition": "id >"}, "does not parse"),
        ("values_to_not_be_null", {"row_condition": "id > 1) or (true"}, "does not parse"),
        ("values_to_not_be_null", {"row_condition": "id > 1; select 1"}, "does not parse"),
        ("values_to_not_be_null", {"row_condition": "id > 1", **LEGACY}, 'col("amount")'),
        ("values_to_not_be_null", {"row_condition": {"type": "sometimes"}}, "condition"),
    ],
)
def test_unsound_check_is_refused_without_spark(check, name, kwargs, words):
    with pytest.raises(ProjectError) as raised:
        check_suite([check("values_to_not_be_null", "sound"), check(name, "id", **kwargs)])
    assert raised.value.place == "expectations/orders.yml:3"
    assert words in str(raised.value)
    assert "sound" not in str(raised.value)


@pytest.mark.parametrize(
    ("combine", "values", "total"),
    [
        ("count", [], 0),
        ("count", [1, 2], 3),
        ("sum", [None], None),
        ("sum", ["1" + "0" * 35, None, "0.01"], "1" + "0" * 35 + ".01"),
        ("sum", ["Infinity", "-Infinity"], "NaN"),
        ("min", [], None),
        ("min", ["10", "NaN", "9"], "9"),
        ("max", ["1.0E10", "NaN", "Infinity"], "NaN"),
    ],
)
def test_measures_combine_over_files(combine, values, total):
    assert combined(Measure("x", combine), values) == total


def test_each_module_imports_no_more_than_it_needs():
    code = """
import sys
import terrace.gates.verdicts, terrace.gates.pages
assert "pyspark" not in sys.modules
import terrace.gates.measures
assert "great_expectations" not in sys.modules
import terrace.gates.data_docs
assert not {"scipy.stats", "altair"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
