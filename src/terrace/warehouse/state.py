"""What terrace knows about a built table: enough to plan the next run without a JVM."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from terrace.dates import NO_DATES, Dates
from terrace.fingerprint import fingerprint
from terrace.gates.verdicts import Verdict

FILE_ROWS = 250_000

type Digest = tuple[int, int, int]
"""A row count and two sums of row hashes. Digests add up, so they do not depend on order or file layout."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class DataFile(Record):
    path: str
    rows: int
    faulty_rows: int = 0
    days: dict[int, Digest] = {}
    measures: dict[str, Any] = {}
    deliveries: tuple[int, ...] = ()

    @property
    def is_small(self) -> bool:
        """A build rewrites small files along with its own rows, so that they never pile up."""
        return self.rows < FILE_ROWS // 4

    @property
    def dates(self) -> Dates:
        return Dates.of_days(self.days)


class Stored(Record):
    """State that describes exactly one version of a Delta table."""

    format: Literal[1] = 1
    version: int = -1
    commit_id: str = ""
    files: tuple[DataFile, ...] = ()

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def side_files(self) -> tuple[DataFile, ...]:
        """Files that belong to the state and not to the Delta table."""
        return ()


class Step(Record):
    """One step from an input's date to the output's: a shift in days, or a truncation."""

    shift: int = 0
    unit: Literal["day", "week", "month", "quarter", "year"] = "day"

    def __call__(self, day: date) -> date:
        months = {"month": 1, "quarter": 3, "year": 12}.get(self.unit)
        if months:
            return date(day.year, day.month - (day.month - 1) % months, 1)
        return day + timedelta(self.shift - day.weekday() * (self.unit == "week"))


type Links = dict[str, tuple[tuple[Step, ...], ...]]
"""For each input whose rows only reach known output dates, the route of each scan. Others can reach any date."""


class Content(Record):
    """A table as its readers depend on it."""

    shape: str
    days: dict[int, Digest]


class Accounts(Record):
    raw: int = 0
    kept: int = 0
    superseded: int = 0
    rejected: int = 0
    held: int = 0
    erased: int = 0

    def __str__(self) -> str:
        fates = f"{self.kept:,} kept + {self.superseded:,} superseded + {self.rejected:,} rejected"
        return f"{self.raw:,} raw = {fates} + {self.held:,} held" + f" + {self.erased:,} erased" * bool(self.erased)


class Staged(Record):
    """Which deliveries a staging table holds, and what it keeps of the rows that it does not show.

    `touched` gives, for each delivery date, the dates whose rows it brought or displaced. `deferred`
    deliveries are known to have no bearing on the range `deferred_for`.
    """

    applied: frozenset[int] = frozenset()
    reads: frozenset[str] = frozenset()
    deferred: frozenset[int] = frozenset()
    deferred_for: Dates = NO_DATES
    superseded: int = 0
    rejected: tuple[DataFile, ...] = ()
    touched: dict[int, Dates] = {}
    accounts: Accounts = Accounts()


class Extract(Record):
    """What a snapshot saw at one time."""

    deliveries: tuple[int, ...]
    rows: int = 0


class Mark(Record):
    """What is known of a column. It `identifies` a kind of person by their id or, as a link, through another table."""

    description: str = ""
    facts: dict[str, str] = {}
    is_personal: bool = False
    identifies: str | None = None
    is_link: bool = False


class Marks(Record):
    """Of the data that the table `carries`, each row holds only that of the one person in its `key` or `link`."""

    columns: dict[str, Mark] = {}
    carries: tuple[str, ...] = ()
    key: str | None = None
    link: str | None = None

    def of(self, column: str) -> Mark:
        return self.columns.get(column) or Mark()

    @property
    def personal(self) -> list[str]:
        return [name for name, mark in self.columns.items() if mark.is_personal]


class Screen(Record):
    """The version of an allow-list that a product was built against. `files` are under the warehouse."""

    allowed: str
    content: str
    files: tuple[str, ...]
    is_purged: bool = True


class Contract(Record):
    version: int
    grain: tuple[str, ...]
    fields: tuple[dict[str, Any], ...]


class TableState(Stored):
    """`compared` is a digest of the inputs that the suite last checked the table against.

    `labels` is a digest of what its marks and properties follow from. `delivered` has the latest delivery of each
    source that had reached it. A table that is `withdrawn`, for that reason, has no rows.
    """

    grain: tuple[str, ...] = ()
    fields: tuple[dict[str, Any], ...] = ()
    description: str = ""
    date_column: str | None = None
    logic: dict[str, str] = {}
    seen: dict[str, Content] = {}
    links: Links = {}
    stale: Dates = NO_DATES
    suite: str = ""
    verdicts: tuple[Verdict, ...] = ()
    compared: str = ""
    staged: Staged = Staged()
    extracts: dict[datetime, Extract] = {}
    labels: str = ""
    marks: Marks = Marks()
    properties: dict[str, str] = {}
    delivered: dict[str, date] = {}
    screen: Screen | None = None
    contract: Contract | None = None
    withdrawn: str | None = None

    @property
    def side_files(self) -> tuple[DataFile, ...]:
        return self.staged.rejected

    @property
    def deliveries(self) -> set[int]:
        """The deliveries that a kept or rejected row comes from."""
        return {delivery for file in (*self.files, *self.side_files) for delivery in file.deliveries}

    def with_accounts(self, accounts: Accounts) -> TableState:
        return self.model_copy(update={"staged": self.staged.model_copy(update={"accounts": accounts})})

    @property
    def columns(self) -> list[str]:
        return [field["name"] for field in self.fields]

    @property
    def shape(self) -> str:
        return fingerprint(self.fields, self.date_column)

    @property
    def content(self) -> Content:
        days = summed_by_day(pair for file in self.files for pair in file.days.items())
        return Content.model_construct(shape=self.shape, days=days)


class Refusal(Record):
    """A gate's last refusal. It stands, with no need to compute it again, while the situation is the same."""

    situation: str
    verdicts: tuple[Verdict, ...]


class Extracted(Record):
    """A table's extracts, as paths under the extracts folder, and a digest of what they were made from."""

    made_from: str = ""
    paths: tuple[str, ...] = ()


class Waiver(Record):
    check: str
    evidence: tuple[str, ...]


def summed_by_day(digests: Iterable[tuple[int, Digest]]) -> dict[int, Digest]:
    totals: dict[int, Digest] = defaultdict(lambda: (0, 0, 0))
    for day, (rows, high, low) in digests:
        total = totals[day]
        totals[day] = (total[0] + rows, total[1] + high, total[2] + low)
    return dict(sorted(totals.items()))


def changed_dates(before: dict[int, Digest], after: dict[int, Digest]) -> Dates:
    return Dates.of_days(day for day in before.keys() | after.keys() if before.get(day) != after.get(day))
