"""Checks a date pattern for the mistakes that Spark would accept, or find only once it has data."""

import re

from terrace.errors import ProjectError

_FIELD = re.compile(r"y{1,6}|M{1,4}|L{1,4}|dd?|D{1,3}|HH?|hh?|KK?|kk?|mm?|ss?|S{1,9}|a|VV|z{1,4}|O|OOOO|[XxZ]{1,5}")
_REMEDY = "Use Spark's letters, as in dd/MM/yyyy HH:mm:ss, with other letters in single quotes."


def letters(pattern: str, kind: str) -> frozenset[str]:
    """The letters that stand for fields."""
    bare = re.sub(r"'[^']*'", " ", pattern)
    runs = [found[0] for found in re.finditer(r"([A-Za-z])\1*|['%{}#]", bare)]
    used = frozenset(run[0] for run in runs)
    unknown = next((run for run in runs if not _FIELD.fullmatch(run)), None)
    has_hour, has_month = not used.isdisjoint("HhKk"), not used.isdisjoint("ML")
    mistakes = {
        f"has `{unknown}`, which Spark cannot read": unknown,
        "has no year": kind != "time" and "y" not in used,
        "has no hour": kind == "time" and not has_hour,
        "has minutes (`mm`) but no hour, and the month is `MM`": "m" in used and not has_hour,
        "has a day but no month": "d" in used and not has_month,
        "has a month with the day of the year (`DD`), and the day of the month is `dd`": ("D" in used and has_month),
        "has a 12-hour clock (`hh`) but no am or pm (`a`)": not used.isdisjoint("hK") and "a" not in used,
    }
    for mistake, is_made in mistakes.items():
        if is_made:
            raise ProjectError(f"the pattern {pattern} {mistake}.", _REMEDY)
    return used
