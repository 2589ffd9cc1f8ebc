import pytest

from benchmarks.works.waiting_list import QUESTION, people_waiting
from samples import health, urban_health
from tests.orchestration.live import Live, eventually, terrace
from tests.sandbox import Sandbox

pytestmark = pytest.mark.slow
DOMAINS = ("providers", "contracts", "urban_health", "waiting_list", "gp_record")
COUNTED = "select people from published_reporting__secondary_use.diabetes_by_practice where practice_code = 'ALL'"


def test_the_health_pipelines_run_in_airflow_and_any_domain_applies_an_opt_out(tmp_path):
    box = Sandbox(tmp_path)
    (tmp_path / "conf/terrace.yml").unlink()
    terrace(tmp_path, "init", ".", "--examples")
    box.edit("conf/terrace.yml", 'schedule: "@daily"', "schedule: null")
    for feeds in (health, urban_health):
        feeds.write_demo(tmp_path / "landing")
    try:
        terrace(tmp_path, "up")
        live = Live(tmp_path)
        assert [live.trigger(domain).ended() for domain in DOMAINS] == ["success"] * len(DOMAINS)
        eventually(lambda: not any(live.runs(domain, state=["queued", "running"]) for domain in DOMAINS))
        assert dict(live.sql(QUESTION)) == people_waiting(tmp_path / "landing", ("RAS", "RYJ"))
        assert len(box.rows("city_mortality_manuscript")) == 6
        assert live.sql(COUNTED)[0][0] > 500

        all_but_twenty = (f"{health.FIRST_PERSON + number},2026-01-01," for number in range(20, 600))
        box.deliver("ndoo/opt_out_2026-06-15.csv", ",".join(health.HEADERS["opt_out"]), *all_but_twenty)
        assert live.trigger("contracts").ended() == "success"
        assert live.sql(COUNTED) == [(20,)]
    finally:
        terrace(tmp_path, "down")
