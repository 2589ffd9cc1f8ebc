"""A source's ledger: every delivery, what the bronze gate said of it, and the columns seen so far."""

import datetime as dt
from collections.abc import Collection, Iterable
from typing import Literal

from terrace.gates.verdicts import Verdict
from terrace.names import quoted
from terrace.warehouse.state import DataFile, Record, Stored

ORIGIN = {
    "_file": "string",
    "_member": "string",
    "_row": "long",
    "_file_hash": "string",
    "_delivery_date": "date",
    "_loaded_at": "timestamp",
    "_load": "long",
    "_pattern": "long",
    "_delivery": "long",
    "_unparsed": "string",
}
ARRIVAL_ORDER = ("_delivery_date", "_load", "_pattern", "_file", "_member", "_row")

type FileStamp = tuple[int, int, int]


class LakeColumn(Record):
    """One spelling of one column. `physical` names it in Parquet, `name` in the lake and `view` in raw."""

    physical: str
    spelling: str
    name: str
    view: str


class Pull(Record):
    """Digests of a copy of an outside table: its `rows`, and the `overlap` that the next pull will see again."""

    rows: str
    cursor: str | None = None
    overlap: str = ""


class Delivery(Record):
    """`rows` are those still in the lake. Until it is accepted, `erased_totals` has what erased rows add to its own.

    With a `pinned_version`, the rows are in that version of the outside table named by `path`, and not in the lake.
    """

    id: int
    path: str
    hash: str
    stamp: FileStamp
    date: dt.date
    load: int
    pattern: int
    loaded_at: dt.datetime
    options: str
    rows: int = 0
    unparsed_rows: int = 0
    content: str = ""
    layouts: tuple[str, ...] = ()
    unreadable: str | None = None
    status: Literal["unjudged", "accepted", "held", "misread", "expired"] = "unjudged"
    judged_on: str = ""
    checks: int = 0
    verdicts: tuple[Verdict, ...] = ()
    withdrawn: str | None = None
    erased: int = 0
    erased_totals: tuple[tuple[str | None, ...], ...] = ()
    pull: Pull | None = None
    pinned_version: int | None = None

    @property
    def order(self) -> tuple[dt.date, int, int, str]:
        return self.date, self.load, self.pattern, self.path

    @property
    def origin(self) -> dict[str, object]:
        """The origin columns that all of its rows share."""
        placed = {"_delivery_date": self.date, "_load": self.load, "_pattern": self.pattern, "_delivery": self.id}
        return {"_file": self.path, "_file_hash": self.hash, "_loaded_at": self.loaded_at, **placed}

    @property
    def is_usable(self) -> bool:
        return self.status == "accepted" and self.withdrawn is None

    def event(self, event: str, reason: str | None = None, who: str | None = None) -> dict[str, object]:
        """A row of `audit.deliveries`."""
        facts = {"file": self.path, "file_hash": self.hash, "delivery_date": self.date, "load": self.load}
        return facts | {"rows": self.rows, "event": event, "reason": reason, "who": who}


class Ledger(Stored):
    columns: tuple[LakeColumn, ...] = ()
    layouts: dict[str, tuple[str, ...]] = {}
    deliveries: tuple[Delivery, ...] = ()
    last_erasure: str = ""
    last_commit: str = ""

    @property
    def rows(self) -> int:
        return super().rows + sum(delivery.rows for delivery in self.pinned)

    @property
    def pinned(self) -> list[Delivery]:
        return [d for d in self.deliveries if d.pinned_version is not None and d.status != "expired"]

    @property
    def latest(self) -> dict[str, Delivery]:
        """The last arrival at each path."""
        return {delivery.path: delivery for delivery in self.deliveries}

    @property
    def expired(self) -> set[int]:
        return {delivery.id for delivery in self.deliveries if delivery.status == "expired"}

    @property
    def erased(self) -> int:
        return sum(delivery.erased for delivery in self.deliveries if delivery.status != "expired")

    @property
    def blocking(self) -> list[Delivery]:
        """Held deliveries that nobody has sent again or withdrawn. They keep the bronze gate red."""
        return [d for d in self.latest.values() if d.status == "held" and d.withdrawn is None]

    def with_deliveries(self, changed: Iterable[Delivery]) -> Ledger:
        merged = {delivery.id: delivery for delivery in (*self.deliveries, *changed)}
        return self.model_copy(update={"deliveries": tuple(merged.values())})

    def without_old_pins(self) -> Ledger:
        """A version that a later good one replaces is let go, since its owner may vacuum it at any time."""
        last = max((delivery.id for delivery in self.deliveries if delivery.is_usable), default=0)
        return self.with_deliveries(d.model_copy(update={"status": "expired"}) for d in self.pinned if d.id < last)

    def files_of(self, deliveries: Collection[int]) -> list[DataFile]:
        return [file for file in self.files if any(delivery in deliveries for delivery in file.deliveries)]

    def view_columns(self, stored_as: Literal["name", "physical"]) -> dict[str, str]:
        """Each column of the raw view, with the SQL that gathers its spellings."""
        spellings: dict[str, list[str]] = {}
        for column in self.columns:
            spellings.setdefault(column.view, []).append(quoted(getattr(column, stored_as)))
        return {view: f"coalesce({', '.join(sql)})" if sql[1:] else sql[0] for view, sql in spellings.items()}


def lake_path(delivered: dt.date, name: str) -> str:
    return f"delivered={delivered}/{name}"
