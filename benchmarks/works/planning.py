"""Loading and planning a large project, with no cache, against `dbt parse`."""

import random
import sys
from pathlib import Path

import yaml

from benchmarks.contenders.dbt_project import PROJECT_FILES, ref
from benchmarks.contenders.environments import program
from benchmarks.contenders.terrace_project import DAG_FILE, project_files, sql_job, terrace
from benchmarks.files import CACHE, HERE, emptied, write_files
from benchmarks.measure import Command, measure
from benchmarks.results import Results
from benchmarks.works.request import Request

SOURCES, MODELS, MODEL_LEVELS, DOMAINS = 100, 1300, 18, 10
CASE = f"{2 * SOURCES + MODELS:,} tables, {SOURCES + 2 * MODELS:,} edges, {MODEL_LEVELS + 2} deep"
_STAGING = "select id, cast(day as date) as day, cast(amount as int) as amount from {}"
_JOIN = "select a.id, a.day, a.amount + b.amount as amount from {} as a join {} as b on a.id = b.id"


def measure_planning(request: Request, results: Results) -> None:
    root = CACHE / "work"
    for name in [name for name in ("terrace", "dbt") if name in request.contenders] * request.runs:
        with results.attempt(CASE, "plan", name):
            if name == "dbt":
                write_files(emptied(root), _dbt_files())
                results.record(CASE, "plan", name, measure(Command([program("dbt"), "parse"], root)))
                continue
            write_files(emptied(root), _terrace_files(root / "landing"))
            results.record(CASE, "plan", name, measure(terrace(root, "run", "--dry-run")))
            arguments: list[str | Path] = [
                sys.executable,
                HERE / "scripts" / "parse_dags.py",
                root / DAG_FILE,
            ]
            parse = Command(arguments, root, {"AIRFLOW_HOME": str(root / "airflow")})
            run = measure(parse)
            run.seconds = round(float(parse.log.read_text().split()[-1]), 3)
            results.record(CASE, "dag-parse", name, run)


def _graph() -> dict[str, tuple[str, list[str]]]:
    """Each table's query and inputs. A model reads one table of the level above, and any earlier one."""
    chance = random.Random(0)
    graph = {f"stg_s{n}_rows": (_STAGING, [f"raw_s{n}_rows"]) for n in range(SOURCES)}
    above = list(graph)
    for level in range(MODEL_LEVELS):
        earlier, names = list(graph), [f"int_m{n}" for n in range(level, MODELS, MODEL_LEVELS)]
        for name in names:
            parent = chance.choice(above)
            graph[name] = (
                _JOIN,
                [parent, next(each for each in chance.sample(earlier, 2) if each != parent)],
            )
        above = names
    return graph


def _terrace_files(landing: Path) -> dict[str, str]:
    files = project_files(landing)
    for n in range(SOURCES):
        files[f"jobs/bronze/raw/s{n}.yml"] = f"tables: {{rows: {{files: 's{n}/{{date}}.csv'}}}}"
        files[f"landing/s{n}/2026-03-01.csv"] = "id,day,amount\n1,2026-03-01,1\n"
    for number, (name, (sql, inputs)) in enumerate(_graph().items()):
        layer = "staging" if name.startswith("stg_") else "modelling"
        job = sql_job(sql.format(*inputs), grain=["id"], date="day")
        files[f"jobs/silver/{layer}/d{number % DOMAINS}/{name}.sql"] = job
    return files


def _dbt_files() -> dict[str, str]:
    """The models have no tests, not even for their grain, which favours dbt."""
    sources = [{"name": "raw", "tables": [{"name": f"raw_s{n}_rows"} for n in range(SOURCES)]}]
    files = PROJECT_FILES | {"models/sources.yml": yaml.safe_dump({"sources": sources})}
    for number, (name, (sql, inputs)) in enumerate(_graph().items()):
        refs = [f"{{{{ source('raw', '{each}') }}}}" if each.startswith("raw_") else ref(each) for each in inputs]
        files[f"models/d{number % DOMAINS}/{name}.sql"] = sql.format(*refs)
    return files
