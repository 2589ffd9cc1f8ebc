"""Where a table's extracts go, and whether they are those of its current version."""

from terrace.fingerprint import fingerprint
from terrace.project.codebooks import BLOCK_FILES
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.warehouse.state import Extracted, TableState
from terrace.warehouse.store import table_store

SUFFIXES = {"csv": ".csv", "parquet": ".parquet", "excel": ".xlsx"}
SOURCE_STORE = "source"


def wanted_extracts(project: Project, job: Job, state: TableState) -> Extracted:
    declared, database = job.declared, project.database_of(job)
    paths = [f"{database}/{job.name}{SUFFIXES[kind]}" for kind in SUFFIXES if kind in declared.extracts]
    if job.block_id:
        paths.append(f"{database}/{job.block_id}")
        if declared.block.version:
            paths.append(f"{project.database(SOURCE_STORE)}/{job.block_id}_{declared.block.version}")
    if not paths or state.version < 0 or state.withdrawn:
        return Extracted()
    made_from = fingerprint(state.commit_id, state.labels, job.block_id and blocks_behind(project, job.name))
    return Extracted(made_from=made_from, paths=tuple(paths))


def has_outdated_extracts(project: Project, job: Job, state: TableState) -> bool:
    wanted = wanted_extracts(project, job, state)
    files = (file for path in wanted.paths for file in block_files(job, path) or [path])
    is_whole = all((project.extracts_path / file).exists() for file in files)
    return not is_whole or table_store(project, job).extracted != wanted


def block_files(job: Job, path: str) -> list[str]:
    """The files of an extract that is a block, or a block's instance."""
    name = path.rpartition("/")[2]
    if name == job.block_id:
        return [f"{path}/{name}__{part}.parquet" for part in BLOCK_FILES]
    is_instance = name == f"{job.block_id}_{job.declared.block.version}"
    return [f"{path}/{name}{end}" for end in (".parquet", "_codebook.xlsx") if is_instance]


def blocks_behind(project: Project, name: str) -> list[str]:
    """The ids of the nearest blocks that a table is built from."""
    found, seen, waiting = set[str](), set[str](), list(project.nodes[name].inputs)
    while waiting:
        node = project.nodes[waiting.pop()]
        if node.block_id:
            found.add(node.block_id)
        elif node.name not in seen:
            seen.add(node.name)
            waiting += node.inputs
    return sorted(found)
