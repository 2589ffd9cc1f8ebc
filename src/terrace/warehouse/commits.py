"""The Delta commit that takes a table from one state to the next."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from terrace.dates import FIRST_DAY, LAST_DAY, NULL_DAY
from terrace.warehouse.delta_log import AddedFile, Commit, Metadata, column_field
from terrace.warehouse.ledger import ORIGIN, LakeColumn, Ledger
from terrace.warehouse.state import DataFile, TableState


def table_commit(before: TableState, after: TableState, old: set[str], note: str, changes_data: bool = True) -> Commit:
    is_redefined = before.version < 0 or table_metadata(before) != table_metadata(after)
    return Commit(
        added=[AddedFile(f.path, _statistics(f, after.date_column)) for f in after.files if f.path not in old],
        removed=old - {file.path for file in after.files},
        metadata=table_metadata(after) if is_redefined else None,
        changes_data=changes_data,
        note=note,
    )


def table_metadata(state: TableState) -> Metadata:
    comments = {name: {"comment": mark.description} for name, mark in state.marks.columns.items() if mark.description}
    fields = [field | {"metadata": comments.get(field["name"], {})} for field in state.fields]
    description = f"Withdrawn: {state.withdrawn}" if state.withdrawn else state.description
    return Metadata(fields, description, properties=state.properties)


def lake_commit(before: Ledger, after: Ledger, description: str, note: str) -> Commit:
    old, delivered = {file.path for file in before.files}, {d.id: str(d.date) for d in after.deliveries}
    is_reshaped = before.version < 0 or after.columns != before.columns
    return Commit(
        added=[
            AddedFile(file.path, {"numRecords": file.rows}, {"_delivery_date": delivered[file.deliveries[0]]})
            for file in after.files
            if file.path not in old
        ],
        removed=old - {file.path for file in after.files},
        metadata=_lake_metadata(after.columns, description) if is_reshaped else None,
        changes_data=after.rows != before.rows,
        note=note,
    )


def _statistics(file: DataFile, column: str | None) -> dict[str, object]:
    """Lets other readers skip files by date."""
    days = file.days.keys() - {NULL_DAY}
    if not column or not days or days & {FIRST_DAY, LAST_DAY}:
        return {"numRecords": file.rows}
    return {
        "numRecords": file.rows,
        "minValues": {column: str(date.fromordinal(min(days)))},
        "maxValues": {column: str(date.fromordinal(max(days)))},
        "nullCount": {column: file.days.get(NULL_DAY, (0,))[0]},
    }


def _lake_metadata(columns: Sequence[LakeColumn], description: str) -> Metadata:
    origin = [_mapped(name, name, kind, number) for number, (name, kind) in enumerate(ORIGIN.items(), 1)]
    own = [_mapped(c.name, c.physical, "string", number) for number, c in enumerate(columns, len(origin) + 1)]
    properties = {
        "delta.appendOnly": "true",
        "delta.columnMapping.mode": "name",
        "delta.columnMapping.maxColumnId": str(len(origin) + len(own)),
    }
    return Metadata([*own, *origin], description, ("_delivery_date",), properties)


def _mapped(name: str, physical: str, kind: str, number: int) -> dict[str, Any]:
    mapping = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": physical}
    return column_field(name, kind) | {"metadata": mapping}
