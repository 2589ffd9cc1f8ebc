"""A cautious type for each sampled column: it stays text unless every value is plainly something else."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from terrace.conversions.style import TextStyle

IDENTIFIER = re.compile(r"(^|_)(id|key|code|no|number|ref|reference|uuid|sku|zip|postcode|phone)$")

_MONTH, _DAY, _YEAR = "(0?[1-9]|1[0-2])", r"(0?[1-9]|[12]\d|3[01])", r"[1-9]\d{3}"
_NAMED = "(" + "|".join((*calendar.month_abbr[1:], *calendar.month_name[1:])) + ")"
_PLAIN_DATE = rf"({_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_DAY}[- ]{_NAMED}[- ]{_YEAR}|{_NAMED} {_DAY},? {_YEAR})"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_ORDERED = {"dmy": rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}", "mdy": rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"}
_CLOCK = r"[T ]([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6}0*)?)?( ?[ap]m)?"
_ZONE = r" ?(z|utc|[-+]\d\d(:?\d\d)?)"
_OTHER_MARK = {".": ",", ",": "."}
_LONGEST_COUNT = 11
_MOST_PLACES = 9


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    kind: str = "string"
    note: str = ""


def infer_style(rows: pa.Table) -> dict[str, str]:
    """The date order and decimal mark, where some column shows one and none shows the other."""
    columns = [values for column in rows.columns if len(values := _distinct(column))]
    dates = {order: f"{date}({_CLOCK})?" for order, date in _ORDERED.items()}
    style = {"date_order": _shown(columns, dates), "decimal": _shown(columns, {m: _number(m) for m in ".,"})}
    return {key: value for key, value in style.items() if value}


def _shown(columns: list[pa.Array], readings: Mapping[str, str]) -> str | None:
    fits = ([name for name, pattern in readings.items() if _all(values, pattern)] for values in columns)
    shown = {names[0] for names in fits if len(names) == 1}
    return shown.pop() if len(shown) == 1 else None


def infer_column(name: str, column: pa.ChunkedArray, style: TextStyle) -> Column:
    values = _distinct(column)
    if not len(values):
        return Column(name)
    if _all(values, "true|false|yes|no") and not IDENTIFIER.search(name):
        return Column(name, "boolean")
    return _as_moment(name, values, style) or _as_number(name, values, style) or Column(name)


def can_be(kind: str, column: pa.ChunkedArray) -> bool:
    """False if a value is plainly not of a type that a codebook states. Staging's conversion has the last word."""
    number = rf"{_number('.')}|{_number(',')}|[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?"
    moment = rf"({_PLAIN_DATE}|{_COMPACT_DATE}|{'|'.join(_ORDERED.values())})({_CLOCK}({_ZONE})?)?"
    spellings = {
        "integer": r"[-+]?\d+([,. ]\d{3})*([.,]0+)?",
        "boolean": "true|false|t|f|yes|no|y|n|on|off|1|0",
        "date": moment,
        "timestamp": moment,
    }
    values = _distinct(column)
    return kind == "string" or not len(values) or _all(values, spellings.get(kind, number))


def _as_moment(name: str, values: pa.Array, style: TextStyle) -> Column | None:
    date = f"({_PLAIN_DATE}|{_ORDERED[style.date_order]})" if style.date_order else _PLAIN_DATE
    if _all(values, date) or ("date" in name.split("_") and _all(values, _COMPACT_DATE)):
        return Column(name, "date")
    if _all(values, date + _CLOCK + _ZONE):
        return Column(name, "timestamp")
    if _all(values, f"{date}({_CLOCK}({_ZONE})?)?"):
        has_zone = "timezone" in style.model_fields_set
        return Column(
            name,
            "timestamp",
            "" if has_zone else "Times with no zone are read as UTC. If they are local, set the source's `timezone`.",
        )
    if _all(values, f"({'|'.join(_ORDERED.values())})({_CLOCK})?"):
        return Column(name, note="Day or month first? Set the source's `date_order` to dmy or mdy, then cast it.")
    return None


def _as_number(name: str, values: pa.Array, style: TextStyle) -> Column | None:
    mark = style.decimal
    # A cast drops the currency sign, which would add pounds to euros.
    signs = [sign for sign in "£$€" if pc.any(pc.match_substring(values, sign)).as_py()]
    if IDENTIFIER.search(name) or len(signs) > 1 or not _all(values, _number(mark)):
        return None
    is_grouped = pc.any(pc.match_substring(values, _OTHER_MARK[mark])).as_py()
    if is_grouped and "decimal" not in style.model_fields_set:
        return Column(name, note="Thousands or decimals after the comma? Set the source's `decimal`, then cast it.")
    digits = pc.replace_substring_regex(values, rf"[^\d{mark}]", "")
    whole = pc.min_max(pc.utf8_length(pc.replace_substring_regex(digits, rf"[{mark}].*", ""))).as_py()
    places = pc.max(pc.utf8_length(pc.replace_substring_regex(digits, rf"^\d*[{mark}]?", ""))).as_py()
    if places > _MOST_PLACES:
        return Column(name, "double")
    if places or signs:
        precision = 18 if whole["max"] + places <= 14 else 38
        return Column(name, f"decimal({precision}, {max(places, 2)})") if whole["max"] < 25 else None
    if whole["max"] > _LONGEST_COUNT or (whole["min"] == whole["max"] >= 8 and not is_grouped):
        return Column(name, note="Kept as text, since it looks like an id or a time and not a quantity.")
    return Column(name, "bigint")


def _number(mark: str) -> str:
    """With no leading zero or plus sign, which mark a code or a telephone number."""
    digits = rf"[£$€]?(0|[1-9]\d*|[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}]\d{{3}})+)([{mark}]\d+)?( ?€)?"
    return rf"-?{digits}|\({digits}\)"


def _distinct(column: pa.ChunkedArray) -> pa.Array:
    return column.unique().drop_null()


def _all(values: pa.Array, pattern: str) -> bool:
    return all(pc.all(pc.match_substring_regex(part, rf"(?i)\A({pattern})\z")).as_py() for part in (values[:1], values))
