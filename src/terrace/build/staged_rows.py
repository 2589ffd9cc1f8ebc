"""Raw rows as a staging job sees them: converted, masked, and marked with what is wrong with them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from terrace.build.context import Context
from terrace.build.frames import Fields, fields_of, schema_of
from terrace.build.job_code import function_of
from terrace.build.masking import keyed_hash, redacted
from terrace.build.raw_rows import raw_columns, read_raw
from terrace.errors import ProjectError
from terrace.names import quoted, sql_text
from terrace.plan.logic import parameters_of
from terrace.project.jobs import Job
from terrace.projection.apply import FAILURES_TYPE, Projected, project_rows
from terrace.spark.failures import explain
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.ledger import ARRIVAL_ORDER, ORIGIN
from terrace.warehouse.mask_key import mask_key

CARRIED = (*ARRIVAL_ORDER, "_delivery")
LOCATOR = "concat(_file, coalesce(concat('/', _member), ''), ' row ', _row)"


@dataclass(frozen=True, slots=True)
class StagedRows:
    """`rows` has the job's columns, the origin, `_failures`, and `_is_unusable` for rows that cannot be kept."""

    rows: DataFrame
    fields: Fields
    sources: Mapping[str, frozenset[str]]
    copies: Mapping[str, str]

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*self.sources.values()) - ORIGIN.keys()


def staged_rows(context: Context, job: Job, deliveries: Collection[int]) -> StagedRows:
    source = context.known.source_of(job)
    ledger, raw = context.known.ledger(source), read_raw(context, source, deliveries)
    if not ledger.columns:
        return staged_from(context, job, raw.select(*ORIGIN), ())
    return staged_from(context, job, raw, raw_columns(source, ledger))


def staged_from(context: Context, job: Job, raw: DataFrame, columns: Sequence[str]) -> StagedRows:
    project, declared, source = context.project, job.declared, context.known.source_of(job)
    function, parameters = function_of(project.root, job, context), parameters_of(project, job, context.request.as_of)
    projected = project_rows(job, function, raw, columns, tuple(ORIGIN), source.style, parameters)
    unmasked = fields_of(job, StructType(projected.rows.schema.fields[: len(projected.columns)]))
    for name, sql in declared.invariants.items():
        place = job.place_of("invariants", name)
        require_condition(context, projected.rows, sql, f"the invariant {name}", place)
    if unless := declared.duplicate_rule.unless:
        require_condition(context, projected.rows, unless, "`unless`", job.place_of("duplicates"))
    masks = {
        name: keyed_hash(quoted(name), mask_key(project)) if kind == "hash" else redacted(quoted(name))
        for name, kind in declared.mask.items()
    }
    keys = dict.fromkeys(filter(None, (*declared.grain, *declared.slice, declared.replaces_by)))
    no_key = {name: f"{quoted(name)} is null" for name in keys}
    broken = {name: f"({sql}\n) is false" for name, sql in declared.invariants.items()}
    unusable = ["_unparsed is not null", *no_key.values()]
    if declared.tolerance:
        unusable += [
            *broken.values(),
            *["_failures is not null"] * (declared.tolerance.action == "set_aside"),
        ]
    rows = projected.rows.selectExpr(
        *(f"{masks.get(name, quoted(name))} as {quoted(name)}" for name in projected.columns),
        *CARRIED,
        f"{_failures(job, projected, source.personal_columns, no_key, broken)} as _failures",
        f"({' or '.join(unusable)}) as _is_unusable",
    )
    fields = tuple(field | {"type": "string"} if field["name"] in masks else field for field in unmasked)
    return StagedRows(rows, fields, projected.sources, projected.copies)


def stored_schema(fields: Fields) -> StructType:
    """A staging table's files hold each row's origin and failures too, though its Delta schema does not."""
    text = [column_field(n, "string") for n in ("column", "source", "value", "reason")]
    failures = {"type": "array", "elementType": {"type": "struct", "fields": text}, "containsNull": True}
    hidden = {name: ORIGIN[name] for name in CARRIED} | {
        "_failures": failures,
        "_is_unusable": "boolean",
        "_by": "date",
    }
    return schema_of((*fields, *(column_field(n, t) for n, t in hidden.items())))


def _failures(
    job: Job, projected: Projected, personal: set[str], no_key: dict[str, str], broken: dict[str, str]
) -> str:
    def failure(column: str | None, reason: str) -> str:
        return f"struct(cast({sql_text(column) if column else 'null'} as string), '', '', {sql_text(reason)})"

    # A raw value that feeds a masked or personal column is personal, whichever column it failed in.
    secret = personal.union(*(projected.sources[column] for column in (*job.declared.mask, *job.declared.personal)))
    value = "f.value"
    if secret:
        names = ", ".join(map(sql_text, sorted(secret)))
        value = f"if(arrays_overlap(split(f.source, ','), array({names})), null, f.value)"
    converting = f"transform(_failures, f -> struct(f.column, f.source, {value}, f.reason))"
    own = [
        (
            f"{test} and not exists(coalesce(_failures, array()), f -> f.column = {sql_text(name)})",
            failure(name, "the key is empty"),
        )
        for name, test in no_key.items()
    ]
    own += [(test, failure(None, name)) for name, test in broken.items()]
    listed = ", ".join(f"if({test}, {found}, null)" for test, found in own)
    parts = (f"coalesce({converting}, array())", f"array_compact(array({listed}))")
    together = f"concat({', '.join(f'cast({part} as {FAILURES_TYPE})' for part in parts)})"
    ragged = f"cast(array({failure(None, 'the row has too many or too few fields')}) as {FAILURES_TYPE})"
    is_faulty = " or ".join(["_failures is not null", *no_key.values(), *broken.values()])
    return f"case when _unparsed is not null then {ragged} when {is_faulty} then {together} end"


def require_condition(context: Context, rows: DataFrame, sql: str, what: str, place: str) -> None:
    try:
        rows.where(sql).schema  # noqa: B018
    except (AnalysisException, ParseException) as error:
        cause = f"{what} is not a condition on the job's columns: {explain(error, context.project.root).cause}"
        raise ProjectError(cause, "Correct it.", place) from None
