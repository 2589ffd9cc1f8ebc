"""Names a source's columns as its layouts drift: each spelling in the lake, and each column in the raw view."""

from collections.abc import Mapping

from terrace.names import raw_view_name, spelling_key
from terrace.warehouse.ledger import ORIGIN, LakeColumn


def with_header(columns: Mapping[str, LakeColumn], header: Mapping[str, str]) -> dict[str, LakeColumn]:
    """`columns` is keyed by physical name, and `header` maps physical names to spellings."""
    known = dict(columns)
    new = [(position, name, spelling) for position, (name, spelling) in enumerate(header.items()) if name not in known]
    if not new:
        return known
    views = {name: known[name].view for name in header if name in known}
    for likeness in (str, spelling_key):
        earlier: dict[str, list[str]] = {}
        for column in columns.values():
            earlier.setdefault(likeness(column.spelling), []).append(column.view)
        for _, name, spelling in new:
            free = [view for view in earlier.get(likeness(spelling), ()) if view not in views.values()]
            if name not in views and free:
                views[name] = free[0]
    taken_views = {column.view for column in known.values()}
    taken_names = {*ORIGIN, *(column.name.lower() for column in known.values())}
    for position, name, spelling in new:
        view = views.get(name) or raw_view_name(spelling, position, taken_views)
        known[name] = LakeColumn(physical=name, spelling=spelling, name=_lake_name(spelling, taken_names), view=view)
        taken_views.add(view)
        taken_names.add(known[name].name.lower())
    return known


def _lake_name(spelling: str, taken: set[str]) -> str:
    """Delta's names cannot be blank, or differ only in case, so those get a number."""
    names = (spelling, *(f"{spelling} ({number})" for number in range(1 + bool(spelling), len(taken) + 2)))
    return next(name for name in names if name and name.lower() not in taken)
