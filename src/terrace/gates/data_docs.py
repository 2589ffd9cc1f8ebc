"""A table's validation result as JSON, and as a page drawn by Great Expectations' own renderers."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from terrace.gates.judge import Judged
from terrace.gates.library import (
    DefaultJinjaComponentView,
    ExpectationConfiguration,
    ExpectationValidationResult,
    ValidationResultsTableContentBlockRenderer,
    version,
)
from terrace.gates.pages import Entry, keep_page, page_of, write_index
from terrace.gates.verdicts import Verdict

__all__ = ["page_of", "write_index", "write_page"]

_STATUSES = ("refused", "waived", "warning", "info", "passed")
# The renderers treat some of a user's text as HTML or as a `$` template. So these characters go through
# them as noncharacters, which mean nothing to either, and come out as entities.
_SPECIAL = "<>&\"'$"
_MASK = {ord(character): 0xFDD0 + index for index, character in enumerate(_SPECIAL)}
_UNMASK = {mask: f"&#{code};" for code, mask in _MASK.items()}


def write_page(folder: Path, table: str, run_id: str, judged: Sequence[Judged]) -> Path:
    now = datetime.now(UTC)
    results = [each.result.to_json_dict() | {"meta": each.verdict.model_dump()} for each in judged]
    passed = sum(each.verdict.passed for each in judged)
    validation = {
        "success": passed == len(judged),
        "suite_name": table,
        "results": results,
        "statistics": {
            "evaluated_expectations": len(judged),
            "successful_expectations": passed,
            "unsuccessful_expectations": len(judged) - passed,
            "success_percent": 100 * passed / len(judged) if judged else None,
        },
        "meta": {
            "great_expectations_version": version,
            "run_id": {"run_name": run_id, "run_time": now.isoformat()},
        },
    }
    worst_first = sorted(
        zip((each.verdict for each in judged), results, strict=True),
        key=lambda pair: _STATUSES.index(_status(pair[0])),
    )
    status = _status(worst_first[0][0]) if judged else "passed"
    entry = Entry(run_id, f"{now:%Y-%m-%d %H:%M:%S} UTC", status, len(judged), len(judged) - passed)
    body = _rendered(worst_first) if judged else "<p>This table has no checks.</p>"
    return keep_page(folder, table, entry, body, json.dumps(validation))


def _status(verdict: Verdict) -> str:
    if verdict.passed or verdict.refuses:
        return "passed" if verdict.passed else "refused"
    return "waived" if verdict.waived else verdict.severity


def _rendered(judged: list[tuple[Verdict, Any]]) -> str:
    results = [
        ExpectationValidationResult(
            result["success"],
            ExpectationConfiguration(**_masked(result["expectation_config"])),
            _masked(_renderable(result["result"])),
        )
        for _, result in judged
    ]
    block: Any = ValidationResultsTableContentBlockRenderer.render(results, include_column_name=True)
    block.header_row.append("Gate")
    for row, (verdict, _) in zip(block.table, judged, strict=True):
        status = _status(verdict)
        promise = f" (the layer's own check: {escape(verdict.promise)})" if verdict.promise else ""
        row.append(f'<strong class="{status}">{status}</strong>{promise}<br>{escape(verdict.message)}')
    html: str = _view().render({"content_block": block.to_json_dict()})  # type: ignore[no-untyped-call]
    return " ".join(html.split()).translate(_UNMASK)


def _renderable(result: dict[str, Any]) -> dict[str, Any]:
    # The renderer raises on a count of distinct values, which it takes for a count of rows.
    return result if "element_count" in result else result | {"unexpected_count": None}


@cache
def _view() -> DefaultJinjaComponentView:
    view = DefaultJinjaComponentView()
    # Otherwise each cell costs a look at its template's file.
    view.env.auto_reload = False
    return view


def _masked(value: Any) -> Any:
    match value:
        case str():
            return value.translate(_MASK)
        case list():
            return [_masked(item) for item in value]
        case dict():
            return {key: item if key == "operator" else _masked(item) for key, item in value.items()}
    return value
