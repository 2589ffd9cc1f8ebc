"""Writes the site's files."""

import json
import logging
from datetime import UTC, date, datetime
from pathlib import Path

from terrace.errors import ProjectError
from terrace.project.graph import Project
from terrace.warehouse.durable import replace_file
from terrace.warehouse.layout import site_folder

_ASSETS = Path(__file__).parent / "assets"
FACTS_FILE = "facts.js"

logger = logging.getLogger(__name__)


def write_site(project: Project, as_of: date, folder: Path, docs_url: str) -> Path:
    """`docs_url` is where Data Docs are, as seen from the folder."""
    from terrace.site.facts import project_facts

    facts = project_facts(project, as_of) | {"docsUrl": docs_url, "madeAt": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"}
    for asset in _ASSETS.iterdir():
        replace_file(folder / asset.name, asset.read_text(encoding="utf-8"))
    # A page that is opened from a file may load a script, but may not fetch JSON.
    replace_file(folder / FACTS_FILE, f"const FACTS = JSON.parse({json.dumps(json.dumps(facts))});\n")
    return folder / "index.html"


def refresh_site(project: Project, as_of: date) -> None:
    """Keeps a site that exists up to date with the runs. It never fails a run."""
    if site_folder(project).is_dir():
        try:
            write_site(project, as_of, site_folder(project), "..")
        except (ProjectError, OSError) as error:
            logger.warning("The site was not refreshed: %s", error)
