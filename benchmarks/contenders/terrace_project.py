"""terrace, through its command line and with its default settings."""

import json
import sys
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from benchmarks.contenders.contender import Contender
from benchmarks.files import ROOT, write_files
from benchmarks.measure import Command
from benchmarks.pipelines.definition import Feed

DAG_FILE = "dags/terrace_dags.py"


def terrace(root: Path, *arguments: str) -> Command:
    return Command([Path(sys.executable).with_name("terrace"), *arguments], root)


def project_files(landing: Path) -> dict[str, str]:
    config = {
        # Every file is whole before a run starts.
        "locations": {"landing": str(landing), "settle_seconds": 0},
        "schedules": {"default": {"schedule": None}, "terrace_maintain": {"schedule": None}},
    }
    return {"conf/terrace.yml": yaml.safe_dump(config), DAG_FILE: (ROOT / DAG_FILE).read_text()}


def sql_job(query: str, **header: Any) -> str:
    return f"/*\n{yaml.safe_dump({key: value for key, value in header.items() if value})}*/\n{query}\n"


class Terrace(Contender):
    name = "terrace"

    def write_project(self, rule: int) -> None:
        domain, files, sources = self.pipeline.name, project_files(self.landing), {}
        for name, table in self.pipeline.tables.items():
            header = {"description": name, "grain": list(table.grain), "date": table.date}
            if isinstance(table, Feed):
                pattern = f"{table.source}/delivered={{date}}/*.csv"
                sources[table.source.removeprefix(f"{domain}_")] = {"files": pattern}
                job = sql_job(f"select {table.casts} from {table.raw}", duplicates="latest_arrival", **header)
            else:
                job = sql_job(table.query(rule, str), **header)
            files[f"jobs/{_layer_of(name)}/{domain}/{name}.sql"] = job
            files[f"expectations/{name}.json"] = json.dumps({"expectations": table.expectations})
        write_files(self.root, files | {f"jobs/bronze/raw/{domain}.yml": yaml.safe_dump({"tables": sources})})

    def full_build(self, day: date) -> Command:
        return terrace(self.root, "run")

    daily_run = rule_change = full_build

    def rerun(self, first: date, last: date) -> Command:
        return terrace(self.root, "run", "--from", str(first), "--to", str(last))

    def show(self, table: str, day: date) -> Command:
        return terrace(self.root, "show", table, "--limit", "5")

    def folder_of(self, table: str) -> Path:
        if table.startswith("raw_"):
            return self.root / "warehouse" / "data_lake" / table.removeprefix("raw_")
        return self.root / "warehouse" / Path(_layer_of(table)).name / table


def _layer_of(table: str) -> str:
    return {"stg": "silver/staging", "int": "silver/modelling"}.get(table[:3], "gold/reporting")
