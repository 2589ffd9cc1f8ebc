"""After any run, no product holds a person who has opted out: it is rebuilt or, failing that, withdrawn."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from terrace.plan.extracts import has_outdated_extracts
from terrace.plan.known import Known
from terrace.plan.opt_outs import Product, has_lost_someone, is_behind, known_with_lists, screened_products
from terrace.plan.request import Request
from terrace.project.graph import Project
from terrace.run.outcomes import Outcome
from terrace.run.steps import doubts_about
from terrace.spark.catalog import unregister, write_scripts
from terrace.spark.failures import explained
from terrace.warehouse.audit import Audit
from terrace.warehouse.layout import audit_folder
from terrace.warehouse.lock import writer_lock
from terrace.warehouse.state import TableState
from terrace.warehouse.store import Store
from terrace.warehouse.withdrawal import remove_extracts, withdraw_table

type Outcomes = dict[str, Outcome]


def enforce(
    project: Project,
    request: Request,
    earlier: Mapping[str, Outcome],
    run: Callable[[Request], Outcomes],
    tell: Callable[[Outcome], None],
) -> Outcomes:
    products = list(screened_products(project))
    if not products:
        return {}
    known, outcomes = known_with_lists(project, request), dict(earlier)
    doubts = {each.allowed: doubts_about(known, each.allowed, earlier) for each in products}
    behind = [each for each in products if doubts[each.allowed] or is_behind(known, each)]
    untried = tuple(p.job.name for p in behind if p.job and p.job.name not in earlier and not doubts[p.allowed])
    if untried:
        outcomes |= run(replace(request, tables=untried, dates=None, force=False))
    for product in behind:
        state, allowed = product.store.load(), product.allowed
        if stuck := doubts[allowed]:
            reason = f"an opt-out may be stuck at {', '.join(stuck)}."
        elif not known.is_readable(allowed):
            reason = f"its allow-list {allowed} is missing."
        elif state and product.job and not product.job.allow_list and state.screen is None:
            continue
        elif state is None or has_lost_someone(known, state.screen, allowed):
            reason = f"it cannot be rebuilt without the people who have left {allowed}."
        else:
            _purge(project, product, state)
            continue
        name = product.job.name if product.job else f"{product.store.folder.parent.name}.{product.store.folder.name}"
        outcomes[name] = withdrawn(project, product.store, name, reason, request.run_id, outcomes.get(name))
        tell(outcomes[name])
    return outcomes


def enforce_elsewhere(production: Project, run_id: str) -> Iterator[Outcome]:
    """Another environment may never run again, so production withdraws its products for it."""
    known = Known(production)

    def holds_too_many(product: Product) -> bool:
        screen = state.screen if (state := product.store.recorded()) else None
        return known.is_readable(product.allowed) and has_lost_someone(known, screen, product.allowed)

    for project in production.environments[1:]:
        if not any(map(holds_too_many, screened_products(project))):
            continue
        with writer_lock(project):
            for product in list(filter(holds_too_many, screened_products(project))):
                name = f"{product.store.folder.parent.name}.{product.store.folder.name}"
                reason = f"someone has left production's {product.allowed}."
                yield withdrawn(project, product.store, name, reason, run_id, None)
            Audit(audit_folder(project), run_id).flush()
            write_scripts(project)


def withdrawn(
    project: Project, store: Store[TableState], name: str, reason: str, run_id: str, tried: Outcome | None
) -> Outcome:
    withdraw_table(store, project.extracts_path, reason, run_id)
    message = f"It has no rows and no extracts until a run can build it: {reason}"
    Audit(audit_folder(project), run_id).record(
        "runs", store.folder.name, [{"status": "withdrawn", "message": message}]
    )
    with explained(project.root):
        unregister(project, store.folder)
    outcome = tried or Outcome(table=name, status="withdrawn")
    return outcome.model_copy(update={"status": "withdrawn", "rows": 0, "messages": (*outcome.messages, message)})


def _purge(project: Project, product: Product, state: TableState) -> None:
    """Time travel would otherwise still show the person."""
    assert state.screen
    if product.job is None or has_outdated_extracts(project, product.job, state):
        remove_extracts(product.store, project.extracts_path)
    product.store.log.forget_history()
    product.store.save(state.model_copy(update={"screen": state.screen.model_copy(update={"is_purged": True})}))
