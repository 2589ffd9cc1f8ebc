"""The shape of one strict conversion, as Spark SQL text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from terrace.names import sql_text

SPACE = r"[\h\v]"


def matches(text: str, pattern: str) -> str:
    return f"{text} RLIKE {sql_text(pattern)}"


def let(name: str, value: str, body: str) -> str:
    """SQL has no local names, but a lambda's parameter is one, and its body adds no generated code."""
    return f"transform(array({value}), {name} -> {body})[0]"


def failed_text(text: str, value: str) -> str:
    """The text if it did not convert, else null. Blank text is null and not a failure."""
    filled = matches(text, r"[^\h\v]")
    return f"IF({value} IS NULL AND {text} <> '' AND {filled}, {text}, NULL)"


@dataclass(frozen=True, slots=True)
class Converter:
    """`quick` tries the common spelling. The rest is SQL over the text `_t` and the named `steps`."""

    quick: Callable[[str], str] | None
    steps: Sequence[tuple[str, str]]
    result: str
    reasons: Sequence[tuple[str, str]]
    otherwise: str

    def value(self, text: str) -> str:
        """The converted value, or null. `text` is repeated, so it should be a column."""
        full = self._after_steps(text, self.result)
        return f"IF({text} <> '', {f'coalesce({self.quick(text)}, {full})' if self.quick else full}, NULL)"

    def reason(self, text: str) -> str:
        """Why `text` failed, given that it did."""
        if not self.reasons:
            return sql_text(self.otherwise)
        branches = " ".join(f"WHEN {test} THEN {sql_text(reason)}" for test, reason in self.reasons)
        return self._after_steps(text, f"CASE {branches} ELSE {sql_text(self.otherwise)} END")

    def _after_steps(self, text: str, body: str) -> str:
        for name, value in reversed([("_t", text), *self.steps]):
            body = let(name, value, body)
        return body
