"""Measures terrace against its peers, merges the runs into the results, and prints the ratios."""

import argparse
import os
import sys
from pathlib import Path

from filelock import FileLock

from benchmarks.chart import chart
from benchmarks.deliveries import HISTORY_DAYS
from benchmarks.files import CACHE, HERE, ROOT
from benchmarks.pipelines.shop import SHOP
from benchmarks.pipelines.transit import TRANSIT
from benchmarks.report import markdown
from benchmarks.results import Results
from benchmarks.works.builds import CONTENDERS, SMALL_ROWS, measure_large, measure_small, measure_tenfold
from benchmarks.works.loading import measure_loading
from benchmarks.works.planning import measure_planning
from benchmarks.works.request import Request
from benchmarks.works.rtt import measure_rtt
from benchmarks.works.waiting_list import measure_waiting_list

PIPELINES = {pipeline.name: pipeline for pipeline in (SHOP, TRANSIT)}
WORKS = {
    "plan": "load and plan a large project, and parse its DAGs",
    "rtt": "real extracts into bronze; BENCH_RTT names their folder",
    "loading": "terrace alone: a file, one ten times its size, and many small files into bronze",
    "waiting-list": "terrace alone: build the weekly waiting list from --rows, and ask who is waiting",
    "small": f"a full build of {SMALL_ROWS:,} rows",
    "show": "a preview of one job on the small build",
    "full": "a full build of --rows",
    "unchanged": "a run with nothing to do",
    "new-day": "one new day, with corrections to old days",
    "rule-change": "a changed rule, over all history",
    "airflow": "a new day through a warm Airflow",
    "microbatch": "a changed rule over --dates, against dbt's microbatch; one run",
    "tenfold": "terrace alone on ten times the history: one full build, then new days",
    "report": "measure nothing",
}


def parse_arguments() -> argparse.Namespace:
    names = [kind.name for kind in CONTENDERS]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="works:\n" + "\n".join(f"  {name:<13}{meaning}" for name, meaning in WORKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("works", nargs="*", choices=WORKS, metavar="WORK", help="default: all")
    add("--runs", type=int, default=3, help="default: %(default)s")
    add(
        "--contenders",
        type=lambda text: text.split(","),
        default=",".join(names),
        help="default: %(default)s",
    )
    add("--rows", type=int, default=5_000_000, help="default: %(default)s")
    add("--pipeline", choices=PIPELINES, default=SHOP.name, help="default: %(default)s")
    add("--dates", type=int, default=HISTORY_DAYS, help="how many dates microbatch reruns; default: all")
    add("--append", action="store_true", help="add to a contender's earlier runs instead of replacing them")
    add("--out", type=Path, help="another results file; its chart is drawn beside it")
    arguments = parser.parse_args()
    if not set(arguments.contenders) <= set(names):
        parser.error(f"the contenders are {', '.join(names)}")
    if arguments.runs < 1 or arguments.rows < SMALL_ROWS or not 1 <= arguments.dates <= HISTORY_DAYS:
        parser.error(f"give at least 1 run, at least {SMALL_ROWS} rows, and 1 to {HISTORY_DAYS} dates")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    request = Request(
        works=tuple(arguments.works or WORKS),
        contenders=tuple(arguments.contenders),
        runs=arguments.runs,
        pipeline=PIPELINES[arguments.pipeline],
        rows=arguments.rows,
        dates=arguments.dates,
        rtt=Path(os.environ.get("BENCH_RTT", ROOT.parent / "shared" / "data" / "nhs-rtt")),
    )
    CACHE.mkdir(parents=True, exist_ok=True)
    # Two benchmarks at once would share their folders and spoil each other's times.
    with FileLock(CACHE / "lock"):
        results = Results(arguments.out or HERE / "results.json", arguments.append)
        for work, measure in (
            ("plan", measure_planning),
            ("rtt", measure_rtt),
            ("loading", measure_loading),
            ("waiting-list", measure_waiting_list),
        ):
            if work in request.works:
                measure(request, results)
        if {"small", "show"} & set(request.works):
            measure_small(request, results)
        measure_large(request, results)
        if "tenfold" in request.works and "terrace" in request.contenders:
            measure_tenfold(request, results)
    print(markdown(results.measured))
    picture = arguments.out.with_suffix(".svg") if arguments.out else ROOT / "docs" / "performance.svg"
    picture.write_text(chart(results.measured))
    return int(results.failed)


if __name__ == "__main__":
    sys.exit(main())
