"""Compares deliveries with the counts and totals in their manifests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import PurePosixPath

import pyarrow as pa
from pyspark.sql import functions as F

from terrace.build.context import Context
from terrace.build.raw_rows import raw_columns, read_raw
from terrace.conversions.expressions import converter, target
from terrace.formats.blocks import UnreadableFile
from terrace.formats.options import ReadOptions
from terrace.formats.read import read_file
from terrace.names import quoted, snake_case
from terrace.project.sources import Control, Source
from terrace.warehouse.ledger import Delivery


@dataclass(slots=True)
class _Sides:
    stated: Sequence[Decimal | None] = field(default_factory=list)
    found: Sequence[Decimal | None] = field(default_factory=list)


def disagreements(
    context: Context, source: Source, control: Control, deliveries: Sequence[Delivery]
) -> dict[int, list[str]]:
    problems: dict[int, list[str]] = {delivery.id: [] for delivery in deliveries}
    lines = []
    for delivery in deliveries:
        manifest = control.path_for(delivery.path)
        try:
            lines += [["true", str(delivery.id), *line] for line in _manifest(context, control, delivery)]
            lines += [["false", str(delivery.id), *line] for line in delivery.erased_totals]
        except FileNotFoundError:
            problems[delivery.id].append(f"its control file {manifest} is missing")
        except UnreadableFile as error:
            problems[delivery.id].append(f"its control file {manifest} cannot be used: {str(error).rstrip('.')}")
    ids = {id for id, found in problems.items() if not found}
    paths = {delivery.id: control.path_for(delivery.path) for delivery in deliveries}
    for (id, *key), sides in sorted(_tallies(context, source, control, ids, lines).items()):
        where = "".join(f" for {name} {value or '(blank)'}" for name, value in zip(control.by, key, strict=True))
        for index, name in enumerate((control.count, *control.totals)):
            found = (sides.found[index] if sides.found else None) or Decimal(0)
            stated = sides.stated[index] if sides.stated else Decimal(0)
            if stated != found:
                says = "has no number" if stated is None else f"says {_plain(stated)}"
                problems[id].append(f"{name}{where} is {_plain(found)}, but {paths[id].name} {says}")
    return problems


def _manifest(context: Context, control: Control, delivery: Delivery) -> Iterator[list[str | None]]:
    """The manifest's lines about this file: the keys, the count and the totals."""
    path = context.project.landing_path / control.path_for(delivery.path)
    if not path.is_file():
        raise FileNotFoundError(path)
    wanted = [*control.by, control.count, *control.totals, *filter(None, [control.file_column])]
    for block in read_file(path, ReadOptions()):
        columns = {snake_case(name): column for name, column in zip(block.header, block.columns, strict=True)}
        if absent := [name for name in wanted if snake_case(name) not in columns]:
            raise UnreadableFile(f"it has no column {absent[0]}.")
        for line in map(list, zip(*(columns[snake_case(name)].to_pylist() for name in wanted), strict=True)):
            named = (line.pop() or "").strip() if control.file_column else delivery.path
            if PurePosixPath(named).name == PurePosixPath(delivery.path).name:
                yield line


def _tallies(
    context: Context, source: Source, control: Control, ids: set[int], lines: Sequence[Sequence[str | None]]
) -> dict[tuple[int, *tuple[str, ...]], _Sides]:
    """Both sides go through staging's conversion, so that they read numbers alike."""
    ledger, number = context.known.ledger(source), converter(target("decimal(38,10)"), source.style)
    known = raw_columns(source, ledger)
    own = [
        quoted(name) if name in known else "null"
        for name in map(snake_case, (*control.by.values(), *control.totals.values()))
    ]
    own.insert(len(control.by), "'1'")
    names = [f"c{index}" for index in range(len(own))]
    rows = read_raw(context, source, ids).selectExpr(
        "false as is_stated",
        "_delivery",
        *(f"cast({sql} as string) as {name}" for sql, name in zip(own, names, strict=True)),
    )
    if lines:
        stated = pa.table([pa.array(column, pa.string()) for column in zip(*lines, strict=True)], ["s", "id", *names])
        rows = rows.union(context.spark.createDataFrame(stated).selectExpr("s = 'true'", "cast(id as long)", *names))
    keys = [F.expr(f"lower(trim(coalesce({name}, '')))") for name in names[: len(control.by)]]
    sums = [F.expr(f"try_sum({number.value(name)})") for name in names[len(control.by) :]]
    tallies = defaultdict[tuple[int, *tuple[str, ...]], _Sides](_Sides)
    for is_stated, *row in rows.groupBy("is_stated", "_delivery", *keys).agg(*sums).collect():
        setattr(tallies[row[0], *row[1 : len(keys) + 1]], "stated" if is_stated else "found", row[len(keys) + 1 :])
    return tallies


def _plain(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
