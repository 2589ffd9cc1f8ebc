"""Runs a job over files that cannot be read, so that Spark's optimiser can be asked what the job does."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from terrace.build.frames import Fields, scan, schema_of
from terrace.build.job_code import view_of
from terrace.warehouse.durable import replace_file

type Compute = Callable[[Mapping[str, DataFrame]], DataFrame]
type TableColumn = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Probe:
    """In a plan, each input column goes by a name of its own. `columns` is keyed by those."""

    rows: DataFrame
    view: str
    columns: Mapping[str, TableColumn]

    def physical_plan(self, condition: str) -> str:
        return self._explain(f"select * from {self.view} where {condition}")

    def logical_plan(self, select: str = "*") -> str:
        plans = self._explain(f"extended select {select} from {self.view}")
        return plans.partition("== Optimized Logical Plan ==\n")[2].partition("== Physical Plan ==")[0]

    def readable_plan(self) -> str:
        plan = re.sub(r"Relation \[(_input\d+).*", lambda m: f"Relation {self.columns[m[1]][0]}", self.logical_plan())
        return re.sub(r"_input\d+", lambda m: self.columns[m[0]][1], plan).strip()

    def _explain(self, query: str) -> str:
        return str(self.rows.sparkSession.sql(f"explain {query}").collect()[0][0])


def probe(spark: SparkSession, compute: Compute, inputs: Mapping[str, Fields], folder: Path) -> Probe:
    """Raises for a job that reads rows while it builds its plan."""
    folder.mkdir(parents=True, exist_ok=True)
    decoys, columns = {}, dict[str, TableColumn]()
    for table, fields in inputs.items():
        own = {f"_input{number}": field for number, field in enumerate(fields, len(columns))}
        columns |= {name: (table, field["name"]) for name, field in own.items()}
        replace_file(folder / f"{table}.probe", "not Parquet")
        rows = scan(spark, [folder / f"{table}.probe"], schema_of(f | {"name": name} for name, f in own.items()))
        decoys[table] = rows.toDF(*(field["name"] for field in fields))
    result = compute(decoys)
    return Probe(result, view_of(result), columns)


def has_read_rows(error: Exception) -> bool:
    return ".probe" in str(error) and "parquet" in str(error).lower() and "FAILED_READ_FILE" in str(error)
