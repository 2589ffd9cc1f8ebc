"""Each DAG's schedule, retries, timeout and pool."""

from terrace.orchestration.stages import domains
from terrace.project.graph import Project
from terrace.project.schedule import Schedule

MAINTAIN = "terrace_maintain"


def schedules(project: Project) -> dict[str, Schedule]:
    config = project.config
    found = {name: config.schedule_of(name) for name in (*domains(project), MAINTAIN)}
    if "schedule" not in config.schedules.get(MAINTAIN, Schedule()).model_fields_set:
        found[MAINTAIN] = found[MAINTAIN].model_copy(update={"schedule": "@weekly"})
    return found
