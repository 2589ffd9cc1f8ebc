"""Made-up waiting-list extracts in the layout of NHS England's RTT full extract.

They have the real files' quirks: total rows among the specialties, a commissioner outside England, blank
bands, quoted names, two providers with one name, and a provider that misses a month.
"""

import argparse
import calendar
import csv
import io
import zipfile
from collections.abc import Iterator
from datetime import date
from operator import add
from pathlib import Path
from random import Random
from typing import Literal, get_args

type Fault = Literal["negative_count", "bands_do_not_add_up", "cut_short"]
type Row = list[str | int]

BANDS = [*(f"Gt {week:02} To {week + 1:02} Weeks SUM 1" for week in range(104)), "Gt 104 Weeks SUM 1"]
HEADER = [
    "Period",
    *(
        f"{role} {part}"
        for role in ("Provider", "Commissioner")
        for part in ("Parent Org Code", "Parent Name", "Org Code", "Org Name")
    ),
    *("RTT Part Type", "RTT Part Description", "Treatment Function Code", "Treatment Function Name"),
    *BANDS,
    *("Total", "Patients with unknown clock start date", "Total All"),
]
PARTS = {
    "Part_1A": "Completed Pathways For Admitted Patients",
    "Part_1B": "Completed Pathways For Non-Admitted Patients",
    "Part_2": "Incomplete Pathways",
    "Part_2A": "Incomplete Pathways with DTA",
    "Part_3": "New RTT Periods - All Patients",
}
SPECIALTIES = {
    "C_100": "General Surgery Service",
    "C_110": "Trauma and Orthopaedic Service",
    "C_130": "Ophthalmology Service",
    "C_320": "Cardiology Service",
    "X02": "Other - Medical Services",
}
BOARD = ("ZB1", "EXAMPLE INTEGRATED CARE BOARD")
COMMISSIONERS = (
    (*BOARD, "ZC1", "EXAMPLE COMMISSIONER, NORTH"),
    ("", "", "ZC2", ""),
    ("", "", "NONC", "#N/A"),
)


def write_demo(landing: Path) -> None:
    write_feed(landing, date(2025, 12, 1), months=3)


def write_feed(landing: Path, first_month: date, months: int, providers: int = 6, seed: int = 0) -> None:
    for offset in range(months):
        years, month = divmod(first_month.month - 1 + offset, 12)
        write_extract(landing, date(first_month.year + years, month + 1, 1), providers, seed)


def write_extract(
    landing: Path,
    month: date,
    providers: int = 6,
    seed: int = 0,
    suffix: str = "",
    fault: Fault | None = None,
) -> Path:
    """Writes one month's zip, of about 90 rows a provider. Another seed and a suffix make a revision."""
    rows = _rows(Random(f"{seed} {month}"), month, providers)
    last_day = month.replace(day=calendar.monthrange(month.year, month.month)[1])
    member = zipfile.ZipInfo(f"{last_day:%Y%m%d-RTT-%B-%Y}-full-extract.csv", (1980, 1, 1, 0, 0, 0))
    member.compress_type = zipfile.ZIP_DEFLATED
    # The default differs on Windows, and the same seed must give the same bytes.
    member.create_system = 3
    path = landing / "rtt" / f"sample-extract-{month:%Y-%m}{suffix}.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        zipfile.ZipFile(path, "w") as archive,
        io.TextIOWrapper(archive.open(member, "w", force_zip64=True), "ascii", newline="") as text,
    ):
        writer = csv.writer(text)
        writer.writerow(HEADER)
        writer.writerows(_spoiled(rows, fault) if fault else rows)
    return path


def _rows(random: Random, month: date, providers: int) -> Iterator[Row]:
    for number in range(1, providers + 1):
        if number == 3 and month.month == 1:
            continue
        provider = (*BOARD, f"ZP{number:03}", f"EXAMPLE HOSPITAL {max(number - 1, 1)}")
        for commissioner in COMMISSIONERS:
            names = [f"RTT-{month:%B-%Y}", *provider, *commissioner]
            counts = {specialty: _counts(random) for specialty in SPECIALTIES.items()}
            for part, description in PARTS.items():
                total = [0] * (len(BANDS) + 1)
                for specialty, by_part in counts.items():
                    total = list(map(add, total, by_part[part], strict=True))
                    yield [*names, part, description, *specialty, *_cells(random, part, by_part[part])]
                yield [*names, part, description, "C_999", "Total", *_cells(random, part, total)]


def _counts(random: Random) -> dict[str, list[int]]:
    """For each part, the count in each band and then the count with an unknown start."""
    size = random.uniform(0.5, 30)

    def bands(share: float) -> list[int]:
        return [int(size * share * 0.95**week + random.random()) for week in range(len(BANDS))]

    waiting = bands(1)
    return {
        "Part_1A": [*bands(0.04), random.randrange(2)],
        "Part_1B": [*bands(0.17), random.randrange(2)],
        "Part_2": [*waiting, 0],
        "Part_2A": [*(count // 6 for count in waiting), 0],
        "Part_3": [*bands(0.24), 0],
    }


def _cells(random: Random, part: str, counts: list[int]) -> Row:
    *bands, unknown = counts
    if part == "Part_3":
        return [*[""] * (len(BANDS) + 2), sum(counts)]
    zero: str | int = "" if random.random() < 0.15 else 0
    subtotals: Row = [sum(bands), unknown] if part.startswith("Part_1") else ["", ""]
    return [*(count or zero for count in bands), *subtotals, sum(counts)]


def _spoiled(rows: Iterator[Row], fault: Fault) -> Iterator[Row]:
    """Spoils the first row of a waiting list."""
    for row in rows:
        if "Part_2" in row:
            first_band = HEADER.index(BANDS[0])
            count = int(row[first_band] or 0)
            if fault == "negative_count":
                row[first_band], row[-1] = -1, int(row[-1]) - count - 1
            elif fault == "bands_do_not_add_up":
                row[first_band] = count + 1
            yield row
            break
        yield row
    if fault != "cut_short":
        yield from rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landing", type=Path)
    parser.add_argument("--first-month", type=lambda text: date.fromisoformat(f"{text}-01"), default="2025-12")
    parser.add_argument("--months", type=int, default=3)
    parser.add_argument("--providers", type=int, default=6, help="2,000 gives the size of a real extract")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fault", choices=get_args(Fault.__value__), help="spoils the first month")
    given = parser.parse_args()
    write_feed(given.landing, given.first_month, given.months, given.providers, given.seed)
    if given.fault:
        write_extract(given.landing, given.first_month, given.providers, given.seed, fault=given.fault)


if __name__ == "__main__":
    main()
