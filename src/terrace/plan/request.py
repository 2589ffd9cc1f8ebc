"""What a run is asked to do."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from terrace.dates import Dates


def today() -> date:
    return datetime.now(UTC).date()


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:6]}"


@dataclass(frozen=True, slots=True)
class Request:
    """`dates` is the range, or None for all that is stale. The `implied` tables were added by a policy."""

    tables: tuple[str, ...]
    dates: Dates | None = None
    force: bool = False
    as_of: date = field(default_factory=today)
    run_id: str = field(default_factory=new_run_id)
    implied: frozenset[str] = frozenset()

    def forces(self, table: str) -> bool:
        return self.force and table not in self.implied
