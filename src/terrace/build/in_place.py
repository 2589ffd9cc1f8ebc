"""A version of an outside Delta table as a delivery whose rows stay where they are."""

from datetime import UTC, datetime

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType

from terrace.build.context import Context
from terrace.build.lake_columns import with_header
from terrace.build.landing import physical_names
from terrace.build.outside import outside_rows, reading
from terrace.errors import ProjectError
from terrace.fingerprint import fingerprint
from terrace.names import as_text, quoted
from terrace.plan.arrivals import latest_commit
from terrace.project.sources import Source
from terrace.warehouse.commits import lake_commit
from terrace.warehouse.ledger import ORIGIN, Delivery
from terrace.warehouse.store import lake_store


def pin_latest(context: Context, source: Source) -> None:
    ledger, now = context.known.ledger(source), datetime.now(UTC)
    with reading(context, source):
        version, commit = latest_commit(context.project, source) if source.declared.delta else _named(context, source)
        if commit == ledger.last_commit:
            return
        rows = outside_rows(context, source, version)
        header, count = _header(rows), rows.count()
    columns = with_header({column.physical: column for column in ledger.columns}, header)
    layout = tuple(sorted(columns[name].view for name in header))
    number = max((delivery.id for delivery in ledger.deliveries), default=0) + 1
    delivery = Delivery(
        id=number,
        load=number,
        path=source.origins[0],
        pinned_version=version,
        hash=commit,
        stamp=(0, 0, 0),
        date=now.date(),
        loaded_at=now,
        pattern=0,
        options="",
        rows=count,
        layouts=(fingerprint(layout),),
    )
    grown = {"columns": tuple(columns.values()), "layouts": ledger.layouts | {delivery.layouts[0]: layout}}
    after = ledger.with_deliveries([delivery]).model_copy(update=grown | {"last_commit": commit})
    lake_store(context.project, source).commit(
        after, lake_commit(ledger, after, source.description, context.request.run_id), {}
    )
    context.known.forget(source.name)
    context.audit.record("deliveries", source.name, [delivery.event("loaded", f"version {version}")])


def pinned_rows(context: Context, source: Source, delivery: Delivery) -> DataFrame:
    """As the lake would hold them: as text, under physical names, with their origin."""
    with reading(context, source):
        rows = outside_rows(context, source, delivery.pinned_version)
        kinds: dict[str, DataType] = {field.name: field.dataType for field in rows.schema}
    text = (F.expr(as_text(quoted(name), kinds[name].simpleString())).alias(key) for key, name in _header(rows).items())
    origin = {name: F.lit(value) for name, value in delivery.origin.items()}
    origin |= {"_member": F.col("_metadata.file_name"), "_row": F.monotonically_increasing_id() + 1}
    return rows.select(*text, *(origin.get(name, F.lit(None)).cast(kind).alias(name) for name, kind in ORIGIN.items()))


def _header(rows: DataFrame) -> dict[str, str]:
    return dict(zip(physical_names(tuple(rows.columns)), rows.columns, strict=True))


def _named(context: Context, source: Source) -> tuple[int, str]:
    name = ".".join(map(quoted, (source.declared.table or "").split(".")))
    facts = {row[0]: row[1] for row in context.spark.sql(f"describe table extended {name}").collect()}
    if (facts.get("Provider") or "").lower() != "delta":
        cause = f"{source.declared.table} is not a Delta table, so it has no version to read in place."
        raise ProjectError(
            cause, "Add `copied: true`, to copy it into the lake whenever its rows change.", source.place
        )
    last = context.spark.sql(f"describe history {name} limit 1").selectExpr("version", "string(timestamp)").collect()[0]
    return last[0], fingerprint(name, facts["Location"], *last)
