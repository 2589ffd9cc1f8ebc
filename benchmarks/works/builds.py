"""The works on a pipeline. A full build leaves the warehouses that the rest of its round uses."""

from benchmarks.contenders.contender import Contender
from benchmarks.contenders.dbt_project import Dbt, DbtMicrobatch
from benchmarks.contenders.script_project import CheckedScript, Script
from benchmarks.contenders.sqlmesh_project import SqlMesh
from benchmarks.contenders.terrace_project import Terrace
from benchmarks.deliveries import HISTORY_DAYS, Dataset
from benchmarks.measure import measure
from benchmarks.outputs import digest
from benchmarks.results import Results
from benchmarks.works.airflow import measure_airflow
from benchmarks.works.request import Request
from benchmarks.works.scenario import Scenario
from benchmarks.works.show import measure_show

CONTENDERS: tuple[type[Contender], ...] = (Terrace, Dbt, SqlMesh, Script, CheckedScript)
SMALL_ROWS = 10_000
_IN_ROUNDS = {"full", "unchanged", "new-day", "rule-change"}


def measure_small(request: Request, results: Results) -> None:
    is_measured = "small" in request.works
    for _ in range(request.runs if is_measured else 1):
        scenario = _built(request, results, SMALL_ROWS, is_measured)
    if "show" in request.works:
        measure_show(scenario, request.runs)


def measure_large(request: Request, results: Results) -> None:
    works, scenario = set(request.works), None
    for _ in range(request.runs if works & _IN_ROUNDS else 0):
        if scenario is None or "full" in works:
            scenario = _built(request, results, request.rows, is_measured="full" in works)
        _follow_up(scenario, works)
    if works & {"airflow", "microbatch"}:
        scenario = scenario or _built(request, results, request.rows, is_measured=False, is_alone=True)
        terrace = next((each for each in scenario.contenders if isinstance(each, Terrace)), None)
        if terrace and "airflow" in works:
            measure_airflow(scenario, terrace, request.runs)
        if "microbatch" in works:
            _microbatch(scenario, terrace, request)


def measure_tenfold(request: Request, results: Results) -> None:
    """Ten times the days at the same rows a day. Its baseline is taken just before it, as a machine's speed drifts."""
    for name, times in (("onefold", 1), ("tenfold", 10)):
        dataset = Dataset(request.pipeline, times * request.rows, times * HISTORY_DAYS)
        _alone(Scenario(dataset, [Terrace], results, _case(request, request.rows)), name, request.runs)


def _alone(scenario: Scenario, name: str, new_days: int) -> None:
    scenario.take_turns(f"{name}-full", lambda each: each.full_build(scenario.today), is_compared=False)
    for _ in range(new_days):
        scenario.deliver()
        scenario.take_turns(f"{name}-new-day", lambda each: each.daily_run(scenario.today), is_compared=False)


def _case(request: Request, rows: int) -> str:
    return f"{request.pipeline.name}, {rows:,} rows"


def _built(request: Request, results: Results, rows: int, is_measured: bool, is_alone: bool = False) -> Scenario:
    kinds = [kind for kind in CONTENDERS if kind.name in request.contenders and (kind is Terrace or not is_alone)]
    scenario = Scenario(Dataset(request.pipeline, rows), kinds, results, _case(request, rows))
    scenario.take_turns("full", lambda each: each.full_build(scenario.today), is_measured=is_measured)
    return scenario


def _follow_up(scenario: Scenario, works: set[str]) -> None:
    if "unchanged" in works:
        # A script keeps no record of what it has loaded, so it would load the day twice.
        scenario.take_turns(
            "unchanged",
            lambda each: each.daily_run(scenario.today),
            lambda each: not isinstance(each, Script),
        )
    if "new-day" in works:
        scenario.deliver()
        scenario.take_turns("new-day", lambda each: each.daily_run(scenario.today))
    if "rule-change" in works:
        scenario.rule += 1
        scenario.take_turns("rule-change", lambda each: each.rule_change(scenario.today))


def _microbatch(scenario: Scenario, terrace: Terrace | None, request: Request) -> None:
    """One run each, over the same latest dates."""
    pipeline, results = request.pipeline, scenario.results
    first, last = scenario.dataset.date_of(scenario.days - request.dates), scenario.today
    work = f"microbatch, {request.dates} of {HISTORY_DAYS} dates"
    dated = [pipeline.tables[name] for name in pipeline.ruled if pipeline.is_incremental(pipeline.tables[name])]
    scenario.rule += 1
    for contender in (terrace, scenario.enter(DbtMicrobatch) if Dbt.name in request.contenders else None):
        if contender is None:
            continue
        with results.attempt(scenario.case, work, contender.name):
            contender.write_project(scenario.rule)
            if isinstance(contender, DbtMicrobatch):
                measure(contender.build_inputs(last))
            run = measure(contender.rerun(first, last))
            tables = {t.name: digest(contender.folder_of(t.name), f"{t.date} >= '{first}'") for t in dated}
            results.compare(f"{scenario.state}, from {first}", contender.name, tables)
            results.record(scenario.case, work, contender.name, run)
