"""Where Data Docs keep each table's pages, and the index over them."""

import json
import re
from dataclasses import asdict, dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from terrace.fingerprint import fingerprint

RUNS_KEPT = 20

_STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 72rem; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid #8884; padding: .5rem; text-align: left; vertical-align: top }
.badge { background: #8883; border-radius: .25rem; padding: 0 .3rem; overflow-wrap: anywhere }
.badge-primary { font-weight: 600 }
.fa-check-circle::before { content: "\\2713" }
.fa-times::before { content: "\\2717" }
.fas { font-style: normal }
.text-success, .passed { color: #23914b }
.text-danger, .refused { color: #dc3545 }
.waived, .warning, .info { color: #b7791f }
"""


@dataclass(frozen=True, slots=True)
class Entry:
    """One run's validation of one table."""

    run_id: str
    at: str
    status: str
    checks: int
    failed: int

    @property
    def stem(self) -> str:
        return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', self.run_id)[:60]}-{fingerprint(self.run_id)[:6]}"


def page_of(folder: Path, table: str) -> Path:
    """The table's latest page."""
    return folder / "tables" / quote(table, safe="") / "index.html"


def keep_page(folder: Path, table: str, entry: Entry, body: str, validation: str) -> Path:
    latest = page_of(folder, table)
    home = latest.parent
    home.mkdir(parents=True, exist_ok=True)
    entries = [entry, *(each for each in _entries(home) if each.run_id != entry.run_id)][:RUNS_KEPT]
    page = _page(
        table,
        f'<p><a href="../../index.html">All tables</a></p><h1>{escape(table)}</h1>'
        f'<p><strong class="{entry.status}">{entry.status}</strong> in run {escape(entry.run_id)} '
        f'at {entry.at}. <a href="{entry.stem}.json">Validation result as JSON</a></p>{body}',
    )
    _replace(home / f"{entry.stem}.json", validation)
    _replace(home / f"{entry.stem}.html", page)
    _replace(latest, page)
    _replace(home / "runs.json", json.dumps([asdict(each) for each in entries]))
    kept = {"index", "runs", *(each.stem for each in entries)}
    for path in home.iterdir():
        if path.stem not in kept:
            path.unlink(missing_ok=True)
    return latest


def write_index(folder: Path) -> Path:
    tables = {home.name: entries for home in folder.glob("tables/*") if (entries := _entries(home))}
    rows = []
    for name in sorted(tables, key=lambda name: (tables[name][0].status != "refused", name)):
        latest, *earlier = tables[name]
        home = f"tables/{quote(name)}"
        history = " ".join(
            f'<a class="{each.status}" title="{each.at}: {each.status}" href="{home}/{each.stem}.html">'
            f"{'&check;' if each.status == 'passed' else '&cross;'}</a>"
            for each in earlier
        )
        rows.append(
            f'<tr><td><a href="{home}/index.html">{name}</a></td>'
            f'<td class="{latest.status}">{latest.status}</td>'
            f"<td>{latest.checks - latest.failed} of {latest.checks}</td>"
            f"<td>{latest.at}</td><td>{history}</td></tr>"
        )
    headings = "".join(f"<th>{name}</th>" for name in ("Table", "Gate", "Passed", "At", "Earlier runs"))
    folder.mkdir(parents=True, exist_ok=True)
    index = folder / "index.html"
    _replace(index, _page("Data Docs", f"<h1>Data Docs</h1><table><tr>{headings}</tr>{''.join(rows)}</table>"))
    return index


def _entries(home: Path) -> list[Entry]:
    try:
        return [Entry(**each) for each in json.loads((home / "runs.json").read_text(encoding="utf-8"))]
    except FileNotFoundError, NotADirectoryError, ValueError:
        return []


def _page(title: str, body: str) -> str:
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>{body}</body></html>"
    )


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{uuid4().hex}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
