import json

import pytest

from terrace.conversions.converter import failed_text
from terrace.conversions.expressions import converter, target
from terrace.conversions.style import TextStyle
from terrace.names import sql_text


@pytest.fixture(scope="session")
def converted(spark):
    """Converts many texts in one query. Each maps to its value, or to `fails: ` and the reason."""

    def run(texts, sql_type, pattern=None, typed=False, **style):
        chosen = converter(
            target(sql_type, *([pattern] if isinstance(pattern, str) else pattern or ())), TextStyle(**style), typed
        )
        # PySpark gives a timestamp back in the machine's zone.
        value = "cast(v AS string)" if sql_type == "timestamp" else "v"
        rows = (
            spark.sql(f"SELECT explode(from_json({sql_text(json.dumps([*texts]))}, 'array<string>')) AS t")
            .selectExpr("t", f"{chosen.value('t')} AS v")
            .selectExpr("t", value, f"IF({failed_text('t', 'v')} IS NULL, NULL, {chosen.reason('t')})")
        )
        return {text: f"fails: {reason}" if reason else value for text, value, reason in rows.collect()}

    return run


@pytest.fixture(scope="session")
def check(converted):
    """`failures` lists the texts that fail, by a part of their reason."""

    def run(sql_type, values, failures, **options):
        reasons = {text: reason for reason, texts in failures.items() for text in texts}
        found = converted([*values, *reasons, "", " \t\u00a0", None], sql_type, **options)
        assert {text: found[text] for text in values} == values
        assert {text: found[text] for text in reasons if not _fails_with(found[text], reasons[text])} == {}
        assert [found[""], found[" \t\u00a0"], found[None]] == [None] * 3

    return run


def _fails_with(result, reason):
    return isinstance(result, str) and result.startswith("fails: ") and reason in result
