"""How many people are waiting at each provider: by terrace, and by plain Python that shares no code with it."""

import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random

from benchmarks.contenders.terrace_project import terrace
from benchmarks.measure import CannotRun, measure
from benchmarks.results import Results
from benchmarks.works.request import Request
from samples.health import write_providers, write_waiting_lists

QUESTION = """\
select provider_code, people_waiting
from semantic.people_waiting
where grouped_by = 'provider_code'
order by provider_code"""


def measure_waiting_list(request: Request, results: Results) -> None:
    """The generator gives about four rows for each person, over eight weeks."""
    case = f"waiting list, {request.rows:,} rows"
    with tempfile.TemporaryDirectory() as scratch, results.attempt(case, "build", "terrace"):
        root = Path(scratch)
        measure(terrace(root, "init", ".", "--examples"))
        providers = ["RAS", "RYJ", *(f"Z{number:02}" for number in range(18))]
        write_waiting_lists(root / "landing", Random(0), providers, request.rows * 23 // 100, 8)
        write_providers(root / "landing", providers)
        results.record(case, "build", "terrace", measure(terrace(root, "run", "providers", "waiting_list")))
        expected = people_waiting(root / "landing", providers[:2])
        asking = terrace(root, "sql", QUESTION, "--format", "json")

        def ask(contender: str) -> None:
            run, printed = measure(asking), asking.log.read_text()
            found = dict(row.values() for row in json.loads(printed[printed.index("[") :]))
            if found != expected:
                raise CannotRun(f"terrace answers {found}, and plain Python {expected}.")
            results.record(case, "question", contender, run)

        for _ in range(request.runs):
            ask("terrace-cold")
        try:
            measure(terrace(root, "up", "--no-airflow"), leaves_servers=True)
            for _ in range(request.runs):
                ask("terrace")
        finally:
            measure(terrace(root, "down"))


def people_waiting(landing: Path, expected: Collection[str]) -> dict[str, int]:
    latest: dict[tuple[str, date], int] = {}
    for provider, week, submission, *_ in _rows(landing):
        latest[provider, week] = max(submission, latest.get((provider, week), 0))
    snapshot = max(week for _, week in latest if all((provider, week) in latest for provider in expected))
    # Of the rows that repeat a pathway, only the last counts.
    winners: dict[tuple[object, ...], tuple[int, str]] = {}
    for provider, week, submission, row in _rows(landing):
        is_open = row["REFERRAL_TO_TREATMENT_PERIOD_END_DATE"] in ("", "9999-12-31")
        if week == snapshot and submission == latest[provider, week] and is_open:
            number = int(row["derRowId"])
            pathway = row["PATIENT_PATHWAY_IDENTIFIER"] or number
            key = (
                provider,
                pathway,
                row["ACTIVITY_TREATMENT_FUNCTION_CODE"],
                row["REFERRAL_TO_TREATMENT_PERIOD_START_DATE"],
            )
            winners[key] = max(winners.get(key, (0, "")), (number, row["Pseudo NHS_NUMBER"]))
    people = defaultdict[str, set[str]](set)
    for (sender, *_), (_, person) in winners.items():
        people[str(sender)].add(person)
    return {provider: len(found - {"", "1"}) for provider, found in sorted(people.items())}


def _rows(landing: Path) -> Iterator[tuple[str, date, int, dict[str, str]]]:
    for path in landing.glob("wl/*/*.csv"):
        with path.open(newline="", encoding="utf-8") as stream:
            for row in csv.DictReader(stream):
                if provider := row["ORGANISATION_IDENTIFIER_CODE_OF_PROVIDER"].strip().upper()[:3]:
                    stated = date.fromisoformat(row["Week_Ending_Date"])
                    yield provider, stated - timedelta(stated.isoweekday() % 7), int(row["derSubmissionId"]), row
