"""Typed values as exact text."""

import re
from decimal import Decimal
from json.encoder import encode_basestring

from terrace.formats import limits
from terrace.formats.blocks import UnreadableFile

_JSON_NUMBER = re.compile(r"-?\d[\d.eE+-]*")


class Number(str):
    """A JSON number, as its file spells it."""

    __slots__ = ()


def plain_digits(number: str) -> str:
    """The same number with no exponent."""
    return format(Decimal(number), "f")


def json_text(value: object, depth: int = 1) -> str:
    """Compact JSON. An object is a tuple of pairs, which keeps repeated keys."""
    if type(value) is str:
        return encode_basestring(value)
    if type(value) is Number:
        # NaN and Infinity are not JSON, and would make the whole value unreadable to Spark.
        return value if _JSON_NUMBER.fullmatch(value) else encode_basestring(value)
    if depth > limits.NESTING and isinstance(value, tuple | list):
        raise too_deep()
    if isinstance(value, tuple):
        pairs = [f"{encode_basestring(key)}:{json_text(item, depth + 1)}" for key, item in value]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join([json_text(item, depth + 1) for item in value]) + "]"
    return "null" if value is None else "true" if value else "false"


def too_deep(place: str = "") -> UnreadableFile:
    cause = f"a value is nested more than {limits.NESTING} levels deep."
    return UnreadableFile(cause, "Ask for a flatter export.", place)
