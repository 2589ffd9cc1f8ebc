"""NHS England's referral-to-treatment extracts into bronze, against Spark's CSV reader."""

import tempfile
from pathlib import Path
from zipfile import ZipFile

from benchmarks.contenders.script_project import script
from benchmarks.contenders.terrace_project import project_files, terrace
from benchmarks.files import emptied, write_files
from benchmarks.measure import measure
from benchmarks.outputs import digest
from benchmarks.results import Results
from benchmarks.works.request import Request

CASE = "RTT extracts"


def measure_rtt(request: Request, results: Results) -> None:
    archives = sorted(request.rtt.glob("*.zip"))
    if not archives:
        if "rtt" not in results.measured.series.get(CASE, {}):
            results.skip(CASE, "rtt", "terrace", "set BENCH_RTT to a folder of zipped monthly full extracts.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        landing, root = Path(scratch, "landing"), Path(scratch, "project")
        # Spark cannot read a zip, so both get the CSV files.
        for path in archives:
            with ZipFile(path) as archive:
                archive.extractall(landing, [name for name in archive.namelist() if name.endswith(".csv")])
        source = {"jobs/bronze/raw/nhs.yml": "tables: {rtt: {files: '*.csv'}}"}
        table = root / "warehouse" / "data_lake" / "nhs_rtt"
        for name in [name for name in ("terrace", "script") if name in request.contenders] * request.runs:
            write_files(emptied(root), project_files(landing) | source)
            with results.attempt(CASE, "rtt", name):
                is_own = name == "terrace"
                run = measure(terrace(root, "run") if is_own else script(root, "load_csv.py", str(landing), str(table)))
                results.compare(" ".join(path.stem for path in archives), name, {"rtt": digest(table)})
                results.record(CASE, "rtt", name, run)
