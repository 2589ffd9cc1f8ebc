"""The inventory of a project's data blocks: those that it loads, and those that it delivers."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from terrace.errors import ProjectError, suggest
from terrace.plan.extracts import block_files, blocks_behind
from terrace.plan.known import Known
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.sources import Source

INVENTORY_FIELDS = ("block", "kind", "pipeline", "scope", "table", "upstream", "files", "rows")


def inventory(project: Project, tables: Collection[str]) -> list[tuple[str | None, ...]]:
    """Each block comes after those that it is made from."""
    blocks: dict[str, Node] = {}
    for node in project.nodes.values():
        if node.block_id and blocks.setdefault(node.block_id, node) is not node:
            raise ProjectError(
                f"{blocks[node.block_id].name} is the block {node.block_id} too.", "Rename one.", node.place
            )
    upstream = {id: _upstream(project, node, blocks) for id, node in blocks.items()}
    try:
        order = list(TopologicalSorter(upstream).static_order())
    except CycleError as error:
        cause = f"these blocks are made from each other: {' -> '.join(error.args[1])}."
        raise ProjectError(cause, "Correct a source's `upstream`.", blocks[error.args[1][0]].place) from None
    known = Known(project)
    rows: list[tuple[str | None, ...]] = []
    for id in (id for id in order if blocks[id].name in tables):
        node = blocks[id]
        kind, pipeline, scope, files, count = _loaded(known, node) if isinstance(node, Source) else _made(known, node)
        shown = ", ".join(upstream[id] or _outside(node))
        rows.append(
            (id, kind, pipeline, scope, node.name, shown, ", ".join(files), None if count is None else str(count))
        )
    return rows


def _upstream(project: Project, node: Node, blocks: Collection[str]) -> list[str]:
    if isinstance(node, Job):
        return blocks_behind(project, node.name)
    stated = list(node.declared.block.upstream) if node.declared.block else []
    for id in (id for id in stated if id not in blocks):
        raise ProjectError(
            f"there is no block named {id}.", suggest(id, blocks, "Declare it, or remove it."), node.place
        )
    return stated


def _outside(node: Node) -> list[str]:
    """What a loaded block's own codebook says that it was made from."""
    notes = node.declared.codebook.values() if isinstance(node, Source) else ()
    return [f"{id} (outside)" for id in sorted({note.facts.get("upstream_block", "") for note in notes} - {""})]


def _loaded(known: Known, source: Source) -> tuple[str, str, str, list[str], int | None]:
    block, usable = source.declared.block, [d for d in known.ledger(source).latest.values() if d.is_usable]
    assert block
    rows = sum(delivery.rows for delivery in usable) if usable else None
    return block.kind, "loading" if block.kind == "etl" else "", block.scope, [d.path for d in usable], rows


def _made(known: Known, job: Job) -> tuple[str, str, str, list[str], int | None]:
    block, root = job.declared.block, known.project.extracts_path
    files = [file for path in known.store(job.name).extracted.paths for file in block_files(job, path)]
    for file in (file for file in files if not (root / file).is_file()):
        raise ProjectError(
            f"the block {job.block_id} lacks a file.", f"`terrace run {job.name}` writes it.", str(root / file)
        )
    rows = known.built(job.name).rows if files else None
    return "etl", "loading" if block.version else "processing", block.scope, files, rows
