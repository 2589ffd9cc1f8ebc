"""What a Great Expectations result may say to people: counts and aggregates, never a cell's value."""

import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from terrace.gates.aggregates import EXACT
from terrace.gates.recipes import range_wording
from terrace.names import counted
from terrace.project.suites import Check

_SINGULAR = {"are": "is", "do": "does", "have": "has"}


def without_values(check: Check, result: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in result.items() if key.endswith("_count") or "_percent" in key}
    if "observed_value" in result and "most_common" not in check.type:
        kept["observed_value"] = result["observed_value"]
    return kept


def as_json(value: Any) -> Any:
    match value:
        case dict():
            return {key: as_json(item) for key, item in value.items()}
        case list() | tuple():
            return [as_json(item) for item in value]
        case Decimal() | float() if not math.isfinite(value):
            return str(value)
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case date():
            return value.isoformat()
    return value.item() if hasattr(value, "item") else value


def shown(observed: object) -> str | None:
    match observed:
        case None:
            return None
        case Decimal():
            return f"{observed.normalize(EXACT):f}"
        case list():
            return ", ".join(map(str, observed))
    return str(as_json(observed))


def rows_finding(check: Check, unexpected: int, rows: int, wording: str) -> str:
    verb, _, rest = wording.partition(" ")
    finding = f"{unexpected:,} of {counted(rows, 'row')} {_SINGULAR[verb] if unexpected == 1 else verb} {rest}"
    tolerated = 1 - float(check.kwargs.get("mostly", 1))
    return f"{finding}, more than the {tolerated * 100:.6g}% allowed" if tolerated else finding


def finding(check: Check, result: Mapping[str, Any], wording: str) -> str:
    """Why the check failed."""
    kwargs, observed = check.kwargs, shown(result.get("observed_value"))
    if "element_count" in result:
        wording = wording or "are unexpected"
        return rows_finding(check, result["unexpected_count"], result["element_count"], wording)
    if check.type.startswith("expect_column_distinct_values"):
        counts = {"unexpected_count": "outside the set", "missing_count": "of the set missing"}
        found = [f"{counted(result[key], 'value')} {words}" for key, words in counts.items() if result.get(key)]
        return f"there {'is' if found[0].startswith('1 ') else 'are'} {' and '.join(found)}"
    if check.type.startswith("expect_table_columns"):
        return f"the columns are {observed}, not {shown(kwargs.get('column_list') or kwargs.get('column_set'))}"
    if check.type == "unexpected_rows_expectation":
        return f"the query returns {counted(result['observed_value'], 'row')}"
    if check.type == "expect_column_to_exist":
        position = kwargs.get("column_index")
        return "there is no such column" + ("" if position is None else f" at position {position}")
    if "observed_value" not in result:
        return "the column does not meet it"
    name = wording or "observed value"
    if observed is None:
        return f"there is no {name}, as the values are missing or not all numbers"
    wanted = range_wording(check) or shown(kwargs.get("value", kwargs.get("type_", kwargs.get("type_list"))))
    return f"the {name} is {observed}" + (f", not {wanted}" if wanted else "")
