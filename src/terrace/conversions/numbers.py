"""Strict conversion of text to integers, decimals, floats and booleans."""

import re

from terrace.conversions.converter import SPACE, Converter, matches
from terrace.names import counted, sql_text

_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " \u00a0\u2009\u202f'\u2019"
_MINUS = "\u2212"


def integer(kind: str, mark: str, typed: bool) -> Converter:
    def quick(text: str) -> str:
        if typed:
            plain = matches(text, r"^-?\d+(\.0+)?\z")
            return f"IF({plain}, try_cast(substring_index({text}, '.', 1) AS {kind}), NULL)"
        # Spark's own cast to an integer is already exact.
        return f"try_cast({text} AS {kind})"

    result = f"try_cast({_exactly('decimal(19, 0)')} AS {kind})"
    cut = (_rounds("decimal(19, 0)"), "not a whole number")
    return Converter(quick, _plain(mark), result, [*_misspelt(mark), cut], f"out of range for {kind}")


def decimal(precision: int, scale: int, mark: str) -> Converter:
    kind = f"decimal({precision}, {scale})"
    whole = rf"\d{{1,{precision - scale}}}" if precision > scale else "0"
    fits = rf"^-?{whole}([{mark}]\d{{0,{scale}}}0*)?\z"
    cut = (_rounds(kind), f"more than {counted(scale, 'decimal place')}")
    return Converter(
        lambda text: _cast_if(text, fits, mark, kind),
        _plain(mark),
        _exactly(kind),
        [*_misspelt(mark), cut],
        f"out of range for {kind}",
    )


def floating(kind: str, mark: str) -> Converter:
    near = f"try_cast(_n AS {kind})"
    is_zero = f"{_digits('_n')} = ''"
    return Converter(
        lambda text: _cast_if(text, rf"^-?\d{{1,30}}([{mark}]\d{{1,30}})?\z", mark, kind),
        _plain(mark),
        f"IF(abs({near}) < double('inf') AND ({near} <> 0 OR {is_zero}), {near}, NULL)",
        _misspelt(mark),
        f"out of range for {kind}",
    )


def boolean() -> Converter:
    yes, no = (
        matches("_t", rf"(?i)^{SPACE}*+({words}){SPACE}*+\z")
        for words in (r"true|t|yes|y|on|1(\.0+)?", r"false|f|no|n|off|0(\.0+)?")
    )
    return Converter(
        lambda text: f"CASE lower({text}) WHEN 'true' THEN true WHEN 'false' THEN false END",
        [],
        f"CASE WHEN {yes} THEN true WHEN {no} THEN false END",
        [],
        "not true or false, yes or no, on or off, 1 or 0",
    )


def _cast_if(text: str, pattern: str, mark: str, kind: str) -> str:
    pointed = text if mark == "." else f"replace({text}, ',', '.')"
    return f"IF({matches(text, pattern)}, try_cast({pointed} AS {kind}), NULL)"


def _spelling(mark: str) -> str:
    """Matches a number. Group 1 is its minus sign, if it has one, and group 2 is its digits."""
    other = re.escape(_OTHER_MARK[mark])
    thousands = rf"[1-9]\d{{0,2}}(?:(?:{other}\d{{3}})++|(?:[{_GAPS}]\d{{3}})++)"
    lakhs = rf"[1-9]\d?(?:{other}\d\d)+{other}\d{{3}}"
    digits = rf"(?:(?:{thousands}|{lakhs}|\d++)(?:[{mark}]\d*+)?|[{mark}]\d++)(?:[eE][-+]?\d{{1,3}})?"
    sign = rf"[(+{_MINUS}]|(?<![eE])-"
    # The cent sign is left out because it changes the unit.
    currency = r"[\p{Sc}&&[^¢]]"
    at_most_one = rf"(?!.*{currency}.*{currency})(?!(?:.*?(?<![eE])(?:{sign})){{2}})"
    balanced = r"(?=[^()]*+(?:\([^()]*+\)[^()]*+)?\z)"
    negative = rf"(?=(?:.*?([({_MINUS}]|(?<![eE])-))?)"
    before, after = rf"(?:[-+({_MINUS}\h\v]|{currency})*+", rf"(?:[-)\h\v]|{currency})*+"
    return rf"(?s)^(?=.{{1,200}}\z){at_most_one}{balanced}{negative}{before}({digits}){after}\z"


def _plain(mark: str) -> list[tuple[str, str]]:
    """Names `_n`: the number as Spark spells it, or no digits if the text is not a number."""
    parts = f"regexp_replace(_t, {sql_text(_spelling(mark) + '|^.+')}, {sql_text('$1$2')})"
    return [("_n", f"translate({parts}, {sql_text(f'({_MINUS}{mark}{_OTHER_MARK[mark]}{_GAPS}')}, '--.')")]


def _digits(number: str) -> str:
    """The significant digits, which any rounding changes."""
    return f"btrim(regexp_replace({number}, '[eE].*|[-.]', ''), '0')"


def _exactly(kind: str) -> str:
    near = f"try_cast(_n AS {kind})"
    return f"IF({_digits('_n')} = {_digits(f'cast({near} AS string)')}, {near}, NULL)"


def _rounds(kind: str) -> str:
    return f"try_cast(_n AS {kind}) IS NOT NULL AND {_exactly(kind)} IS NULL"


def _misspelt(mark: str) -> list[tuple[str, str]]:
    other = _OTHER_MARK[mark]
    hint = f'not a number with "{mark}" as its decimal mark; if the source uses "{other}", set its `decimal`'
    no_digits = "_n IN ('', '-')"
    return [(f"{no_digits} AND {matches('_t', _spelling(other))}", hint), (no_digits, "not a number")]
