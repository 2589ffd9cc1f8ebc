"""SQLMesh on Spark, with its state in DuckDB."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import yaml

from benchmarks.contenders.contender import Contender
from benchmarks.contenders.environments import THREADS, program, provide_metastore, spark_variables
from benchmarks.contenders.incremental import is_recent, query, text_schema
from benchmarks.files import write_files
from benchmarks.measure import Command
from benchmarks.pipelines.definition import Feed, Model, Table


class SqlMesh(Contender):
    name = "sqlmesh"

    def write_project(self, rule: int) -> None:
        gateway = {
            "connection": {"type": "spark", "concurrent_tasks": THREADS, "catalog": "spark_catalog"},
            "state_connection": {"type": "duckdb", "database": "state.db"},
        }
        config = {
            "gateways": {"spark": gateway},
            "model_defaults": {"dialect": "spark", "start": str(self.first_day), "table_format": "delta"},
            "disable_anonymized_analytics": True,
        }
        files = {
            "config.yaml": yaml.safe_dump(config),
            **{f"models/{feed.raw}.py": self._bronze(feed) for feed in self.pipeline.feeds},
            **{f"models/{name}.sql": self._model(each, rule) for name, each in self.pipeline.tables.items()},
        }
        write_files(self.root, files)
        provide_metastore(self.root)

    def full_build(self, day: date) -> Command:
        morning = str(day + timedelta(1))
        return self._sqlmesh("plan", "--auto-apply", "--no-prompts", "--execution-time", morning)

    rule_change = full_build

    def daily_run(self, day: date) -> Command:
        return self._sqlmesh("run", "--end", str(day))

    def folder_of(self, table: str) -> Path:
        """Each version of a model has a table of its own, and the newest is the one in use."""
        versions = self.root.glob(f"warehouse/sqlmesh__bench.db/bench__{table}__*/_delta_log")
        return max(versions, key=lambda log: log.stat().st_mtime).parent

    def _sqlmesh(self, *arguments: str) -> Command:
        variables = spark_variables(self.root, program("sqlmesh").with_name("python"), "hive", self.is_small)
        own = {"SQLMESH_HOME": str(self.root / "home")}
        return Command([program("sqlmesh"), *arguments], self.root, variables | own)

    def _end(self, table: str) -> str | None:
        """An end keeps a reference table out of the daily runs."""
        return None if table in self.pipeline.daily else str(self.first_day)

    def _bronze(self, feed: Feed) -> str:
        kind = "INCREMENTAL_UNMANAGED" if feed.date else "FULL"
        columns = dict.fromkeys(feed.columns, "string") | {"delivered": "date"}
        new = """.where(f"delivered between '{start.date()}' and '{end.date()}'")""" if feed.date else ""
        return (
            "from sqlmesh import model\n\n"
            f"@model('bench.{feed.raw}', kind='{kind}', end={self._end(feed.raw)!r}, columns={columns})\n"
            "def execute(context, start, end, **kwargs):\n"
            f"    path, schema = {str(self.landing / feed.source)!r}, {text_schema(feed)!r}\n"
            f"    return context.spark.read.csv(path, schema, header=True){new}\n"
        )

    def _model(self, table: Feed | Model, rule: int) -> str:
        kind, start = "FULL", None
        if self.pipeline.is_incremental(table):
            start = "@start_date"
            key, recent = ", ".join(table.grain), is_recent(f"target.{table.date}", start)
            kind = f"INCREMENTAL_BY_UNIQUE_KEY (unique_key ({key}), merge_filter {recent})"
        end = f", end '{last}'" if (last := self._end(table.name)) else ""
        return (
            f"MODEL (name bench.{table.name}, kind {kind}{end},\n"
            f"  audits ({', '.join(_audits(table))}));\n"
            f"{query(self.pipeline, table, rule, 'bench.{}'.format, start)}\n"
        )


def _audits(table: Table) -> Iterator[str]:
    yield f"unique_combination_of_columns(columns := ({', '.join(table.grain)}))"
    yield f"not_null(columns := ({', '.join(table.not_null.split())}))"
    for column, (low, high) in table.between.items():
        yield f"accepted_range(column := {column}, min_v := {low}, max_v := {high})"
    for column, values in table.among.items():
        yield f"accepted_values(column := {column}, is_in := {values})"
