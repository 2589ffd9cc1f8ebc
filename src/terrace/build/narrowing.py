"""Finds which input dates a job's output dates depend on, by asking Spark's optimiser.

Spark moves a filter on the result down to a scan only if that cannot change the result. So a filter that it
cannot see into, and that still arrives at every scan of an input, proves how that input's dates map to the
output's. Whatever is not recognised gives no link, and the job is then rebuilt whole.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pyspark.sql import SparkSession

from terrace.build.probe import Compute, Probe, probe
from terrace.names import quoted
from terrace.warehouse.state import Links, Step, TableState

_MARK = 7_305_914_862_117_004_391
_SCAN = re.compile(r"FileScan parquet .*?DataFilters: \[(.*?)\], Format: Parquet, Location: .*?/(\w+)\.probe\]")
_FILTER = re.compile(rf"NOT \(xxhash64\((.+), 42\) = {_MARK}\)")
_SHIFT = re.compile(r"date_(add|sub)\((?P<inner>.+), (-?\d+)\)")
_TRUNCATIONS = (
    re.compile(r"trunc\((?P<inner>.+), (?P<unit>\w+)\)"),
    re.compile(r"cast\(date_trunc\((?P<unit>\w+), cast\((?P<inner>.+) as timestamp\), Some\(UTC\)\) as date\)"),
)
_UNITS = {"mon": "month", "mm": "month", "yyyy": "year", "yy": "year"} | {
    unit: unit for unit in ("week", "month", "quarter", "year")
}


def find_links(
    spark: SparkSession, compute: Compute, date: str, inputs: Mapping[str, TableState], folder: Path
) -> Links:
    try:
        asked = probe(spark, compute, {name: state.fields for name, state in inputs.items()}, folder)
        plan = asked.physical_plan(f"xxhash64({quoted(date)}) != {_MARK}")
    except Exception:
        # A job that reads rows while it builds its plan depends on all of them.
        return {}
    dated = {table: name for name, (table, column) in asked.columns.items() if column == inputs[table].date_column}
    return links_in(plan, dated)


def confining_columns(asked: Probe, columns: Sequence[str]) -> dict[str, list[tuple[str, set[str]]]]:
    """For each column and each scan: the table, and its columns that must equal this one in every row that counts."""
    marked = " and ".join(f"xxhash64({quoted(name)}) != {_MARK + index}" for index, name in enumerate(columns))
    scans = _scans(asked.physical_plan(marked or "true"))

    def reached(filters: str, mark: int) -> set[str]:
        pattern = re.compile(rf"NOT \(xxhash64\((_input\d+)#\d+L?, 42\) = {mark}\)")
        return {asked.columns[found[1]][1] for term in _terms(filters) if (found := pattern.fullmatch(term))}

    return {
        name: [(table, reached(filters, _MARK + index)) for filters, table in scans]
        for index, name in enumerate(columns)
    }


def _scans(plan: str) -> list[tuple[str, str]]:
    """The filters and the table of each scan, or none if they cannot all be seen."""
    scans = _SCAN.findall(plan)
    # An RDD hides the scans that it was made from.
    return [] if "ExistingRDD" in plan or len(scans) != plan.count("FileScan") else scans


def links_in(plan: str, date_columns: Mapping[str, str | None]) -> Links:
    scans, links = _scans(plan), {}
    for name, column in date_columns.items():
        routes = [_route_of(filters, column) for filters, scanned in scans if column and scanned == name]
        if routes and None not in routes:
            links[name] = tuple(dict.fromkeys(route for route in routes if route is not None))
    return links


def _route_of(filters: str, column: str) -> tuple[Step, ...] | None:
    marked = (found[1] for term in _terms(filters) if (found := _FILTER.fullmatch(term)))
    return next((route for sql in marked if (route := _steps(sql, column)) is not None), None)


def _steps(sql: str, column: str) -> tuple[Step, ...] | None:
    if re.fullmatch(rf"{re.escape(column)}#\d+", sql, re.IGNORECASE):
        return ()
    if found := _SHIFT.fullmatch(sql):
        step = Step(shift=int(found[3]) * (1 if found[1] == "add" else -1))
    elif found := _TRUNCATIONS[0].fullmatch(sql) or _TRUNCATIONS[1].fullmatch(sql):
        if found["unit"].lower() not in _UNITS:
            return None
        step = Step.model_validate({"unit": _UNITS[found["unit"].lower()]})
    else:
        return None
    earlier = _steps(found["inner"], column)
    return None if earlier is None else (*earlier, step)


def _terms(filters: str) -> Iterator[str]:
    depth = start = 0
    for index, character in enumerate(filters + ","):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            yield filters[start:index].strip()
            start = index + 1
