"""Sets a delivery aside, or takes it back. Raw keeps its rows either way."""

from pathlib import Path

from terrace.errors import ProjectError, suggest
from terrace.plan.arrivals import loads_here
from terrace.plan.request import new_run_id
from terrace.project.graph import Project
from terrace.warehouse.audit import Audit
from terrace.warehouse.layout import audit_folder
from terrace.warehouse.ledger import Ledger
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.store import lake_store, load_ledger


def withdraw(project: Project, file: str, reason: str, who: str, load: int | None, undo: bool = False) -> list[str]:
    """Acts on the file's latest arrival that it can, or on the one from `load`."""
    if not reason.strip():
        raise ProjectError("the reason is blank.", "Say why: it goes on the record.")
    event, lines = "restored" if undo else "withdrawn", []
    with writer_lock(project):
        audit = Audit(audit_folder(project), new_run_id())
        ledgers = {source.name: load_ledger(project, source) for source in project.sources}
        path = _delivered_path(project, file, list(ledgers.values()))
        for source in project.sources:
            ledger = ledgers[source.name]
            arrivals = [
                d
                for d in ledger.deliveries
                if d.path == path and load in (None, d.load) and (d.withdrawn is not None) == undo
                if d.status not in ("misread", "expired")
            ]
            if not arrivals:
                continue
            if source.declared.is_in_place:
                raise ProjectError(f"{path} is read in place.", "Mend or RESTORE that table, and run again.")
            if not loads_here(project, source):
                cause = f"{path} is in production's lake, which {project.environment} only reads."
                raise ProjectError(cause, "Use --env prod.")
            delivery = arrivals[-1].model_copy(update={"withdrawn": None if undo else reason})
            audit.record("deliveries", source.name, [delivery.event(event, reason, who)])
            lake_store(project, source).save(ledger.with_deliveries([delivery]))
            lines.append(f"{source.name}: {path} (load {delivery.load}, {delivery.rows:,} rows) is {event}.")
        audit.flush()
    if not lines:
        cause = f"{path} has no arrival{f' in load {load}' if load else ''} that can be {event}."
        raise ProjectError(cause, f"{project.database('audit')}.deliveries lists its arrivals.")
    return lines


def _delivered_path(project: Project, file: str, ledgers: list[Ledger]) -> str:
    paths = {delivery.path for ledger in ledgers for delivery in ledger.deliveries}
    landing, given = project.landing_path.resolve(), Path(file).parent.resolve() / Path(file).name
    if given.is_relative_to(landing) and (inside := given.relative_to(landing).as_posix()) in paths:
        return inside
    matches = [file] if file in paths else sorted(path for path in paths if path.endswith(f"/{file}"))
    if len(matches) > 1:
        raise ProjectError(f"{len(matches):,} deliveries are named {file}.", f"Give its path, such as {matches[-1]}.")
    if not matches:
        remedy = suggest(file, paths, "A file that was never loaded can simply be moved out of the landing folder.")
        raise ProjectError(f"no delivery is named {file}.", remedy)
    return matches[0]
