"""What a gate decided about one check, in the form that a table's state keeps."""

from pydantic import BaseModel, ConfigDict

from terrace.project.suites import Severity


class Verdict(BaseModel):
    """`evidence` names the data that failed, so that a waiver holds for that data only."""

    model_config = ConfigDict(frozen=True)

    key: str
    label: str
    severity: Severity
    promise: str | None = None
    passed: bool
    message: str = ""
    evidence: tuple[str, ...] = ()
    waived: bool = False
    unexpected: int | None = None
    observed: str | None = None

    @property
    def refuses(self) -> bool:
        return not self.passed and self.severity == "critical" and not self.waived
