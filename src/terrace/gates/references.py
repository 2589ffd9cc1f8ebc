"""Finds a check that names a column which does not exist, without reading a row."""

from collections.abc import Mapping

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame

from terrace.gates.comparisons import sides_of
from terrace.gates.conditions import scope_of
from terrace.gates.measures import recipe_of
from terrace.gates.recipes import blaming
from terrace.gates.terms import term_of
from terrace.project.suites import Check
from terrace.rulebook import Rule


def require_references(check: Check, rows: DataFrame, inputs: Mapping[str, DataFrame]) -> None:
    with blaming(check):
        try:
            for name in check.columns:
                term_of(rows.schema, name)
            recipe_of(check, rows.schema)
            frames = [rows.where(scope_of(check, rows.schema).sql)]
            if check.other_table and check.other_table in inputs:
                frames += sides_of(check, rows, inputs[check.other_table])
            if query := check.kwargs.get("unexpected_rows_query"):
                frames.append(rows.sparkSession.sql(query, batch=rows))
            for frame in frames:
                # Spark Connect finds a mistake only when it is asked for the schema.
                _ = frame.schema
        except (AnalysisException, ParseException) as error:
            cause = str(error).strip().partition(" SQLSTATE")[0].partition("\n")[0]
            raise Rule.REFERENCES.broken(cause, "Correct the check.", "") from None
