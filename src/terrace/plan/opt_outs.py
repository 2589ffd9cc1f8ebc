"""Which products an opt-out bears on, and which of them still hold someone who is no longer allowed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from terrace.fingerprint import fingerprint
from terrace.plan.changes import known_for
from terrace.plan.known import Known
from terrace.plan.request import Request
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.warehouse.layout import table_folder
from terrace.warehouse.state import Screen, TableState
from terrace.warehouse.store import Store


@dataclass(frozen=True, slots=True)
class Product:
    """A readable table that needs an allow-list. It has no `job` if that was deleted or moved."""

    store: Store[TableState]
    allowed: str
    job: Job | None


def screened_products(project: Project) -> Iterator[Product]:
    jobs = {table_folder(project, job): job for job in project.jobs if job.basis}
    for folder in sorted(project.warehouse_path.glob(f"{project.database('published_reporting__*')}/*")):
        store, job = Store(folder, TableState), jobs.get(folder)
        if (state := store.recorded()) and not state.withdrawn:
            allowed = (job and job.allow_list) or (state.screen and state.screen.allowed)
            if allowed:
                yield Product(store, allowed, job)


def with_opt_outs(project: Project, request: Request) -> Request:
    """Adds the tables that bring an opt-out to any product that is built, or is about to be."""
    if not project.opt_out_tables:
        return request
    lists = {job.allow_list for job in project.jobs if job.allow_list and job.name in request.tables}
    lists |= {product.allowed for product in screened_products(project)}
    own = (lists & project.opt_out_tables.keys()) - known_with_lists(project, request).lent
    implied = frozenset(name for each in own for name in project.opt_out_tables[each]).difference(request.tables)
    chosen = implied.union(request.tables)
    return replace(request, tables=tuple(name for name in project.nodes if name in chosen), implied=implied)


def known_with_lists(project: Project, request: Request) -> Known:
    return known_for(project, {*request.tables, *(job.name for job in project.jobs if job.allow_list)})


def screen_of(known: Known, allowed: str) -> Screen:
    folder = known.store(allowed).folder.relative_to(known.project.warehouse_path)
    files = tuple((folder / file.path).as_posix() for file in known.built(allowed).files)
    return Screen(allowed=allowed, content=fingerprint(known.content(allowed).days), files=files)


def is_behind(known: Known, product: Product) -> bool:
    """Whether the product, an old version of it or an extract may hold someone who is not allowed now."""
    state = product.store.load()
    if state is None or not known.is_readable(product.allowed):
        return True
    return has_lost_someone(known, state.screen, product.allowed) or not (state.screen and state.screen.is_purged)


def has_lost_someone(known: Known, before: Screen | None, allowed: str) -> bool:
    """Whether the list lacks anyone who was on it. Where that cannot be told, it does."""
    now = screen_of(known, allowed)
    if before is None or before.content == now.content:
        return before is None
    import pyarrow as pa
    import pyarrow.compute as pc

    from terrace.warehouse import parquet

    (key,) = known.job(allowed).declared.grain

    def people(screen: Screen) -> pa.ChunkedArray:
        files = (parquet.opened(known.project.warehouse_path / path).read([key]) for path in screen.files)
        return pa.chunked_array([part for file in files for part in file[0].cast(pa.string()).chunks], pa.string())

    try:
        return not pc.all(pc.is_in(people(before), people(now).combine_chunks()), min_count=0).as_py()
    except FileNotFoundError, pa.ArrowInvalid:
        return True
