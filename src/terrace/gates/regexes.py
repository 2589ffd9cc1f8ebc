"""What can be told about a Java regular expression without a JVM."""

import re

from terrace.errors import ProjectError
from terrace.project.suites import Check

_ESCAPE = r"\\(?:[dDwWsStnr]|[^A-Za-z0-9])"
_SHARED_SYNTAX = re.compile(
    rf"(?:\(\?[ims]+\))?(?:{_ESCAPE}|\\[bBAZz]|\[\^?+(?:{_ESCAPE}|[^\[\]\\&])+\]"
    r"|\(\?[:=!]|\((?!\?)|\{\d{1,4}(?:,\d{0,4})?\}|[^\\\[{(])*+"
)
_JAVA_ONLY = re.compile(r"\\[pPQhHRXGVkec]|\\x\{|\(\?<|\(\?[a-zA-Z-]+[):]|\[[^\]]*\[|&&|\\[dws]-")


def regexes_of(check: Check) -> list[str]:
    """Raises for one that no engine would take."""
    written = [check.kwargs["regex"]] if "regex" in check.kwargs else check.kwargs.get("regex_list", [])
    regexes = [str(regex) for regex in written]
    for regex in regexes:
        if not _JAVA_ONLY.search(regex) and (fault := _fault(regex)):
            raise ProjectError(f"the regex {regex} does not parse: {fault}.")
    return regexes


def is_surely_valid(regex: str) -> bool:
    return bool(_SHARED_SYNTAX.fullmatch(regex)) and not _fault(regex)


def _fault(regex: str) -> str:
    try:
        re.compile(regex)
    except (re.PatternError, OverflowError) as error:
        return str(error)
    return ""
