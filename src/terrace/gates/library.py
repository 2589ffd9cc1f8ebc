"""The parts of Great Expectations that the gates use, imported as quickly as it allows."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


class _Deferred(ModuleType):
    """Stands in for a module, and imports it when something in it is first used."""

    def __getattr__(self, attribute: str) -> Any:
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), attribute)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            sys.modules.pop(self.__name__, None)


@contextmanager
def _quickly() -> Iterator[None]:
    # Only the checks on distributions use these two.
    deferred = [_Deferred(name) for name in ("scipy.stats", "altair")]
    for module in deferred:
        sys.modules.setdefault(module.__name__, module)
    # The import makes many objects and next to no garbage, so collecting during it is wasted.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
        for module in deferred:
            module.withdraw()


with _quickly():
    from great_expectations import __version__ as version
    from great_expectations.core import ExpectationValidationResult
    from great_expectations.exceptions.exceptions import GreatExpectationsError
    from great_expectations.execution_engine.sparkdf_execution_engine import SparkDFExecutionEngine
    from great_expectations.expectations import registry
    from great_expectations.expectations.expectation import Expectation
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
    from great_expectations.expectations.metrics.table_metrics.table_column_types import (
        _get_spark_column_metadata as column_metadata,
    )
    from great_expectations.render.renderer.content_block.validation_results_table_content_block import (
        ValidationResultsTableContentBlockRenderer,
    )
    from great_expectations.render.view.view import DefaultJinjaComponentView
    from great_expectations.validator.metric_configuration import MetricConfiguration
    from great_expectations.validator.validator import Validator

__all__ = [
    "DefaultJinjaComponentView",
    "Expectation",
    "ExpectationConfiguration",
    "ExpectationValidationResult",
    "GreatExpectationsError",
    "MetricConfiguration",
    "SparkDFExecutionEngine",
    "ValidationResultsTableContentBlockRenderer",
    "Validator",
    "column_metadata",
    "registry",
    "version",
]
