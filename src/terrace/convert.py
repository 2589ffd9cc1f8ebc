"""Strict converters for PySpark jobs: a value converts exactly or fails, and blank text is null.

In a staging job the engine records each failure. Anywhere else, as in a unit test, a failure raises.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pyspark.sql import Column
from pyspark.sql import functions as F

from terrace.conversions.converter import failed_text, let
from terrace.conversions.expressions import Target, as_text, converter, target
from terrace.conversions.moments import EXCEL_SERIAL
from terrace.conversions.style import TextStyle
from terrace.names import sql_text
from terrace.projection.recording import RECORDER

__all__ = ["EXCEL_SERIAL", "boolean", "date", "decimal", "double", "integer", "source_style", "time", "timestamp"]

_STYLE: ContextVar[TextStyle | None] = ContextVar("style", default=None)


def integer(col: Column | str) -> Column:
    """A bigint. `1,200` and `12.0` convert; `12.5` fails."""
    return _convert(col, target("bigint"))


def decimal(col: Column | str, precision: int, scale: int) -> Column:
    """A decimal. A value with more than `scale` decimal places fails."""
    return _convert(col, target(f"decimal({precision}, {scale})"))


def double(col: Column | str) -> Column:
    """The nearest double. `NaN` and infinities fail."""
    return _convert(col, target("double"))


def boolean(col: Column | str) -> Column:
    """True or false, yes or no, their first letters, on or off, 1 or 0."""
    return _convert(col, target("boolean"))


def date(col: Column | str, *patterns: str) -> Column:
    """A date. A pattern is in Spark's letters, such as `dd/MM/yy`, or is `EXCEL_SERIAL`. The first that fits wins."""
    return _convert(col, target("date", *patterns))


def timestamp(col: Column | str, *patterns: str) -> Column:
    """An instant. Text with no offset is read in the source's `timezone`."""
    return _convert(col, target("timestamp", *patterns))


def time(col: Column | str, *patterns: str) -> Column:
    """A time of day as `HH:mm:ss` text, because Spark has no type for one."""
    return _convert(col, target("time", *patterns))


@contextmanager
def source_style(**style: str) -> Iterator[None]:
    """Gives a unit test the source's `date_order`, `decimal` and `timezone`, as the engine does in a run."""
    with _STYLE.set(TextStyle.model_validate(style)):
        yield


def _convert(col: Column | str, to: Target) -> Column:
    argument = F.col(col) if isinstance(col, str) else col
    recorder = RECORDER.get()
    value = recorder.record(argument, to) if recorder else _or_raise(argument, to)
    return value.alias(col) if isinstance(col, str) else value


def _or_raise(argument: Column, to: Target) -> Column:
    def checked(sql_type: str) -> str:
        chosen = converter(to, _STYLE.get() or TextStyle(), typed=sql_type != "string")
        error = f"raise_error(concat({sql_text(f'cannot convert to {to.kind}: ')}, {chosen.reason('_s')}))"
        return let("_v", chosen.value("_s"), f"IF({failed_text('_s', '_v')} IS NULL, _v, {error})")

    # A Column does not know its type until it meets a DataFrame, so the SQL asks.
    from_boolean = as_text("cast(_a AS string) = 'true'", to, "boolean")
    text = f"IF(typeof(_a) = 'boolean', {from_boolean}, cast(_a AS string))"
    body = let("_s", text, f"IF(typeof(_a) = 'string', {checked('string')}, {checked('other')})")
    return F.call_function("transform", F.array(argument), F.expr(f"_a -> {body}"))[0]
