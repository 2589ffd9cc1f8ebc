from datetime import date

import pytest

from terrace.dates import Dates
from terrace.errors import ProjectError
from terrace.orchestration.form import read_form
from terrace.project.load import load_project
from tests.orchestration.projects import add_domain, job, new_project


@pytest.fixture
def project(tmp_path):
    add_domain(new_project(tmp_path), "shop")
    job(tmp_path, "gold/reporting/finance/fct_tax", "select day from fct_shop_days")
    return load_project(tmp_path)


def test_an_empty_form_asks_for_all_that_is_stale_in_the_domain(project):
    form = read_form(project, "shop", {"from": None, "to": "", "selector": None, "force": False})

    assert form.tables == ("raw_shop_orders", "stg_shop_orders", "fct_shop_days")
    assert (form.dates, form.force, form.waivers) == (None, False, ())


def test_a_filled_form_is_read_within_the_domain(project):
    values = {"from": "2026-03-01", "selector": "stg_shop_orders+", "force": True}
    waive = {"waive": "stg_shop_orders fct_shop_days:expect_x", "reason": "Month end."}
    form = read_form(project, "shop", values | waive)

    assert form.tables == ("stg_shop_orders", "fct_shop_days")
    assert (form.dates, form.force) == (Dates.between(date(2026, 3, 1), None), True)
    assert form.waivers == (("stg_shop_orders", None), ("fct_shop_days", "expect_x"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"form": "2026-03-01"}, "Did you mean from?"),
        ({"from": "1 March"}, "Write a date as"),
        ({"from": "2026-03-02", "to": "2026-03-01"}, "is after"),
        ({"selector": "fct_tax"}, "no table of the domain shop"),
        ({"waive": "fct_shop_days", "reason": " "}, "needs a reason"),
        ({"waive": "fct_shop_day", "reason": "Month end."}, "Did you mean fct_shop_days?"),
    ],
)
def test_a_wrong_form_is_explained(project, values, message):
    with pytest.raises(ProjectError) as error:
        read_form(project, "shop", values)

    assert message in str(error.value)
