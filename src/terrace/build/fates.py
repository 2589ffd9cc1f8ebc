"""Decides each staged row's fate: kept, superseded or rejected.

Kept and rejected rows remember their origin, so deciding again over those and the new rows gives what
deciding over all of raw would.
"""

from collections.abc import Collection

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from terrace.build.missing_columns import missing_columns
from terrace.build.raw_rows import among
from terrace.names import quoted
from terrace.plan.intake import resent
from terrace.project.jobs import Declaration
from terrace.project.sources import Source
from terrace.warehouse.ledger import ARRIVAL_ORDER, Ledger

KEPT, SUPERSEDED, REJECTED, DUPLICATE = "kept", "superseded", "rejected", "duplicate"


def is_corrected(source: Source, ledger: Ledger, applied: Collection[int], reads: Collection[str]) -> str:
    """SQL that is true for a faulty row of a file that has been sent again."""
    lacking = missing_columns(source, ledger, reads)
    return f"{among(resent(ledger, applied))} and (_failures is not null or {among(lacking)})"


def with_fates(rows: DataFrame, declared: Declaration, corrected: str, loser: str = SUPERSEDED) -> DataFrame:
    """Adds `_fate`, and `_by`: the delivery date of what displaced the row. `loser` is a duplicate's fate."""
    columns = [quoted(name) for name in rows.columns]
    is_replaced, replaced_by = "false", "null"
    if declared.slice:
        rows = _with_slice_winner(rows, declared)
        is_replaced = f"coalesce(_winner.version != {_version(declared)}, false)"
        replaced_by = "_winner._delivery_date"
    fate = f"case when {corrected} or {is_replaced} then '{SUPERSEDED}' when _is_unusable then '{REJECTED}' end"
    rows = rows.selectExpr(*columns, f"{fate} as _fate", f"cast(if({is_replaced}, {replaced_by}, null) as date) as _by")
    if declared.duplicates is None:
        return rows.selectExpr(*columns, "_by", f"coalesce(_fate, '{KEPT}') as _fate")
    order = ", ".join(f"{quoted(name)} desc nulls last" for name in precedence(declared))
    rule = declared.duplicate_rule
    exempt = [f"(({rule.unless}\n) is true)"] if rule.unless else []
    window = (
        f"over (partition by {', '.join([*map(quoted, rule.by), *exempt])} order by _fate nulls first, {order} "
        "rows between unbounded preceding and current row)"
    )
    wins = " or ".join([f"row_number() {window} = 1", *exempt])
    return rows.selectExpr(
        *columns,
        f"if(_fate is null, first(_delivery_date) {window}, _by) as _by",
        f"coalesce(_fate, if({wins}, '{KEPT}', '{loser}')) as _fate",
    )


def precedence(declared: Declaration) -> tuple[str, ...]:
    """Of two duplicates, the one that is higher in these columns wins."""
    return (*declared.duplicate_rule.highest, *ARRIVAL_ORDER)


def _version(declared: Declaration) -> str:
    return quoted(declared.replaces_by) if declared.replaces_by else "struct(_delivery_date, _load, _pattern, _file)"


def _with_slice_winner(rows: DataFrame, declared: Declaration) -> DataFrame:
    # A join reads the slice's few columns a second time, where a window would sort every column.
    keys = [F.col(quoted(name)).alias(f"_slice{index}") for index, name in enumerate(declared.slice)]
    winner = F.expr(f"max(struct({_version(declared)} as version, _delivery_date)) as _winner")
    is_same = " and ".join(f"{quoted(name)} = _slice{index}" for index, name in enumerate(declared.slice))
    return rows.join(rows.groupBy(*keys).agg(winner), F.expr(is_same), "left")
