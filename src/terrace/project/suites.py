"""Great Expectations suites under `expectations/`, read as plain data."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from terrace.fingerprint import fingerprint
from terrace.project.documents import Declared, read_document

type Severity = Literal["critical", "warning", "info"]


class _Expectation(Declared):
    type: str
    kwargs: dict[str, Any] = {}
    severity: Severity = "critical"
    description: str | None = None
    meta: Any = None
    notes: Any = None
    id: Any = None
    rendered_content: Any = None

    @field_validator("type")
    @classmethod
    def _as_snake_case(cls, name: str) -> str:
        return re.sub(r"(?<=[a-zA-Z])(?=[A-Z])", "_", name).lower()


class _Suite(Declared):
    expectations: list[_Expectation]
    name: Any = None
    id: Any = None
    meta: Any = None
    notes: Any = None
    suite_parameters: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Check:
    """One expectation. A layer's own check has a `promise`, and cannot be waived."""

    type: str
    kwargs: dict[str, Any]
    place: str
    severity: Severity = "critical"
    description: str | None = None
    promise: str | None = None

    @property
    def key(self) -> str:
        return fingerprint(self.type, self.kwargs)

    @property
    def other_table(self) -> str | None:
        named = self.kwargs.get("other_table_name")
        return str(named).rpartition(".")[2] if named else None

    @property
    def columns(self) -> list[str]:
        single = [self.kwargs[key] for key in ("column", "column_A", "column_B") if key in self.kwargs]
        is_about_values = self.type.startswith(("expect_compound", "expect_multicolumn", "expect_select"))
        return [str(name) for name in (*single, *(self.kwargs.get("column_list", ()) if is_about_values else ()))]

    @property
    def label(self) -> str:
        return f"{self.type}({', '.join(self.columns)})" if self.columns else self.type


def read_suite(root: Path, path: Path) -> tuple[Check, ...]:
    document = read_document(root, path)
    suite = document.validate(_Suite)
    parameters = suite.suite_parameters or {}

    def resolved(value: Any) -> Any:
        return parameters.get(value.get("$PARAMETER", ""), value) if isinstance(value, dict) else value

    return tuple(
        Check(
            type=expectation.type,
            kwargs={key: resolved(value) for key, value in expectation.kwargs.items()},
            place=f"{document.place('expectations', index)} (check {index + 1})",
            severity=expectation.kwargs.get("severity", expectation.severity),
            description=expectation.description,
        )
        for index, expectation in enumerate(suite.expectations)
    )
