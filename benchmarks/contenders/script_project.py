"""A plain PySpark script with no catalog, with and without Great Expectations."""

import json
import sys
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.contenders.contender import Contender
from benchmarks.contenders.environments import THREADS, spark_variables
from benchmarks.contenders.incremental import is_recent, query, text_schema
from benchmarks.files import HERE, write_files
from benchmarks.measure import Command
from benchmarks.pipelines.definition import Feed, Model

_RUN_DATE = "date 'RUN_DATE'"


def script(root: Path, name: str, *arguments: str, small: bool = False) -> Command:
    variables = spark_variables(root, Path(sys.executable), "in-memory", small)
    return Command([sys.executable, HERE / "scripts" / name, *arguments], root, variables)


class Script(Contender):
    name = "script"

    def write_project(self, rule: int) -> None:
        plans = {
            "full": self._plan(rule),
            "daily": _only(self._plan(rule, is_daily=True), self.pipeline.daily),
            "rule": _only(self._plan(rule), self.pipeline.ruled),
        }
        write_files(self.root, {f"{name}.json": json.dumps(plan, indent=1) for name, plan in plans.items()})

    def full_build(self, day: date) -> Command:
        return self._run("full.json", day)

    def daily_run(self, day: date) -> Command:
        return self._run("daily.json", day)

    def rule_change(self, day: date) -> Command:
        return self._run("rule.json", day)

    def folder_of(self, table: str) -> Path:
        return self.root / "warehouse" / table

    def _run(self, plan: str, day: date) -> Command:
        return script(self.root, "build_tables.py", plan, str(day), str(THREADS), small=self.is_small)

    def _checks(self, table: Feed | Model) -> list[dict[str, Any]]:
        return []

    def _plan(self, rule: int, is_daily: bool = False) -> dict[str, Any]:
        def ref(name: str) -> str:
            return f"delta.`{self.folder_of(name)}`"

        plan: dict[str, Any] = {}
        for feed in self.pipeline.feeds:
            plan[feed.raw] = {
                "csv": {"path": str(self.landing / feed.source), "schema": text_schema(feed)},
                "append": f"delivered = {_RUN_DATE}" if is_daily else None,
            }
        for name, table in self.pipeline.tables.items():
            start = _RUN_DATE if is_daily and self.pipeline.is_incremental(table) else None
            matches = [
                *(f"old.{c} = new.{c}" for c in table.grain),
                is_recent(f"old.{table.date}", _RUN_DATE),
            ]
            plan[name] = {
                "inputs": table.inputs,
                "query": query(self.pipeline, table, rule, ref, start),
                "merge": " and ".join(matches) if start else None,
                "checks": self._checks(table),
            }
        return plan


class CheckedScript(Script):
    name = "script-gx"

    def _checks(self, table: Feed | Model) -> list[dict[str, Any]]:
        unique: dict[str, Any] = (
            {"type": "expect_compound_columns_to_be_unique", "kwargs": {"column_list": table.grain}}
            if len(table.grain) > 1
            else {"type": "expect_column_values_to_be_unique", "kwargs": {"column": table.grain[0]}}
        )
        return [unique, *table.expectations]


def _only(plan: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: step for name, step in plan.items() if name in names}
