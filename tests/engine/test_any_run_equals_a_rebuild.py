import json
import re
from collections import Counter
from dataclasses import replace
from datetime import date
from itertools import accumulate
from uuid import uuid4

import pyarrow.parquet as pq
import pytest

from terrace.build.context import Context
from terrace.dates import Dates
from terrace.project.jobs import Job
from terrace.run.runner import run
from terrace.run.steps import run_source
from terrace.warehouse.commits import table_commit
from terrace.warehouse.delta_log import column_field
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.state import DataFile, Staged, Step
from terrace.warehouse.store import lake_store, table_store
from tests.engine.history import PROJECT, play
from tests.sandbox import Sandbox
from tests.shop import totals

LINKS = {
    "fct_daily": {"stg_shop_sales": ((),)},
    "fct_monthly": {"fct_daily": ((Step(unit="month"),),)},
    "fct_running": {},
}


@pytest.mark.parametrize("seed", range(2))
def test_on_real_spark_and_delta(sandbox, small_files, seed):
    box = sandbox(PROJECT)

    def run_for_real(*selectors, **options):
        return run(box.project, box.request(box.project, selectors, **options)).exit_code == 0

    play(box, seed, 10, run_for_real, lambda table: totals(box, table))


@pytest.mark.parametrize("seed", range(60))
def test_on_the_planner(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("os.fsync", lambda _: None)
    box = Sandbox(tmp_path, PROJECT)
    builder = ObedientBuilder(box)
    play(box, seed, 16, builder.run, builder.totals)


class ObedientBuilder:
    """Does just what the planner says, in plain Python. The lake, the log and the stored state are the real ones."""

    def __init__(self, box):
        self.box = box

    def run(self, *selectors, **options):
        project = self.box.project
        request = self.box.request(project, selectors, **options)
        with writer_lock(project), Context(project, replace(request, tables=())) as context:
            for node in map(project.nodes.get, request.tables):
                if not isinstance(node, Job):
                    run_source(context, node, lambda: None)
                elif not context.planner.missing_inputs(node) and context.planner.plan(node).is_due:
                    self._build(context, node)
        return True

    def totals(self, table):
        return {f"{date.fromordinal(day):%m-%d}": total for day, total, *_ in self._rows(self.box.project, table)}

    def _rows(self, project, table):
        store = table_store(project, project.nodes[table])
        return [row for path in store.log.live_files() for row in json.loads((store.folder / path).read_text())]

    def _build(self, context, job):
        project, work = context.project, context.planner.plan(job, LINKS.get(job.name))
        factor = int((re.findall(r"\) \* (\d)", (project.root / job.file).read_text()) or [1])[0])
        if work.intake:
            rows, facts = self._stage(context, job, work, factor)
        else:
            computed = Counter()
            for day, amount, *_ in sorted(self._rows(project, job.inputs[0])):
                month = date.fromordinal(day).replace(day=1).toordinal()
                computed[month if job.name == "fct_monthly" else day] += amount * factor
            if job.name == "fct_running":
                computed = dict(zip(computed, accumulate(computed.values()), strict=True))
            rows = [row for row in self._rows(project, job.name) if row[0] not in work.dates]
            rows += [row for row in computed.items() if row[0] in work.dates]
            facts = {"seen": work.seen, "stale": work.left, "links": LINKS[job.name]}
        days = {day: (1, sum(hash(tuple(r)) for r in rows if r[0] == day), 0) for day, *_ in rows}
        file, store = DataFile(path=uuid4().hex, rows=len(rows), days=days), table_store(project, job)
        facts |= {
            "files": (file,),
            "logic": work.logic,
            "suite": work.suite,
            "labels": work.labels,
            "date_column": "day",
        }
        state = work.state.model_copy(update=facts | {"fields": (column_field("day", "date"),)})
        with store.drafts() as folder:
            folder.mkdir(parents=True)
            (folder / file.path).write_text(json.dumps(rows))
            commit = table_commit(work.state, state, store.log.live_files(), "")
            store.commit(state, commit, {file.path: folder / file.path})
        context.known.forget(job.name)

    def _stage(self, context, job, work, factor):
        source, intake = context.known.source_of(job), work.intake
        ledger, folder = context.known.ledger(source), lake_store(context.project, source).folder
        applied = intake.staying | intake.new | intake.uncertain
        sales, touched = {}, dict(work.state.staged.touched)
        for delivery in sorted((d for d in ledger.deliveries if d.id in applied), key=lambda d: d.order):
            for row in pq.read_table(folder / ledger.files_of({delivery.id})[0].path).to_pylist():
                key, sold, amount = list(row.values())[:3]
                days = [date.fromisoformat(sold).toordinal(), *sales.get(key, ())[:1]]
                sales[key] = (days[0], int(amount) * factor, ord(key))
                delivered = delivery.date.toordinal()
                touched[delivered] = touched.get(delivered, Dates()) | Dates.of_days(days)
        return list(sales.values()), {"staged": Staged(applied=applied, touched=touched)}
