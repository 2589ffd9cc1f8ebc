"""File patterns such as `shop/{date}/orders*.csv`: which paths match, and the date that a path spells."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

_PLACEHOLDERS = {"date": "%Y-%m-%d", "month": "%Y-%m"}
_DIRECTIVES = {"Y": r"\d{4}", "y": r"\d\d", "m": r"\d\d", "d": r"\d\d", "b": "[a-z]{3}", "B": "[a-z]{3,9}"}
_WILDCARDS = {"**/": "(?:.+/)?", "**": ".*", "*": "[^/]*?", "?": "[^/]"}
_SPECIAL = re.compile(r"(\*\*/|\*\*|\*|\?|\{[^{}]*\})")


@dataclass(frozen=True, slots=True)
class PathPattern:
    folder: str
    regex: re.Pattern[str]
    spellings: tuple[str, ...]

    def date_of(self, path: str) -> date | None:
        """The date in a matching path, if the pattern has one. Raises ValueError if it is no real date."""
        match = self.regex.fullmatch(path)
        if match is None or not self.spellings:
            return None
        spelt = zip(match.groups(), self.spellings, strict=True)
        return max(datetime.strptime(text, spelling).date() for text, spelling in spelt)  # noqa: DTZ007


@cache
def compile_pattern(pattern: str) -> PathPattern:
    if pattern.startswith("/") or ".." in pattern.split("/") or "\\" in pattern:
        raise ValueError("a pattern is a path under the landing folder, with forward slashes and no `..`")
    parts = _SPECIAL.split(pattern)
    regex, spellings = "", []
    for part in parts:
        if part in _WILDCARDS:
            regex += _WILDCARDS[part]
        elif part.startswith("{"):
            name, _, custom = part[1:-1].partition(":")
            if name not in _PLACEHOLDERS:
                raise ValueError(f"{part} is unknown. Use {{date}}, {{month}} or a spelling such as {{date:%Y%m%d}}")
            spellings.append(custom or _PLACEHOLDERS[name])
            regex += f"({_spelling_regex(spellings[-1])})"
        else:
            regex += re.escape(part)
    return PathPattern(parts[0].rpartition("/")[0], re.compile(regex, re.IGNORECASE), tuple(spellings))


def _spelling_regex(spelling: str) -> str:
    used = set(re.findall("%(.)", spelling))
    if not used <= _DIRECTIVES.keys() or not used & {"Y", "y"}:
        raise ValueError(f"the date spelling {spelling} needs a year, and may use only %Y, %y, %m, %b, %B and %d")
    return re.sub("%(.)", lambda directive: _DIRECTIVES[directive[1]], re.escape(spelling))
