"""Reads and writes a table's Parquet files. Reading by file pins the version, and skips Delta's slow start."""

import json
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from terrace.errors import ProjectError, suggest
from terrace.names import quoted
from terrace.project.jobs import Job
from terrace.rulebook import Rule
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.state import FILE_ROWS, DataFile

# Up to this size one task is quicker than several, because with one partition Spark plans no shuffle.
ONE_TASK_ROWS = 100_000
_STORABLE = re.compile(r"string|long|integer|short|byte|float|double|boolean|binary|date|timestamp(_ntz)?|decimal.*")

type Fields = tuple[dict[str, Any], ...]


def schema_of(fields: Iterable[Mapping[str, Any]]) -> StructType:
    return StructType.fromJson({"type": "struct", "fields": list(fields)})


def scan(spark: SparkSession, paths: Iterable[Path], schema: StructType | str) -> DataFrame:
    # A folder's name may hold characters that Spark would take for wildcards.
    return spark.read.schema(schema).option("__globPaths__", "false").parquet(*map(str, paths))


def sized(rows: DataFrame, count: int) -> DataFrame:
    return rows.coalesce(1) if count <= ONE_TASK_ROWS else rows


def read_files(spark: SparkSession, folder: Path, files: Sequence[DataFile], schema: StructType | str) -> DataFrame:
    return sized(scan(spark, (folder / file.path for file in files), schema), sum(file.rows for file in files))


def no_rows(spark: SparkSession, fields: Fields) -> DataFrame:
    return scan(spark, (), schema_of(fields))


def type_names(fields: Fields) -> dict[str, str]:
    return {field.name: field.dataType.simpleString() for field in schema_of(fields)}


def write_files(rows: DataFrame, folder: Path, date: str | None, split_by: str | None = None) -> dict[Path, str]:
    """Returns each new file, with its value of `split_by`. Rows lie in date order, so a date has few files."""
    target, order = folder / uuid.uuid4().hex, [quoted(name) for name in (split_by, date) if name]
    writer = (rows.sortWithinPartitions(*order) if order else rows).write.option("maxRecordsPerFile", FILE_ROWS)
    (writer.partitionBy(split_by) if split_by else writer).parquet(str(target))
    return {
        path.replace(folder / f"{uuid.uuid4().hex}.parquet"): path.parent.name.partition("=")[2]
        for path in sorted(target.rglob("part-*.parquet"))
    }


def fields_of(job: Job, schema: StructType) -> Fields:
    """A result's columns as Delta will store them, if it can and they fit the job's declaration."""
    fields = tuple(_plain(job, field["name"], field) for field in json.loads(schema.json())["fields"])
    types = {field["name"]: field["type"] for field in fields}
    lowered = [field["name"].lower() for field in fields]
    for name in types:
        if re.search(r"^_|[ ,;{}()=\t\n]", name):
            remedy = "Give it a plain name that does not start with `_`."
            raise ProjectError(f"`{name}` cannot name a column.", remedy, job.place)
        if lowered.count(name.lower()) > 1:
            raise ProjectError(f"two columns are named {name}.", "Rename or drop one.", job.place)
    for key, column in job.declared.named_columns:
        if column not in types:
            remedy = suggest(column, types, f"The job gives {', '.join(types)}.")
            cause = f"`{key}` names {column}, which is not a column."
            raise Rule.REFERENCES.broken(cause, remedy, job.place_of(key))
    if job.schema:
        job.schema.require(type_names(fields), job.place)
    if job.declared.date and types[job.declared.date] != "date":
        cause = f"`date` names {job.declared.date}, which is of type {types[job.declared.date]}."
        raise ProjectError(cause, "Name a column of type date.", job.place_of("date"))
    return fields


def _plain(job: Job, column: str, part: Any) -> Any:
    """Without nullability or metadata, which vary with how a query is written."""
    match part:
        case {"name": name, "type": kind}:
            return column_field(name, _plain(job, column, kind))
        case {"type": "struct"}:
            return part | {"fields": [_plain(job, column, field) for field in part["fields"]]}
        case {"type": "array"}:
            return part | {"elementType": _plain(job, column, part["elementType"]), "containsNull": True}
        case {"type": "map"}:
            inner = {key: _plain(job, column, part[key]) for key in ("keyType", "valueType")}
            return part | inner | {"valueContainsNull": True}
        case str() if _STORABLE.fullmatch(part):
            return part
    cause = f"the column {column} is of type {part if isinstance(part, str) else part['type']}, which cannot be stored."
    raise ProjectError(cause, "Cast it to the type that it should have.", job.place)
