"""A preview of one job's rows, against `dbt show`."""

from benchmarks.contenders.dbt_project import Dbt
from benchmarks.contenders.terrace_project import Terrace, terrace
from benchmarks.measure import measure
from benchmarks.works.scenario import Scenario


def measure_show(scenario: Scenario, runs: int) -> None:
    """dbt's session method has no warm mode, so terrace is timed both ways."""
    table, results = scenario.dataset.pipeline.ruled[0], scenario.results
    for contender in scenario.contenders * runs:
        if isinstance(contender, Terrace | Dbt):
            name = "terrace-cold" if isinstance(contender, Terrace) else contender.name
            with results.attempt(scenario.case, "show", name):
                results.record(scenario.case, "show", name, measure(contender.show(table, scenario.today)))
    for contender in (each for each in scenario.contenders if isinstance(each, Terrace)):
        with results.attempt(scenario.case, "show", contender.name):
            try:
                measure(terrace(contender.root, "up", "--no-airflow"), leaves_servers=True)
                measure(command := contender.show(table, scenario.today))
                for _ in range(runs):
                    results.record(scenario.case, "show", contender.name, measure(command))
            finally:
                measure(terrace(contender.root, "down"))
