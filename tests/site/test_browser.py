"""Drives the site in headless Chromium, from its files."""

import json
import os
import shutil
from datetime import date

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from terrace.project.load import load_project
from terrace.site.pages import write_site
from tests.clinic import ANN, BOB, CAT, CLINIC, SOURCE, opt_out, send_records
from tests.sandbox import Sandbox
from tests.shop import at_least_zero

pytestmark = pytest.mark.slow
MARKUP = "</script><img src=https://example.com/x onerror=alert(1)> Where they live."


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def find(self, css):
        return WebDriverWait(self.driver, 20).until(lambda driver: driver.find_element("css selector", css))

    def shows(self, css, text):
        WebDriverWait(self.driver, 20).until(
            lambda _: text in self.script("return document.querySelector(arguments[0])?.innerText ?? ''", css)
        )

    def script(self, *arguments):
        return self.driver.execute_script(*arguments)

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def drawn(self):
        return self.script("return Object.fromEntries(graph.nodes().map((node) => [node.id(), node.data()]))")

    def click_in_graph(self, id):
        x, y = self.script(
            "const at = graph.$id(arguments[0]).renderedPosition();"
            "return [at.x - graph.width() / 2, at.y - graph.height() / 2]",
            id,
        )
        ActionChains(self.driver).move_to_element_with_offset(self.find("#graph"), int(x), int(y)).click().perform()


@pytest.fixture
def browser():
    programs = shutil.which("chromium"), shutil.which("chromedriver")
    if not all(programs) and not os.environ.get("CI"):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    # Chromium does not start its sandbox for root.
    for argument in ("--headless=new", "--window-size=1500,950", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        yield Browser(driver)
        assert driver.get_log("browser") == []
        events = (json.loads(entry["message"])["message"] for entry in driver.get_log("performance"))
        asked = {each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"}
        assert any(url.endswith("/facts.js") for url in asked)
        assert {url.partition(":")[0] for url in asked} <= {"file", "data"}


def test_search_select_change_lens_and_follow_a_failed_check_to_data_docs(sandbox, browser):
    box = sandbox(CLINIC | {"conf/exposures.yml": "chart: {owner: Board, reads: {recall: [town]}}"}, "a café")
    box.edit(SOURCE, "Where they live.", json.dumps(MARKUP))
    send_records(box)
    opt_out(box, "03-01", CAT)
    box.run()
    address = box.call("site").strip()
    box.write("expectations/fct_visits.yml", at_least_zero("cost"))
    for when in ("02", "03", "05"):
        box.deliver(
            f"visits/2026-03-{when}.csv",
            "visit_id,card,seen,cost",
            "VISIT-9,CARD-ANN,2026-03-03,-5",
            "v0,CARD-ANN,never,1",
        )
    box.write("landing/visits/2026-03-06.csv", b"\0\1\2\xff")
    box.run(expect=1)
    assert not [path for path in box.leaks(ANN, BOB, "CARD-", "VISIT-9", "Leeds") if path.parent.name == "site"]

    browser.driver.get(address)
    browser.shows("#panel", "Refused or withdrawn")
    assert len(browser.drawn()) == 11

    browser.type("/", "they live")
    browser.shows("#results", MARKUP)
    browser.type(Keys.DOWN, Keys.ENTER)
    browser.shows("#panel h1", "town")
    assert browser.drawn().keys() == {
        "raw_clinic_members",
        "stg_clinic_members",
        "fct_visits",
        "recall",
        "exposure:chart",
    }
    browser.shows("#panel", "recall.town")

    browser.click_in_graph("fct_visits")
    browser.shows("#panel h1", "fct_visits")
    assert "study" in browser.drawn()
    assert "dim_allowed" not in browser.drawn()
    browser.find("input[value=grain]").click()
    assert browser.drawn()["fct_visits"]["label"] == "fct_visits\nper visit_id"
    browser.type(Keys.RIGHT)
    drawn = browser.drawn()
    assert drawn["fct_visits"]["label"] == "fct_visits\nrefused"
    assert drawn["fct_visits"]["colour"] != drawn["recall"]["colour"] == drawn["study"]["colour"]

    browser.find("#tree a[title=recall]").click()
    browser.shows("#panel", "It is held back by fct_visits.")
    browser.driver.get(f"{address}#/table/stg_clinic_visits")
    browser.shows("#page", "11 raw rows = 6 kept + 2 superseded + 3 rejected + 0 held")
    browser.driver.get(f"{address}#/table/raw_clinic_visits")
    assert browser.find(".day.missing").get_attribute("title") == "2026-03-04: missing"
    assert browser.find(".day.held").get_attribute("title") == "2026-03-06: held, 1 file"

    browser.type("/", "fct visits", Keys.ENTER)
    browser.shows("#panel h1", "fct_visits")
    browser.type(Keys.ENTER)
    browser.shows("#page", "from stg_clinic_visits join")
    browser.shows("#page", MARKUP)
    browser.find(".copy").click()
    assert browser.script("return getSelection().toString()").endswith("from reporting.fct_visits\nlimit 100")
    browser.find("a.why").click()
    browser.shows("body", "1 of 6 rows is not at least 0 (visit_id=VISIT-9)")


def test_fifteen_hundred_tables_can_be_searched_and_selected(tmp_path, browser):
    files = {"jobs/bronze/raw/a.yml": str({"tables": {f"t{n}": {"files": f"{n}.csv"} for n in range(75)}})}
    for n in range(75):
        files[f"jobs/silver/staging/d{n % 9}/stg_0_{n}.sql"] = f"/* grain: [id] */ select id from raw_a_t{n}"
        for depth in range(1, 19):
            a, b = (f"{'int' if depth > 1 else 'stg'}_{depth - 1}_{each % 75}" for each in (n, n + 1))
            files[f"jobs/silver/modelling/d{n % 9}/int_{depth}_{n}.sql"] = (
                f"/* grain: [id] */ select id from {a} join {b} using (id)"
            )
    index = write_site(load_project(Sandbox(tmp_path, files).root), date(2026, 3, 1), tmp_path / "site", "..")
    browser.driver.get(index.as_uri())
    browser.shows("#panel", "1,500 tables")
    browser.type("/", "int_9_40", Keys.ENTER)
    browser.shows("#panel h1", "int_9_40")
    assert len(browser.drawn()) == sum(range(1, 11)) + 10 + sum(range(2, 11))
    assert browser.script("return graph.zoom()") > 0.6
