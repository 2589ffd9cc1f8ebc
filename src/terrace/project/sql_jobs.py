"""Reads a SQL job: a YAML header in the leading comment, then one query."""

import re
from pathlib import Path

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.spark import Spark
from sqlglot.optimizer.scope import traverse_scope

from terrace.errors import ProjectError
from terrace.fingerprint import fingerprint
from terrace.project.documents import parse_yaml, read_text
from terrace.project.jobs import JobCode
from terrace.project.outside import detour, unrepeatable_sql
from terrace.rulebook import Rule

_HEADER = re.compile(r"\s*/\*(.*?)\*/", re.DOTALL)
_SPARK = Spark()


def read_sql_job(root: Path, path: Path) -> JobCode:
    file, text = path.relative_to(root).as_posix(), read_text(root, path)
    found = _HEADER.match(text)
    if found is None:
        remedy = "Start it with a comment such as /* grain: [order_id] */."
        raise Rule.GRAIN.broken("the job has no header.", remedy, f"{file}:1")
    header = parse_yaml(file, found[1], first_line=text.count("\n", 0, found.start(1)) + 1)
    # Blank lines stand in for the header, so that a parser's line numbers are the file's.
    query = "\n" * found[0].count("\n") + text[found.end() :]
    try:
        tokens = _SPARK.tokenize(query)
        statements = [s for s in _SPARK.parser().parse(tokens, query) if s and not isinstance(s, exp.Semicolon)]
    except sqlglot.ParseError as error:
        problem = error.errors[0]
        cause = f"the SQL does not parse near `{problem['highlight']}`."
        raise ProjectError(cause, "Correct it there, or just before.", f"{file}:{problem['line']}") from None
    except sqlglot.TokenError:
        raise ProjectError("a quote or a comment never closes.", "Close it.", file) from None
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise ProjectError("a SQL job is exactly one query.", "Keep one `select`; terrace writes it.", file)
    words = [token for token in tokens if token.token_type is not TokenType.SEMICOLON]
    return JobCode(
        header=header,
        fingerprint=fingerprint([_spelling(token) for token in words]),
        tables=_tables(file, statements[0]),
        parameters={
            marker.name: query.count("\n", 0, max(query.find(f":{marker.name}"), 0)) + 1
            for marker in statements[0].find_all(exp.Placeholder)
        },
        unrepeatable=dict(unrepeatable_sql(file, query)),
        query=query[: words[-1].end + 1],
    )


def _spelling(token: sqlglot.Token) -> str:
    is_exact = token.token_type in (
        TokenType.STRING,
        TokenType.RAW_STRING,
        TokenType.IDENTIFIER,
        TokenType.VAR,
    )
    return f"{token.token_type.name} {token.text if is_exact else token.text.lower()}"


def _tables(file: str, query: exp.Query) -> dict[str, int]:
    tables: dict[str, int] = {}
    for scope in traverse_scope(query):
        steps = {name.lower() for name in scope.cte_sources}
        for table in scope.tables:
            if not isinstance(table.this, exp.Identifier):
                if table.this.name.lower() == "identifier" or "identifier" in table.this.key:
                    raise detour("`identifier(...)`", file)
                continue
            line = table.this.meta.get("line", 1)
            if table.db:
                raise detour(f"{table.db}.{table.name}", f"{file}:{line}")
            if table.name.lower() not in steps:
                tables.setdefault(table.name.lower(), line)
    return tables
