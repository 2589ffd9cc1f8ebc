"""Column and table names: their plain form, and how they are written safely in SQL."""

import re
import unicodedata
from collections.abc import Collection, Sequence

PLAIN_NAME = r"^[a-z][a-z0-9_]*$"
# Text that a spreadsheet would run. Python and Arrow read this pattern alike.
FORMULA = r"(?s)^([=@\t\r]|[+-].*[^0-9.,])"


def snake_case(name: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", unaccented)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def spelling_key(name: str) -> str:
    """The same for names that differ only in case or spacing."""
    return re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def raw_view_name(spelling: str, position: int, taken: Collection[str]) -> str:
    plain = snake_case(spelling) or f"column_{position + 1}"
    names = (plain, *(f"{plain}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def raw_view_names(header: Sequence[str]) -> list[str]:
    """The raw view's names for a source's first header."""
    names: list[str] = []
    for position, spelling in enumerate(header):
        names.append(raw_view_name(spelling, position, names))
    return names


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def sql_text(text: str) -> str:
    # Spark substitutes ${...} before it parses, so the dollar sign is escaped too.
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def as_text(column: str, sql_type: str) -> str:
    """SQL for a typed value as raw spells it."""
    if sql_type.startswith(("struct", "array", "map", "variant")):
        return f"to_json({column})"
    if sql_type == "binary":
        return f"lower(hex({column}))"
    # The session is in UTC, and the mark keeps a source's `timezone` from moving an instant.
    return f"concat(string({column}), 'Z')" if sql_type == "timestamp" else f"string({column})"
