"""Prints rows of text: results to standard output, and everything else to standard error."""

import csv
import json
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from terrace.cli.options import Format
from terrace.names import FORMULA, quoted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

TABLE_ROWS = 1000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

type Cells = Sequence[str | None]


def say(message: str) -> None:
    # One write keeps the lines of two threads apart.
    print(f"{message}\n", end="", file=sys.stderr, flush=True)


def print_rows(names: Sequence[str], rows: Iterable[Cells], format: Format, numeric: Collection[int] = ()) -> None:
    if format is Format.JSON:
        typed = ([json.loads(c or "null") if i in numeric else c for i, c in enumerate(row)] for row in rows)
        print_json(json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in typed)
    elif format is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_as_text, names))
        writer.writerows([c if i in numeric else _as_text(c) for i, c in enumerate(row)] for row in rows)
    else:
        shown = list(islice(rows, TABLE_ROWS + 1))
        _print_table(names, shown[:TABLE_ROWS], numeric)
        if len(shown) > TABLE_ROWS:
            say(f"These are the first {TABLE_ROWS:,} rows. --format csv and --format json give them all.")


def print_frame(result: DataFrame, format: Format, limit: int | None = None) -> None:
    from pyspark.sql.types import NumericType

    fields = result.schema.fields
    if not fields:
        print_json(()) if format is Format.JSON else say("Done.")
        return
    # A result can repeat a name, so columns go by position.
    rows = result.toDF(*(f"c{index}" for index in range(len(fields))))
    if format is Format.JSON:
        named = ", ".join(f"c{index} as {quoted(field.name)}" for index, field in enumerate(fields))
        options = "map('ignoreNullFields', 'false', 'timestampFormat', \"yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX\")"
        text = rows.selectExpr(f"to_json(struct({named}), {options})")
    else:
        text = rows.selectExpr(*(f"cast({name} as string)" for name in rows.columns))
    if limit is None and format is Format.TABLE:
        limit = TABLE_ROWS + 1
    found = text.toLocalIterator() if limit is None else text.take(limit)
    if format is Format.JSON:
        print_json(row[0] for row in found)
    else:
        numeric = [index for index, field in enumerate(fields) if isinstance(field.dataType, NumericType)]
        print_rows([field.name for field in fields], found, format, numeric)


def print_json(objects: Iterable[str]) -> None:
    opening = "["
    for text in objects:
        sys.stdout.write(f"{opening}\n{text}")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def _print_table(names: Sequence[str], rows: Sequence[Cells], numeric: Collection[int]) -> None:
    # A value is never wrapped or cut to fit, and never sends the terminal a control code.
    lines = [
        ["NULL" if c is None else _CONTROL.sub(lambda m: repr(m[0])[1:-1], c) for c in row] for row in (names, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (c.rjust(w) if i in numeric else c.ljust(w) for i, (c, w) in enumerate(zip(line, widths, strict=True)))
        print("  ".join(cells).rstrip())


def _as_text(cell: str | None) -> str | None:
    """A spreadsheet would run text that looks like a formula."""
    return f"'{cell}" if cell and re.match(FORMULA, cell) else cell
