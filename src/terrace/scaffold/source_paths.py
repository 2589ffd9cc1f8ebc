"""From the paths of a feed's files: where they land, the pattern that matches later ones, and a name."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from terrace.names import snake_case

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_VARYING = re.compile(
    rf"(?P<date>{_YEAR}(?P<gap>[-_./]?){_MONTH}(?P=gap){_DAY})(?=\D|$|\d{{4}})"
    rf"|(?P<month>{_YEAR}(?P<month_gap>[-_./]?){_MONTH})(?!\d)"
    rf"|{_YEAR}(?P<name_gap>[-_ ]?)(?P<named>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?![a-z])"
    r"|(?P<number>\d\d+|(?<![a-z])\d)"
    r"|[{}*?\\]",
    re.IGNORECASE,
)
_PLACEHOLDER = r"\{[^{}]*\}"
_EXTENSION = re.compile(r"(\.\w+)?(\.gz)?$", re.IGNORECASE)
_WORD_GAP = re.compile(r"([-_ ])(?![^{]*\})")


def pattern_of(path: str) -> str:
    """Dates become placeholders, and other numbers a wildcard."""
    return re.sub(r"\*([-_.: ]?\*)+", "*", _VARYING.sub(_placeholder, path))


def _placeholder(found: re.Match[str]) -> str:
    if found["date"]:
        return "{date}" if found["gap"] == "-" else "{date:" + found["gap"].join(("%Y", "%m", "%d")) + "}"
    if found["month"]:
        return "{month}" if found["month_gap"] == "-" else "{month:%Y" + found["month_gap"] + "%m}"
    if found["named"]:
        return "{month:%Y" + found["name_gap"] + "%b}"
    return "*" if found["number"] else "?"


def merged(patterns: Iterable[str]) -> list[str]:
    """Patterns that differ in one word after the first, such as a region, become one."""
    kept: list[list[str]] = []
    for words in (_words(pattern) for pattern in patterns):
        for other in (other for other in kept if len(other) == len(words)):
            differing = [i for i, (a, b) in enumerate(zip(words, other, strict=True)) if a != b]
            if len(differing) < 2 and all(1 < i < len(words) - 1 and "{" not in words[i] + other[i] for i in differing):
                other[:] = ["*" if i in differing else word for i, word in enumerate(other)]
                break
        else:
            kept.append(words)
    return ["".join(words) for words in kept]


def _words(pattern: str) -> list[str]:
    """The folder, the name's words with the gaps between them, and the extension."""
    folder, name = _folder_and_name(pattern)
    stem = _EXTENSION.sub("", name, count=1)
    return [folder, *_WORD_GAP.split(stem), name[len(stem) :]]


def _folder_and_name(pattern: str) -> tuple[str, str]:
    end = re.sub(_PLACEHOLDER, lambda found: "x" * len(found[0]), pattern).rfind("/") + 1
    return pattern[:end], pattern[end:]


def names_in(pattern: str) -> list[str]:
    """A name for each folder and for the file, less those that hold only a date or a number."""
    parts = _EXTENSION.sub("", re.sub(_PLACEHOLDER, "*", pattern), count=1).split("/")
    return [name for part in parts if (name := snake_case(part))]


def dated_tail(path: Path) -> PurePosixPath:
    """The file's name, with the folders just above it if they spell its date."""
    for depth in (2, 3, 4):
        tail = PurePosixPath(*path.parts[1:][-depth:])
        if re.fullmatch(rf"(\w+=)?{_PLACEHOLDER}/", _folder_and_name(pattern_of(str(tail)))[0]):
            return tail
    return PurePosixPath(path.name)
