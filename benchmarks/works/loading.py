"""How loading into bronze grows with the size and the number of files."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.contenders.terrace_project import project_files, terrace
from benchmarks.files import CACHE, emptied, write_files
from benchmarks.measure import measure
from benchmarks.outputs import count_rows
from benchmarks.results import Results
from benchmarks.works.request import Request

CASE = "bronze"
COLUMNS = 12
FILES_AND_ROWS = ((1, 1_000_000), (1, 10_000_000), (2_000, 100))
_BATCH_ROWS = 1_000_000


def measure_loading(request: Request, results: Results) -> None:
    for files, rows in FILES_AND_ROWS:
        landing, root = emptied(CACHE / "loading" / "landing"), CACHE / "loading" / "project"
        for number in range(files):
            _write_csv(landing / f"{number}.csv", rows, seed=number)
        work = f"load {files:,} x {rows:,} rows ({sum(f.stat().st_size for f in landing.iterdir()) >> 20:,} MB)"
        source = {"jobs/bronze/raw/feed.yml": "tables: {rows: {files: '*.csv'}}"}
        for _ in range(request.runs):
            write_files(emptied(root), project_files(landing) | source)
            run = measure(terrace(root, "run"))
            if (found := count_rows(root / "warehouse" / "data_lake" / "feed_rows")) != files * rows:
                sys.exit(f"the lake has {found:,} rows, but {files * rows:,} arrived.")
            results.record(CASE, work, "terrace", run)
    emptied(CACHE / "loading")


def _write_csv(path: Path, rows: int, seed: int) -> None:
    chance, names = np.random.default_rng(seed), [f"column_{index}" for index in range(COLUMNS)]
    with pyarrow.csv.CSVWriter(path, pa.schema(dict.fromkeys(names, pa.int64()))) as writer:
        for _ in range(0, rows, _BATCH_ROWS):
            writer.write(pa.table(list(chance.integers(0, 10**6, (COLUMNS, min(rows, _BATCH_ROWS)))), names))
