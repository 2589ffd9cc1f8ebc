"""Replaces a table's extracts with those of its current version."""

import shutil
from functools import partial
from pathlib import Path

import pyarrow as pa

from terrace.errors import ProjectError
from terrace.extracts.blocks import codebook_of, write_block, write_instance
from terrace.extracts.writers import SHEET_ROWS, Rows, write_csv, write_excel, write_parquet
from terrace.plan.extracts import SUFFIXES, wanted_extracts
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.warehouse.durable import move_file, remove
from terrace.warehouse.parquet import dataset
from terrace.warehouse.state import Extracted, TableState
from terrace.warehouse.store import Store, table_store
from terrace.warehouse.withdrawal import remove_extracts

_WRITERS = {SUFFIXES["csv"]: write_csv, SUFFIXES["parquet"]: write_parquet, SUFFIXES["excel"]: write_excel}


def deliver(project: Project, job: Job, state: TableState) -> list[Path]:
    """A reader sees each one whole. If one cannot be written, none is left to pass for the new version."""
    store, wanted, root = table_store(project, job), wanted_extracts(project, job, state), project.extracts_path
    earlier, drafts = store.extracted.paths, root / ".drafts" / store.folder.parent.name / job.name
    # Recorded first, so that a withdrawal after a crash knows of every file.
    store.set_extracted(Extracted(paths=tuple({*earlier, *wanted.paths, drafts.relative_to(root).as_posix()})))
    # Who may fetch extracts is the team's choice, so the folder is private only until they open it.
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        remove(drafts)
        drafts.mkdir(parents=True)
        for number, path in enumerate(wanted.paths):
            _write(project, job, store, state, path, drafts / str(number))
        for number, path in enumerate(wanted.paths):
            _put_in_place(drafts / str(number), root / path)
    except BaseException as error:
        remove_extracts(store, root)
        if isinstance(error, ProjectError):
            error.place = job.place_of("extracts")
        raise
    for unwanted in (drafts, *(root / path for path in set(earlier) - set(wanted.paths))):
        remove(unwanted)
    store.set_extracted(wanted)
    return [root / path for path in wanted.paths]


def _write(project: Project, job: Job, store: Store[TableState], state: TableState, path: str, draft: Path) -> None:
    read, name = partial(_rows, store, state), Path(path).name
    if name == job.block_id:
        write_block(job, read, codebook_of(project, job, state), draft)
    elif Path(path).stem == job.name and Path(path).suffix in _WRITERS:
        _WRITERS[Path(path).suffix](read(), draft)
    else:
        write_instance(read, codebook_of(project, job, state), draft, name)


def _rows(store: Store[TableState], state: TableState) -> Rows:
    """In the order of the grain, if there are few enough for a person to scroll through."""
    schema = pa.schema(field.remove_metadata() for field in pa.schema(store.log.snapshot().schema().to_arrow()))
    files = dataset([store.folder / file.path for file in state.files], schema)
    if state.rows > SHEET_ROWS or any(pa.types.is_nested(schema.field(name).type) for name in state.grain):
        return Rows(schema, state.rows, files.to_batches(batch_readahead=1, fragment_readahead=1))
    ordered = files.to_table().sort_by([(name, "ascending") for name in state.grain])
    return Rows(schema, state.rows, ordered.to_batches(65_536))


def _put_in_place(draft: Path, target: Path) -> None:
    if draft.is_file():
        move_file(draft, target)
        return
    # A folder cannot replace another, so for an instant there is none. There is never a mix of two versions.
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        shutil.move(target, draft.with_suffix(".old"))
    draft.rename(target)
