"""The trigger form: its fields, and what a filled one asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from airflow.sdk import Param

from terrace.dates import Dates
from terrace.errors import ProjectError, suggest
from terrace.orchestration.stages import tables_of
from terrace.plan.selectors import select
from terrace.project.graph import Project

_PLACE = "the trigger form"


@dataclass(frozen=True, slots=True)
class Form:
    tables: tuple[str, ...]
    dates: Dates | None = None
    force: bool = False
    waivers: tuple[tuple[str, str | None], ...] = ()
    reason: str = ""


def fields() -> dict[str, Param]:
    def optional(description: str, **schema: Any) -> Param:
        return Param(None, description, type=["null", "string"], **schema)

    return {
        "from": optional(
            "The first date to build. With no dates, all that is stale is built, whatever the logical date. "
            "A backfill ignores this, and uses its own date range.",
            format="date",
        ),
        "to": optional("The last date to build, included. A backfill ignores it.", format="date"),
        "selector": optional("Only these tables of the domain, such as stg_shop_orders+ or gold."),
        "force": Param(False, "Also redo what looks fresh.", type="boolean"),
        "waive": optional("Accept the data that a gate refused: TABLE, or TABLE:EXPECTATION."),
        "reason": optional("Why the data is right. A waiver needs one, and it goes on the record."),
    }


def read_form(project: Project, domain: str, values: Mapping[str, Any]) -> Form:
    known = fields()
    for name in values:
        if name not in known:
            remedy = suggest(name, known, f"The fields are {', '.join(known)}.")
            raise ProjectError(f"there is no field named {name}.", remedy, _PLACE)
    own = tables_of(project, domain)
    selector = values.get("selector") or ""
    tables = tuple(name for name in select(project, [selector]) if name in own)
    if not tables:
        cause = f"the selector {selector} matches no table of the domain {domain}."
        raise ProjectError(cause, "Trigger the DAG of the domain that has those tables.", _PLACE)
    waivers = tuple(_waiver(word, own) for word in (values.get("waive") or "").split())
    reason = (values.get("reason") or "").strip()
    if waivers and not reason:
        raise ProjectError("a waiver needs a reason.", "Say under `reason` why the data is right.", _PLACE)
    return Form(tables, _dates(values), bool(values.get("force")), waivers, reason)


def _dates(values: Mapping[str, Any]) -> Dates | None:
    try:
        first, last = (date.fromisoformat(values[end]) if values.get(end) else None for end in ("from", "to"))
    except ValueError as error:
        raise ProjectError(f"{error}.", "Write a date as 2026-03-01.", _PLACE) from None
    if first and last and first > last:
        raise ProjectError(f"from ({first}) is after to ({last}).", "Swap them.", _PLACE)
    return Dates.between(first, last) if first or last else None


def _waiver(word: str, tables: tuple[str, ...]) -> tuple[str, str | None]:
    table, _, expectation = word.partition(":")
    if table not in tables:
        remedy = suggest(table, tables, "Copy the name from the red gate's log.")
        raise ProjectError(f"this domain has no table named {table} to waive.", remedy, _PLACE)
    return table, expectation or None
