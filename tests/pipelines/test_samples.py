import subprocess
import sys

import pytest

from tests.pipelines import expected_payments
from tests.pipelines.reference import REPOSITORY, files_outside_the_lake_with
from tests.sandbox import TERRACE, Sandbox


def generate(name, landing, *options):
    subprocess.run([sys.executable, REPOSITORY / "samples" / f"{name}.py", landing, *options], check=True)
    return {path.name: path.read_bytes() for path in landing.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["rtt", "payments", "subscriptions", "health", "urban_health"])
def test_the_seed_decides_every_byte(name, tmp_path):
    first, again, other = (generate(name, tmp_path / str(n), "--seed", seed) for n, seed in enumerate("112"))
    assert first == again
    assert first != other


def test_delivery_that_is_cut_short_keeps_its_control_file(tmp_path):
    whole = generate("payments", tmp_path / "whole")
    short = generate("payments", tmp_path / "short", "--cut-short", "2026-01-10")
    name = "payments_2026-01-10.jsonl"
    assert short.pop(name).splitlines() == whole.pop(name).splitlines()[:-1]
    assert short == whole


@pytest.mark.slow
def test_demo_builds_every_pipeline_in_a_new_project_and_logs_no_email(tmp_path):
    box = Sandbox(tmp_path)
    (tmp_path / "conf/terrace.yml").unlink()
    subprocess.run([TERRACE, "init", tmp_path, "--examples"], check=True)
    demo = box.command("demo")
    assert demo.returncode == 0, demo.stderr

    kept, _ = expected_payments.staged(tmp_path / "landing")
    assert box.rows("fct_monthly_revenue") == expected_payments.revenue(kept, GBP=20)
    assert len(box.rows("rtt_national_monthly")) == 3
    assert "published_reporting__open.rtt_national_monthly" in demo.stdout
    assert {each.status for each in box.forecast().values()} <= {"fresh", "late"}
    assert list(tmp_path.rglob("*.log"))
    assert "@example.com" not in (demo.stdout + demo.stderr).lower()
    assert files_outside_the_lake_with(tmp_path, "@example.com") == []
