"""Finds where a job's code takes something from outside the graph: a path, a named table, the clock or chance."""

import ast
import re
from collections.abc import Iterator

from terrace.rulebook import Rule

UNREPEATABLE = frozenset(
    {"rand", "randn", "random", "randstr", "uniform", "uuid", "shuffle", "monotonically_increasing_id"}
    | {"now", "curdate", "current_date", "current_timestamp", "localtimestamp"}
)
_PYTHON_CALLS = re.compile(r"(?:.*\.)?(today|utcnow|uuid[1467])|(time\.time(?:_ns)?|(?:np\.)?random\.(?!Random)\w+)")
_READERS = re.compile(
    r"open|.*\.(read_(text|bytes|csv|excel|json|parquet|table|sql)|textFile|forPath|forName)"
    r"|.*\.(read|readStream)\..*|.*(?i:spark|session)(\(\))?\.table"
)
_IN_SQL = re.compile(rf"\b({'|'.join(UNREPEATABLE)})\s*\(|\b(current_date|current_timestamp)\b", re.IGNORECASE)
# `extract(day from x)` and `is distinct from x` name no table.
_NOT_A_TABLE = re.compile(r"'[^']*'|--.*|\b(extract|trim|substring|overlay)\s*\([^()]*?\bfrom\b|\bdistinct\s+from\b")
_NAMED_TABLE = re.compile(r"\b(?:from|join)\s+(?!values\b|lateral\b)([\w.`/]++)(?!\s*\()")


def detour(what: str, place: str) -> Exception:
    remedy = "Take a table of this project as an input, by its bare name. Deliver a file as a source."
    return Rule.NO_DETOURS.broken(f"{what} reaches around the graph.", remedy, place)


def refuse_detours(file: str, module: ast.Module) -> None:
    for call, name in _calls(module):
        if _READERS.fullmatch(name):
            raise detour(f"`{name}`", f"{file}:{call.lineno}")
        if name.endswith(".sql") and call.args:
            sql = _NOT_A_TABLE.sub("", _text(call.args[0]).lower())
            for table in set(_NAMED_TABLE.findall(sql)) - set(re.findall(r"(\w+)\s+as\s*\(", sql)):
                raise detour(f"the table {table} in `{name}`", f"{file}:{call.lineno}")


def unrepeatable_calls(file: str, module: ast.Module) -> Iterator[tuple[str, str]]:
    """Each name, with its place."""
    for call, name in _calls(module):
        last = name.rpartition(".")[2]
        is_seeded = last in ("rand", "randn") and (call.args or call.keywords)
        if (last in UNREPEATABLE and not is_seeded) or _PYTHON_CALLS.fullmatch(name):
            yield last, f"{file}:{call.lineno}"
        elif last in ("expr", "selectExpr", "where", "filter", "sql"):
            for argument in call.args:
                yield from unrepeatable_sql(file, _text(argument), argument.lineno)


def unrepeatable_sql(file: str, sql: str, first_line: int = 1) -> Iterator[tuple[str, str]]:
    code = re.sub(r"'[^']*'|--.*", lambda text: "\n" * text[0].count("\n"), sql)
    for found in _IN_SQL.finditer(code):
        yield (found[1] or found[2]).lower(), f"{file}:{first_line + code.count('\n', 0, found.start())}"


def _calls(module: ast.Module) -> Iterator[tuple[ast.Call, str]]:
    return ((node, _name(node.func)) for node in ast.walk(module) if isinstance(node, ast.Call))


def _name(node: ast.expr) -> str:
    match node:
        case ast.Attribute():
            return f"{_name(node.value)}.{node.attr}"
        case ast.Call():
            return f"{_name(node.func)}()"
    return node.id if isinstance(node, ast.Name) else ""


def _text(node: ast.expr) -> str:
    """A string as it is written, with the name of whatever is formatted into it."""
    match node:
        case ast.JoinedStr():
            return "".join(map(_text, node.values))
        case ast.FormattedValue():
            return _name(node.value)
        case ast.Constant(value=str(text)):
            return text
    return ""
