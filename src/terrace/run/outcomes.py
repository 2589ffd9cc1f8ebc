"""What a run did to each table."""

from typing import Literal

from pydantic import BaseModel

from terrace.errors import EXIT_REFUSED
from terrace.names import counted

type Status = Literal[
    "building",
    "built",
    "unchanged",
    "revalidated",
    "relabelled",
    "fresh",
    "waiting",
    "refused",
    "blocked",
    "failed",
    "withdrawn",
]
STOPS = ("refused", "blocked", "failed", "withdrawn")


class Outcome(BaseModel):
    table: str
    status: Status
    rows: int | None = None
    checks: int = 0
    seconds: float = 0
    dates: str = ""
    messages: tuple[str, ...] = ()
    error_code: int = 0
    docs_page: str | None = None
    is_late: bool = False

    @property
    def exit_code(self) -> int:
        return self.error_code or EXIT_REFUSED * (self.status in STOPS)

    def line(self) -> str:
        facts = (
            counted(self.rows, "row") if self.rows is not None else "",
            counted(self.checks, "check") if self.checks else "",
            self.dates,
            f"{self.seconds:.1f} s" if self.seconds else "",
        )
        summary = ", ".join(filter(None, facts))
        return f"{self.table}: {self.status}" + (f" ({summary})" if summary else "")


class Report(BaseModel):
    outcomes: tuple[Outcome, ...]

    @property
    def exit_code(self) -> int:
        """The highest, so that a failure which a retry may mend is retried."""
        return max((outcome.exit_code for outcome in self.outcomes), default=0)
