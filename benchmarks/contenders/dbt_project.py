"""dbt-core with dbt-spark's session method: merge models, or microbatch ones."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import yaml

from benchmarks.contenders.contender import Contender
from benchmarks.contenders.environments import THREADS, program, provide_metastore, spark_variables
from benchmarks.contenders.incremental import is_recent, query, text_schema
from benchmarks.files import write_files
from benchmarks.measure import Command
from benchmarks.pipelines.definition import Feed, Model, Table

_OUTPUT = {"type": "spark", "method": "session", "host": "localhost", "schema": "bench", "threads": THREADS}
_PROJECT = {
    "name": "bench",
    "profile": "bench",
    "flags": {"send_anonymous_usage_stats": False},
    "models": {"+file_format": "delta", "+materialized": "table"},
}
PROJECT_FILES = {
    "dbt_project.yml": yaml.safe_dump(_PROJECT),
    "profiles.yml": yaml.safe_dump({"bench": {"target": "prod", "outputs": {"prod": _OUTPUT}}}),
    "macros/tests.sql": """
        {% test in_range(model, column_name, low, high) %}
        select * from {{ model }} where {{ column_name }} not between {{ low }} and {{ high }}
        {% endtest %}
        {% test unique_together(model, key) %}
        select {{ key }} from {{ model }} group by {{ key }} having count(*) > 1
        {% endtest %}
    """,
}
_RUN_DATE = "date '{{ env_var('RUN_DATE') }}'"


def ref(name: str) -> str:
    return f"{{{{ ref('{name}') }}}}"


def data_tests(table: Table) -> Iterator[dict[str, Any]]:
    def test(kind: str, **arguments: Any) -> dict[str, Any]:
        return {kind: {"arguments": arguments}}

    key = ", ".join(table.grain)
    yield test("unique_together", key=key) if len(table.grain) > 1 else test("unique", column_name=key)
    for column in table.not_null.split():
        yield test("not_null", column_name=column)
    for column, (low, high) in table.between.items():
        yield test("in_range", column_name=column, low=low, high=high)
    for column, values in table.among.items():
        yield test("accepted_values", column_name=column, values=list(values))


class Dbt(Contender):
    name = "dbt"

    def write_project(self, rule: int) -> None:
        files = {f"models/{feed.raw}.sql": self._bronze(feed) for feed in self.pipeline.feeds}
        for name, table in self.pipeline.tables.items():
            whole = query(self.pipeline, table, rule, ref)
            is_incremental = self.pipeline.is_incremental(table)
            files[f"models/{name}.sql"] = self._incremental(table, rule, whole) if is_incremental else whole
            tests = {"models": [{"name": name, "data_tests": list(data_tests(table))}]}
            files[f"models/{name}.yml"] = yaml.safe_dump(tests)
        write_files(self.root, PROJECT_FILES | files)
        provide_metastore(self.root)

    def full_build(self, day: date) -> Command:
        return self._dbt(day, "build")

    def daily_run(self, day: date) -> Command:
        return self._dbt(day, "build", "--select", *self.pipeline.daily)

    def rule_change(self, day: date) -> Command:
        return self._dbt(day, "build", "--full-refresh", "--select", *self.pipeline.ruled)

    def show(self, table: str, day: date) -> Command:
        return self._dbt(day, "show", "--select", table, "--limit", "5")

    def folder_of(self, table: str) -> Path:
        return self.root / "warehouse" / "bench.db" / table

    def _dbt(self, day: date, *arguments: str) -> Command:
        variables = spark_variables(self.root, program("dbt").with_name("python"), "hive", self.is_small)
        return Command([program("dbt"), *arguments], self.root, variables | {"RUN_DATE": str(day)})

    def _bronze(self, feed: Feed) -> str:
        view = (
            f"create or replace temporary view {feed.source} ({text_schema(feed)}) "
            f"using csv options (path '{self.landing / feed.source}', header 'true')"
        )
        kind = "incremental" if feed.date else "table"
        return f"""
            {{{{ config(materialized='{kind}', pre_hook={view!r}) }}}}
            select * from {feed.source}
            {{% if is_incremental() %}}
            where delivered = {_RUN_DATE} and delivered > (select max(delivered) from {{{{ this }}}})
            {{% endif %}}
        """

    def _incremental(self, table: Feed | Model, rule: int, whole: str) -> str:
        recent = is_recent(f"DBT_INTERNAL_DEST.{table.date}", """date '" ~ env_var('RUN_DATE') ~ "'""")
        return f"""
            {{{{ config(materialized='incremental', incremental_strategy='merge',
                unique_key={list(table.grain)}, incremental_predicates=["{recent}"]) }}}}
            {{% if is_incremental() %}}
            {query(self.pipeline, table, rule, ref, _RUN_DATE)}
            {{% else %}}
            {whole}
            {{% endif %}}
        """


class DbtMicrobatch(Dbt):
    name = "dbt-microbatch"

    def build_inputs(self, day: date) -> Command:
        return self._dbt(day, "run", "--exclude", *self.pipeline.ruled)

    def rerun(self, first: date, last: date) -> Command:
        dates = ("--event-time-start", str(first), "--event-time-end", str(last + timedelta(1)))
        return self._dbt(last, "build", *dates, "--select", *self.pipeline.ruled)

    def _incremental(self, table: Feed | Model, rule: int, whole: str) -> str:
        config = f"event_time='{table.date}', partition_by='{table.date}'"
        if table.name in self.pipeline.ruled:
            config += ", materialized='incremental', incremental_strategy='microbatch', batch_size='day'"
            config += f", begin='{self.first_day}'"
        # dbt gives a filtered input an alias of its own, so the model's alias needs a subquery.
        sql = query(self.pipeline, table, rule, lambda name: f"(select * from {ref(name)})")
        return f"{{{{ config({config}) }}}}\n{sql}"
