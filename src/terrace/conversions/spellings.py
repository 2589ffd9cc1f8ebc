"""Splits the spellings of dates and times that have one meaning into their fields."""

import re
from collections import defaultdict

from terrace.conversions.converter import SPACE
from terrace.names import sql_text

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = "weekday year month day first second hour minute seconds fraction half offset zone".split()  # noqa: SIM905

_MONTH = (
    "(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?<year>(?!0000)\d{4})"
_WEEKDAY = r"(?<weekday>mon|tue|wed|thu|fri|sat|sun)(?:s|sday|nesday|rs?|rsday|urday|day)?\.?,?\h+"
_DATES = (
    rf"{_YEAR}[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)",
    # With any other century, the eight digits could also end in the year.
    r"(?<year>(?:19|20)\d\d|9999)(?<month>0\d|1[0-2])(?<day>\d\d)",
    rf"(?<first>\d\d?)[-/.](?<second>\d\d?)[-/.]{_YEAR}",
    rf"{_DAY}[-/.\h]*{_MONTH}[-/,\h]*{_YEAR}",
    rf"{_MONTH}[-/\h]*{_DAY}[-/,\h]+{_YEAR}",
    rf"{_YEAR}[-/\h]{_MONTH}[-/\h]{_DAY}",
)
_CLOCK = r"(?<hour>\d\d?):(?<minute>\d\d)(?::(?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?"
_HALF = r"\h*(?<half>[ap])\.?m\.?"
_COMPACT = r"(?<=t)(?<hour>\d\d)(?<minute>\d\d)(?<seconds>\d\d)(?:\.(?<fraction>\d+))?"
_OFFSET = r"(?<offset>[-+]\d\d(?::?\d\d)?)"
_ZONE = rf"\h*(?:(?<zone>z|utc|gmt)|(?:utc|gmt)?{_OFFSET})"

TIME = rf"(?:{_CLOCK}(?:{_HALF})?|(?<hour>\d\d?){_HALF})"
MOMENT = rf"(?:{_WEEKDAY})?(?:{'|'.join(_DATES)})(?:(?:t|,?\h+)(?:{TIME}|{_COMPACT})(?:{_ZONE})?)?"


def split_fields(text: str, spelling: str) -> str:
    """An array that `field` reads once it is named `_f`. A field is '' if absent or if nothing matches."""
    # Java allows a group's name only once, so a field joins all of its groups, of which one at most matches.
    groups: defaultdict[str, str] = defaultdict(str)
    for number, name in enumerate(re.findall(r"\(\?<(\w+)>", spelling), start=1):
        groups[name] += f"${number}"
    numbered = re.sub(r"\(\?<\w+>", "(", spelling)
    pattern = rf"(?s)^{SPACE}*+{numbered}{SPACE}*+\z|^.+"
    joined = ";".join(groups[name] for name in _FIELDS)
    return f"split(regexp_replace(lower({text}), {sql_text(pattern)}, {sql_text(joined)}), ';')"


def field(name: str) -> str:
    return f"_f[{_FIELDS.index(name)}]"
