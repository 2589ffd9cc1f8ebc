"""Checks that Great Expectations measures itself, on a Spark batch of the whole candidate table."""

from contextlib import nullcontext, suppress
from threading import Lock
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from terrace.gates.conditions import scope_of
from terrace.gates.evidence import Evidence, Fault, fault_where, locators_of, tokens_of
from terrace.gates.library import Expectation, MetricConfiguration, SparkDFExecutionEngine, Validator
from terrace.project.suites import Check

# Great Expectations gives the batch of every query the same temporary view.
_VIEW = "tmp_view"
_VIEW_LOCK = Lock()


def validate_batch(check: Check, expectation: Expectation, evidence: Evidence) -> tuple[dict[str, Any], Fault | None]:
    scope = scope_of(check, evidence.schema).sql
    rows = evidence.visible_rows().where(scope)
    # An engine holds one active batch, so threads cannot share one.
    engine = SparkDFExecutionEngine(spark=rows.sparkSession, persist=False)
    engine.load_batch_data("candidate", rows)
    validator = Validator(engine)
    validator._metrics_calculator.show_progress_bars = False
    configuration = expectation.configuration
    configuration.kwargs.pop("row_condition", None)
    settings = {"result_format": "BASIC", "catch_exceptions": False}
    query = check.kwargs.get("unexpected_rows_query")
    with _VIEW_LOCK if query else nullcontext():
        dependencies = configuration.to_domain_obj().get_validation_dependencies(engine, settings)
        metrics = _resolved(validator, dependencies.get_metric_configurations())
        result = configuration.to_domain_obj().metrics_validate(metrics, settings, engine)
        outcome = {"success": result.success, "result": result.result}
        if result.success:
            return outcome, None
        if query:
            return outcome, _fault_of_query(rows.sparkSession.sql(query.format(batch=_VIEW)), evidence)
    if map_metric := getattr(expectation, "map_metric", None):
        count = dependencies.metric_configurations[f"{map_metric}.unexpected_count"]
        condition = MetricConfiguration(
            f"{map_metric}.condition", count.metric_domain_kwargs, count.metric_value_kwargs
        )
        unexpected, domain, _ = _resolved(validator, [condition])[condition.id]
        filters = [f"({each.condition})" for each in domain.get("filter_conditions", [])]
        return outcome, fault_where(evidence, unexpected, " and ".join([f"({scope})", *filters]))
    return outcome, None


def _resolved(validator: Validator, wanted: list[MetricConfiguration]) -> dict[Any, Any]:
    calculator = validator.metrics_calculator
    settings = {"catch_exceptions": False}
    graph = calculator.build_metric_dependency_graph(wanted, settings)
    return calculator.resolve_validation_graph(graph, settings)[0]


def _fault_of_query(rows: DataFrame, evidence: Evidence) -> Fault:
    locators: tuple[str, ...] = ()
    # The query need not return the columns that the locator is made of.
    with suppress(AnalysisException):
        locators = locators_of(rows, evidence.locator)
    names = rows.columns
    numbered = [f"c{index}" for index in range(len(names))]
    date = numbered[names.index(evidence.date)] if evidence.date in names else None
    return Fault(locators, tokens_of(rows.toDF(*numbered), numbered, date))
