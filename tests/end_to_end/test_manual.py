"""The README's and the tutorial's commands, as they are written, on a wheel installed outside the checkout."""

import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest
from typer.main import get_command
from vega_datasets import data

from terrace.cli import app

REPOSITORY = Path(__file__).parents[2]
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the wheel. It borrows the other libraries, and cannot see the checkout."""
    uv = shutil.which("uv", path=f"{REPOSITORY}/.tools/uv/bin:{os.environ['PATH']}") or pytest.skip("needs uv")
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([uv, "build", "--quiet", "--out-dir", folder, REPOSITORY], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    python = folder / "bin/python"
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--no-deps", "--python", python, *folder.glob("*.whl")], check=True
    )
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "terrace/py.typed").exists()
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("AIRFLOW", "PYTHONPATH"))}
    return inherited | {"PATH": f"{folder}/bin:{os.environ['PATH']}"}


def follow(page, folder, environment):
    """Runs each `sh` block, saves each titled one, and looks for each line of a `text` one in the output before it."""
    (here := folder / "a café").mkdir()
    printed = ""
    try:
        for language, title, body in BLOCK.findall(page.read_text()):
            if title:
                (here / title).parent.mkdir(parents=True, exist_ok=True)
                (here / title).write_text(body)
            elif language == "text":
                assert [line for line in body.splitlines() if line not in printed] == [], printed
            elif language == "sh":
                script = f"trap 'pwd > {folder}/here' EXIT; set -e; exec 2>&1\n{body}"
                done = subprocess.run(["bash", "-c", script], cwd=here, env=environment, capture_output=True, text=True)
                here, printed = Path((folder / "here").read_text().strip()), done.stdout
                assert done.returncode == ("# exits 1" in body), printed
    finally:
        subprocess.run(["terrace", "down"], cwd=here, env=environment, capture_output=True)
    return printed


@pytest.mark.slow
def test_the_readme(installed, tmp_path):
    printed = follow(REPOSITORY / "README.md", tmp_path, installed)
    assert re.search(r"^\d\d built, in", printed, re.MULTILINE)
    assert "Stopped Airflow and Spark." in printed


@pytest.mark.slow
def test_the_tutorial(installed, tmp_path):
    days = {
        row["date"]: row["precipitation"]
        for row in csv.DictReader(Path(data.seattle_weather.filepath).read_text().splitlines())
    }
    years = Counter()
    for day, rain in (days | {"2015/12/31": "10.0"}).items():
        years[day[:4]] += Decimal(rain)
    printed = follow(REPOSITORY / "docs/tutorial.md", tmp_path, installed)
    assert "\n".join(f"{year},{rain}" for year, rain in years.items()) in printed


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)


def test_every_command_is_in_the_reference():
    reference = (REPOSITORY / "docs/project.md").read_text()
    assert [name for name in get_command(app).commands if not re.search(rf"`(terrace )?{name}\b", reference)] == []
