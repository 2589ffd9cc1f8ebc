import runpy
from textwrap import dedent

import pytest

from terrace.conversions.style import TextStyle
from terrace.project.jobs import Declaration, Job
from terrace.project.layers import Layer
from terrace.project.python_jobs import read_python_job
from terrace.project.sql_jobs import read_sql_job

PYTHON_HEAD = """from pyspark.sql import Window, functions as F
from terrace import convert, table
@table(grain=["id"])
def stg_shop_orders(raw_shop_orders{parameters}):
    raw = raw_shop_orders
"""


def as_job(code):
    return Job("stg_shop_orders", Layer.STAGING, "shop", None, Declaration(grain=["id"]), code)


@pytest.fixture
def sql_job(tmp_path):
    """The query starts on line 2."""

    def read(query):
        path = tmp_path / "stg_shop_orders.sql"
        path.write_text("/* grain: [id] */\n" + dedent(query).strip())
        return as_job(read_sql_job(tmp_path, path))

    return read


@pytest.fixture
def project(spark):
    from terrace.projection.apply import project_rows

    def run(job, function, rows, style, parameters):
        columns = list(rows[0])
        schema = ", ".join(f"`{name}` string" for name in columns) + ", _file string, _row long"
        raw = spark.createDataFrame([(*row.values(), "a.csv", n) for n, row in enumerate(rows, 1)], schema)
        return project_rows(job, function, raw, columns, ["_file", "_row"], style or TextStyle(), parameters)

    return run


@pytest.fixture
def project_sql(sql_job, project):
    return lambda query, rows, style=None, **settings: project(sql_job(query), None, rows, style, settings)


@pytest.fixture
def project_python(tmp_path, project):
    """The body starts on line 6, and calls its input `raw`."""

    def run(body, rows, style=None, **settings):
        path = tmp_path / "stg_shop_orders.py"
        lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
        path.write_text(PYTHON_HEAD.format(parameters="".join(f", {name}" for name in settings)) + lines)
        job = as_job(read_python_job(tmp_path, path, settings))
        return project(job, runpy.run_path(str(path))[job.name], rows, style, settings)

    return run
