"""A temporary project, with what a test needs to deliver files, run, and read the result as an outsider would."""

import shutil
import subprocess
import sys
import zipfile
from contextlib import chdir
from datetime import date
from pathlib import Path
from textwrap import dedent

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder
from typer.testing import CliRunner

from terrace.cli import app
from terrace.dates import Dates
from terrace.errors import TerraceError
from terrace.plan.forecast import forecast
from terrace.plan.request import Request
from terrace.plan.selectors import select
from terrace.project.load import load_project
from terrace.run.runner import run

TERRACE = str(Path(sys.executable).with_name("terrace"))


def day(text):
    """`03-01` is a date in 2026."""
    return date.fromisoformat(text if len(text) > 5 else f"2026-{text}")


class Sandbox:
    def __init__(self, root, files=None):
        self.root = Path(root)
        self.write("conf/terrace.yml", "locations: {settle_seconds: 0}\n")
        for path, text in (files or {}).items():
            self.write(path, text)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return file

    def copy(self, root):
        """A test that changes a built project takes a copy, which costs less than another build."""
        box = Sandbox(root)
        shutil.copytree(self.root, root, dirs_exist_ok=True)
        return box

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new))

    def deliver(self, path, *lines):
        return self.write(f"landing/{path}", "".join(f"{line}\n" for line in lines).encode())

    @property
    def project(self):
        return load_project(self.root)

    def request(self, project, selectors, first=None, last=None, **options):
        dates = Dates.between(day(first), day(last or first)) if first else None
        return Request(tuple(select(project, selectors)), dates, **options)

    def run(self, *selectors, expect=0, env=None, **options):
        """Runs in this process, and returns the outcomes by table."""
        project = load_project(self.root, env)
        report = run(project, self.request(project, selectors, **options))
        assert report.exit_code == expect, [(outcome.line(), outcome.messages) for outcome in report.outcomes]
        return {outcome.table: outcome for outcome in report.outcomes}

    def forecast(self, *selectors, **options):
        project = self.project
        return {each.table: each for each in forecast(project, self.request(project, selectors, **options))}

    def command(self, *arguments, **options):
        return subprocess.run([TERRACE, *arguments], cwd=self.root, capture_output=True, text=True, **options)

    def call(self, *arguments, expect=0, input=None):
        """The command line in this process, so that it shares the tests' Spark. Returns what it printed."""
        with chdir(self.root):
            result = CliRunner().invoke(app, arguments, input=input)
        if isinstance(error := result.exception, TerraceError):
            assert error.exit_code == expect, error
            return str(error)
        if error and not isinstance(error, SystemExit):
            raise error
        assert result.exit_code == expect, result.output
        return result.stdout if "json" in arguments else result.output

    def folder(self, table):
        """`table` is a bare name, or `database.name`."""
        pattern = table.replace(".", "/") if "." in table else f"*/{table}"
        (log,) = (self.root / "warehouse").glob(f"{pattern}/_delta_log")
        return log.parent

    def exists(self, table):
        return any((self.root / "warehouse").glob(f"*/{table}/_delta_log/*.json"))

    def version(self, table):
        return DeltaTable(self.folder(table).as_uri()).version()

    def rows(self, table, columns="*", where="true", version=None):
        """Sorted tuples, read by delta-rs, which shares no code with terrace."""
        delta = DeltaTable(self.folder(table).as_uri(), version=version)
        found = pa.table(QueryBuilder().register("t", delta).execute(f"select {columns} from t where {where}"))
        rows = zip(*(column.to_pylist() for column in found.columns), strict=True)
        return sorted(rows, key=lambda row: [(value is None, value) for value in row])

    def leaks(self, *secrets, but="data_lake"):
        """The files that terrace wrote, outside the lake, that hold any of these."""

        def text(path):
            if path.suffix == ".xlsx":
                with zipfile.ZipFile(path) as book:
                    return str([book.read(name) for name in book.namelist()])
            is_parquet = path.suffix == ".parquet"
            return str(pq.ParquetFile(path).read().to_pylist()) if is_parquet else path.read_text(errors="replace")

        files = (path for folder in ("warehouse", "extracts", ".terrace") for path in (self.root / folder).rglob("*"))
        outside = (path for path in files if path.is_file() and but not in path.parts)
        return [path for path in outside if any(secret in text(path) for secret in secrets)]

    def versions(self):
        logs = (self.root / "warehouse").glob("*/*/_delta_log")
        return {log.parent.name: max((path.name for path in log.glob("*.json")), default="") for log in logs}

    def files(self, table):
        return set(DeltaTable(self.folder(table).as_uri()).file_uris())
