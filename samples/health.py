"""Made-up feeds of an NHS commissioner, with the real feeds' faults. No row is about a real person.

Waiting lists come late and come again, with untidy codes and dates, repeated rows and ended pathways. Contract files
restate earlier months, and vary in layout and spelling. GP records move, are corrected and are deleted.
"""

import argparse
import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq

type Row = Sequence[object]

FIRST_WEEK, FIRST_PERSON = date(2026, 5, 3), 7_000_001
PRACTICES = ("Y90001", "Y90002", "Y90003", "Y90004")
HEADERS = {
    "wl": (
        *("Pseudo NHS_NUMBER", "PATIENT_PATHWAY_IDENTIFIER", "Week_Ending_Date", "Waiting_List_Type"),
        *("ORGANISATION_IDENTIFIER_CODE_OF_PROVIDER", "ORGANISATION_SITE_IDENTIFIER_OF_TREATMENT"),
        *("ACTIVITY_TREATMENT_FUNCTION_CODE", "REFERRAL_REQUEST_RECEIVED_DATE"),
        *("REFERRAL_TO_TREATMENT_PERIOD_START_DATE", "REFERRAL_TO_TREATMENT_PERIOD_END_DATE"),
        *("PRIORITY_TYPE_CODE", "derSubmissionId", "derRowId"),
    ),
    "lsacm": (
        *("FINANCIAL_YEAR", "FINANCIAL_MONTH", "DATE_AND_TIME_DATA_SET_CREATED"),
        *("ORGANISATION_IDENTIFIER_CODE_OF_PROVIDER", "ORGANISATION_IDENTIFIER_CODE_OF_COMMISSIONER", "TARIFF_CODE"),
        *(f"CONTRACT_MONITORING_{kind}_{what}" for what in ("ACTIVITY", "PRICE") for kind in ("PLANNED", "ACTUAL")),
    ),
    "patient": (
        *("ID", "SK_PATIENT_ID", "GENDER_CODE", "BIRTH_YEAR", "BIRTH_MONTH", "DEATH_YEAR"),
        *("RECORD_OWNER_ORGANISATION_CODE", "IS_DUMMY_PATIENT", "LDS_IS_DELETED", "LDS_START_DATE_TIME"),
    ),
    "observation": (
        *("ID", "PATIENT_ID", "CLINICAL_EFFECTIVE_DATE", "DATE_RECORDED", "MAPPED_CONCEPT_CODE"),
        *("MAPPED_CONCEPT_DISPLAY", "LDS_IS_DELETED", "LDS_START_DATE_TIME"),
    ),
    "opt_out": ("SK_PATIENT_ID", "EFFECTIVE_FROM", "EFFECTIVE_TO"),
    "opening_hours": ("ORGANISATION_CODE", "SITE_CODE", "DAY_OF_WEEK", "OPENS_AT", "CLOSES_AT", "IS_OPEN_24H"),
}
CONCEPTS = {
    "44054006": "Type 2 diabetes mellitus",
    "46635009": "Type 1 diabetes mellitus",
    "73211009": "Diabetes mellitus",
    "315051004": "Diabetes resolved",
    "38341003": "Hypertensive disorder",
}


def write_demo(landing: Path) -> None:
    write_feeds(landing)


def write_feeds(landing: Path, people: int = 600, weeks: int = 7, providers: int = 2, seed: int = 0) -> None:
    codes = ["RAS", "RYJ", *(f"Z{number:02}" for number in range(providers - 2))]
    write_waiting_lists(landing, Random(f"{seed} lists"), codes, people, weeks)
    write_contracts(landing, Random(f"{seed} contracts"), codes)
    write_gp_record(landing, Random(f"{seed} records"), people)
    write_providers(landing, codes)


def write_waiting_lists(landing: Path, chance: Random, providers: Sequence[str], people: int, weeks: int) -> None:
    """About one row for every two people each week. RYJ has yet to send the last week."""
    submissions, pathways = count(1), count(1)

    def referred(provider: str, week: date, longest: int) -> Row:
        person = chance.choices((FIRST_PERSON + chance.randrange(people), 1, ""), (96, 3, 1))[0]
        start = week - timedelta(int(chance.expovariate(1 / longest))) if chance.random() > 0.02 else None
        id = f"{provider}{next(pathways):09}" if chance.random() > 0.02 else ""
        return person, id, chance.choice(("100", "110", "130", "320")), start, chance.choice("123")

    for provider in providers:
        waiting = [referred(provider, FIRST_WEEK, 180) for _ in range(people // 2 // len(providers))]
        for number in range(weeks - (provider == "RYJ")):
            week = FIRST_WEEK + timedelta(weeks=number)
            waiting = [each if chance.random() > 0.06 else referred(provider, week, 3) for each in waiting]
            first, second = next(submissions), next(submissions)
            # A first try that is cut short can even arrive after its correction.
            tries = {second: waiting} | ({first: waiting[::2]} if chance.random() < 0.2 else {})
            for submission, sent in tries.items():
                path = landing / f"wl/{week + timedelta(chance.choice((2, 2, 3, 9)))}/{provider}_{submission}.csv"
                write_csv(path, HEADERS["wl"], _submitted(chance, provider, week, submission, sent))


def _submitted(chance: Random, provider: str, week: date, submission: int, waiting: Sequence[Row]) -> Iterator[Row]:
    code, open_end = (
        chance.choice((provider, f"{provider}00", f" {provider.lower()}")),
        chance.choice(("", "9999-12-31")),
    )
    stated, ids = week + timedelta(chance.choice((0, 0, 2))), count(1)
    for person, pathway, specialty, start, priority in waiting:
        fault = chance.random()
        end, sender = week if fault < 0.004 else open_end, "" if fault > 0.998 else code
        for _ in range(1 + (0.1 < fault < 0.11)):
            site = f"{provider}01"
            yield (
                person,
                pathway,
                stated,
                "ORTT",
                sender,
                site,
                specialty,
                start,
                start,
                end,
                priority,
                submission,
                next(ids),
            )


def write_contracts(landing: Path, chance: Random, providers: Sequence[str]) -> None:
    ids = iter(chance.sample(range(1, 10_000), 3 * len(providers)))
    for provider, last in ((provider, last) for provider in providers for last in (1, 2, 3)):
        sent = date(2026, 4 + last, 20)
        year = chance.choice(("202627", "2026/27", "2026-27", "2026 27", "2026-2027", "2026"))
        serial = (sent - date(1899, 12, 30)).days
        created = chance.choice((sent, f"{sent:%d/%m/%Y}", f"{sent:%d-%b-%y}", serial, f"{sent:%m/%d/%Y} 09:00:00 AM"))
        spell = chance.choice(("{:.2f}", "{:,.2f}", "£{:,.2f}", "Â£{:,.2f}")).format
        rows: list[Row] = []
        for month, tariff in ((month, f"T{tariff}") for month in range(1, last + 1) for tariff in range(8)):
            done = chance.randint(80, 120)
            price = chance.choices((spell(done * 152.5), "(50.00)", "TBC"), (94, 3, 3))[0]
            rows.append(
                (
                    year if chance.random() > 0.02 else "215551",
                    month,
                    created,
                    provider,
                    "93C",
                    tariff,
                    100,
                    done,
                    spell(15_250),
                    price,
                )
            )
        header = list(HEADERS["lsacm"])
        if chance.random() < 0.5:
            header = ["dlp_FinancialYear", *(name.replace("_", " ").title() for name in header[1:])]
        kept = [index for index in range(len(header)) if index != 6 or last != 2]
        path = landing / f"sdl/{sent}/lsacm_{next(ids)}.csv"
        write_csv(path, [header[index] for index in kept], ([row[index] for index in kept] for row in rows))


def write_gp_record(landing: Path, chance: Random, people: int) -> None:
    days = [datetime.combine(date(2026, 6, day), time(2), UTC) for day in (1, 2)]
    patients: list[list[Row]] = [[], []]
    observations: list[list[Row]] = [[], []]
    opted_out: list[Row] = []
    for person in range(FIRST_PERSON, FIRST_PERSON + people):
        record, died = f"p{chance.getrandbits(64):016x}", 2025 if chance.random() < 0.02 else None
        facts = (person, chance.choice("FM"), chance.randint(1935, 2020), chance.randint(1, 12), died)
        practice, change = chance.choices(PRACTICES, (12, 9, 6, 1))[0], chance.random()
        patients[0].append((record, *facts, practice, change < 0.01, False, days[0]))
        if change > 0.97:
            patients[1].append((f"{record}b", *facts, chance.choice(PRACTICES), False, False, days[1]))
        elif change > 0.96:
            patients[1].append((record, *facts, practice, False, True, days[1]))
        for code in chance.choices(list(CONCEPTS), (8, 1, 1, 2, 20), k=chance.choice((0, 0, 1, 2))):
            seen = date(2026, 8, 1) - timedelta(chance.randrange(4000)) if chance.random() > 0.03 else None
            observed = (f"o{chance.getrandbits(64):016x}", record, seen, days[0], code, CONCEPTS[code])
            observations[0].append((*observed, False, days[0]))
            if chance.random() < 0.04:
                observations[1].append((*observed, True, days[1]))
        if chance.random() < 0.06:
            opted_out.append((person, date(2021, 6, 1), date(2024, 1, 1) if chance.random() < 0.2 else None))
    for table, changes in (("patient", patients), ("observation", observations)):
        for day, rows in zip(days, changes, strict=True):
            write_parquet(landing / f"olids/{day:%Y-%m-%d}/{table}.parquet", HEADERS[table], rows)
    write_csv(landing / "ndoo/opt_out_2026-06-01.csv", HEADERS["opt_out"], opted_out[:-1])
    write_csv(landing / "ndoo/opt_out_2026-06-08.csv", HEADERS["opt_out"], opted_out)


def write_providers(landing: Path, providers: Sequence[str]) -> None:
    links = [("ZA1", "ZB1", 2014), ("ZB1", "RYJ", 2025), ("ZD1", "ZB1", 2013), ("ZD1", "RAS", 2013)]
    write_ods(
        landing / "ods/2026-06", [*providers, "ZA1", "ZB1", "ZD1"], [(a, b, f"{year}0401") for a, b, year in links]
    )
    hours = [("RAS", " ras01 ", day, "8:00", "18:30", "false") for day in range(7)]
    hours += [("RYJ00", "RYJ01", day, "00:00", "", "true") for day in range(7)]
    write_csv(landing / "reference/opening_hours_2026-06-01.csv", HEADERS["opening_hours"], hours)


def write_ods(folder: Path, trusts: Iterable[str], links: Iterable[tuple[str, str, str]]) -> None:
    listed = (
        (code, f"EXAMPLE TRUST {code}", "Y56", "QMJ", *[""] * 5, "ZZ99 9ZZ", "19930401", *[""] * 16) for code in trusts
    )
    write_csv(folder / "etr.csv", (), listed, quotes_all=True)
    write_csv(folder / "succ.csv", (), ((old, new, "", day, "0") for old, new, day in links), quotes_all=True)


def write_csv(path: Path, header: Row, rows: Iterable[Row], quotes_all: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL)
        writer.writerows([header] if header else [])
        writer.writerows(rows)


def write_parquet(path: Path, header: Sequence[str], rows: Sequence[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({name: [row[index] for row in rows] for index, name in enumerate(header)}), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landing", type=Path)
    for name, default in (("people", 600), ("weeks", 7), ("providers", 2), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    write_feeds(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
