import json
import os
import sys

import pytest
from pyspark.sql import functions as F

from terrace.gates.judge import Evidence, judge
from terrace.gates.measures import combined, measures_of
from terrace.project.suites import Check

# Some expectations run as Python UDFs, whose workers need this environment's libraries.
os.environ.setdefault("PYSPARK_PYTHON", sys.executable)


@pytest.fixture(scope="session")
def check():
    def make(name, column=None, *, severity="critical", description=None, promise=None, **kwargs):
        kwargs = {"column": column, **kwargs} if column else kwargs
        name = name if name.startswith(("expect_", "unexpected_")) else f"expect_column_{name}"
        return Check(name, kwargs, "expectations/orders.yml:3", severity, description, promise)

    return make


@pytest.fixture(scope="session")
def evidence_of():
    """Measures a frame as the engine does: file by file, through JSON. Its `id` decides each row's file."""

    def make(checks, frame, *, files=3, date=None, **extra):
        schema = frame.drop(*(name for name in frame.columns if name.startswith("_"))).schema
        measures = measures_of(checks, schema)
        parts = frame.groupBy(F.col("id") % files).agg(F.count("*"), *(F.expr(each.sql) for each in measures))
        stored = json.loads(json.dumps(parts.collect(), allow_nan=False))
        totals = {each.key: combined(each, [part[index] for part in stored]) for index, each in enumerate(measures, 2)}
        fields = {"rows": lambda: frame, "locator": "concat('id=', id)", "date": date, **extra}
        return Evidence(schema=schema, row_count=sum(part[1] for part in stored), totals=totals, **fields)

    return make


@pytest.fixture(scope="session")
def verdicts(evidence_of):
    def make(checks, frame, **options):
        return [each.verdict for each in judge(checks, evidence_of(checks, frame, **options))]

    return make
