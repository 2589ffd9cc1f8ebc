"""Made-up deaths, hospital stays and populations of a few cities, in each origin's own layout.

Codes lose their leading zeros, ages and dates are unknown, deaths are registered a year late or lie outside any
study city, and one state leaves out a column.
"""

import argparse
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

type Row = Sequence[object]

AREAS = (
    ("BR", "3550308", "São Paulo", "BR-SP", "São Paulo"),
    ("BR", "3518800", "Guarulhos", "BR-SP", "São Paulo"),
    ("BR", "1400100", "Boa Vista", "BR-BV", "Boa Vista"),
    ("MX", "01001", "Aguascalientes", "MX-AG", "Aguascalientes"),
    ("US", "06037", "Los Angeles County", "US-LA", "Los Angeles"),
    ("US", "36061", "New York County", "US-NY", "New York"),
)
HEADERS = {
    "sim": ("CONTADOR", "TIPOBITO", "DTOBITO", "IDADE", "SEXO", "CODMUNRES", "CODMUNOCOR", "CAUSABAS"),
    "inegi": (
        "ENT_RESID",
        "MUN_RESID",
        "SEXO",
        "EDAD",
        "DIA_OCURR",
        "MES_OCURR",
        "ANIO_OCUR",
        "ANIO_REGIS",
        "CAUSA_DEF",
    ),
    "boundaries": ("ISO2", "NATIONAL_CODE", "AREA_NAME", "CITY_ID", "CITY_NAME", "WKT"),
    "population": ("ISO2", "NATIONAL_CODE", "YEAR", "POP_0_14", "POP_15_39", "POP_40_64", "POP_65_PLUS"),
}
STAY_LAYOUTS = {
    "CA": "{key:>15}{age:>3}{female:>2}{year:4}{month:>2}{days:>5}{died:>2}{diagnosis:<7}{county:>5}CA",
    "NY": "{age:>3}{died:>2}{female:>2}NY{diagnosis:<7}{key:>15}{days:>5}{county:>5}{year:4}",
}
CAUSES = ("I219", "C349", "J189", "e11.9", "X959")


def write_demo(landing: Path) -> None:
    write_feeds(landing)


def write_feeds(landing: Path, records: int = 300, first_year: int = 2021, years: int = 2, seed: int = 0) -> None:
    """`records` is the size of each feed in each year."""
    chance, folder, span = Random(seed), landing / "urban", range(first_year, first_year + years)
    square = "POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0))"
    write_csv(folder / "uhc/boundaries.csv", "boundaries", ((*area, square) for area in AREAS))
    for country in ("BR", "MX", "US"):
        rows = [
            (country, code.lstrip("0"), year, *(records * chance.randint(size, 2 * size) for size in (12, 25, 18, 6)))
            for iso2, code, *_ in AREAS
            for year in span
            if iso2 == country
        ]
        write_csv(folder / f"uhc/population_{country}.csv", "population", rows)
    for year in span:
        write_csv(folder / f"sim/DO{year}.csv", "sim", (_in_brazil(chance, year, n + 1) for n in range(records)))
        write_csv(folder / f"inegi/defunciones_{year}.csv", "inegi", (_in_mexico(chance, year) for _ in range(records)))
        for state, county in (("CA", 6037), ("NY", 36061)):
            write_stays(folder, state, year, (_stay(chance, key + 1, county) for key in range(records // 2)))


def _age(chance: Random) -> int:
    return int(chance.triangular(1, 106, 80))


def _in_brazil(chance: Random, year: int, number: int) -> Row:
    home = chance.choices(("355030", "351880", "140010", "350000"), (70, 24, 2, 4))[0]
    age = chance.choices((400 + _age(chance), "305", "011", "999", ""), (93, 3, 2, 1, 1))[0]
    day = f"{chance.randint(1, 28)}{chance.randint(1, 12):02}{year}"
    return (
        number,
        1 if chance.random() < 0.03 else 2,
        day,
        age,
        chance.choice("11220"),
        home,
        "355030",
        chance.choice(CAUSES),
    )


def _in_mexico(chance: Random, year: int) -> Row:
    home = chance.choices((("1", "1"), ("01", "001"), ("99", "999")), (60, 36, 4))[0]
    age = chance.choices((4000 + _age(chance), 2010, 4998), (95, 3, 2))[0]
    died = chance.choices((year, year - 1, 9999), (95, 4, 1))[0]
    month = chance.randint(1, 12) if chance.random() > 0.01 else 99
    return *home, chance.choice("11229"), age, chance.randint(1, 28), month, died, year, chance.choice(CAUSES)


def _stay(chance: Random, key: int, county: int) -> dict[str, object]:
    def or_missing(value: int, code: int) -> int:
        return value if chance.random() > 0.03 else code

    return {
        "key": key,
        "age": or_missing(_age(chance), -99),
        "female": or_missing(chance.randint(0, 1), -6),
        "month": or_missing(chance.randint(1, 12), -9),
        "days": or_missing(int(chance.expovariate(0.25)), -8888),
        "died": or_missing(int(chance.random() < 0.02), -9),
        "diagnosis": chance.choice(CAUSES),
        "county": or_missing(county, -9999),
    }


def write_stays(folder: Path, state: str, year: int, stays: Iterable[dict[str, object]]) -> None:
    (folder / "hcup").mkdir(parents=True, exist_ok=True)
    lines = (f"{STAY_LAYOUTS[state].format(year=year, **stay)}\n" for stay in stays)
    (folder / f"hcup/{state}_SID_{year}_CORE.asc").write_text("".join(lines), encoding="ascii")


def write_csv(path: Path, feed: str, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    delimiter, encoding = (";", "latin-1") if feed == "sim" else (",", "utf-8")
    with path.open("w", newline="", encoding=encoding) as stream:
        csv.writer(stream, delimiter=delimiter).writerows([HEADERS[feed], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("landing", type=Path)
    for name, default in (("records", 300), ("first-year", 2021), ("years", 2), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    write_feeds(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
