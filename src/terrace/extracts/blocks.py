"""Writes a table as a data block: its rows, its codebook, and one row for each data point."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from terrace.extracts.writers import Rows, write_excel, write_parquet
from terrace.formats.parquet import exact_text
from terrace.plan.extracts import blocks_behind
from terrace.project.codebooks import BLOCK_FILES, BLOCK_TYPES, IS_KEY, PLACE_FIELDS, STANDARD_FIELDS
from terrace.project.graph import Project
from terrace.project.jobs import Job
from terrace.warehouse.state import TableState

_POINT_FIELDS = ("block_id", "observation_id", "var_name", "value", "iso2", "geo", "geo_id", "year", "strata_id")


def codebook_of(project: Project, job: Job, state: TableState) -> pa.Table:
    own = {"current_block": job.block_id, "block_id": job.block_id}
    own["upstream_block"] = ", ".join(blocks_behind(project, job.name)) or None
    entries = []
    for field in state.fields:
        name, mark = field["name"], state.marks.of(field["name"])
        standard = dict(
            zip(STANDARD_FIELDS, (name, mark.description, BLOCK_TYPES.get(field["type"], field["type"])), strict=True)
        )
        scope = {"scope": job.declared.block.scope or mark.facts.get("scope")}
        stated = standard | scope | own | {IS_KEY: str(name in state.grain).lower()}
        entries.append(stated | {key: value for key, value in mark.facts.items() if key not in stated})
    names = dict.fromkeys(name for entry in entries for name in entry)
    return pa.table({name: pa.array([entry.get(name) for entry in entries], pa.string()) for name in names})


def write_block(job: Job, read: Callable[[], Rows], codebook: pa.Table, folder: Path) -> None:
    folder.mkdir()
    semantic, book, points = (folder / f"{job.block_id}__{name}.parquet" for name in BLOCK_FILES)
    write_parquet(read(), semantic)
    write_parquet(_as_rows(codebook), book)
    write_parquet(_data_points(job, read(), codebook), points)


def write_instance(read: Callable[[], Rows], codebook: pa.Table, folder: Path, instance: str) -> None:
    """The pair that a loading pipeline puts in the source store."""
    folder.mkdir()
    write_parquet(read(), folder / f"{instance}.parquet")
    write_excel(_as_rows(codebook), folder / f"{instance}_codebook.xlsx")


def _as_rows(table: pa.Table) -> Rows:
    return Rows(table.schema, len(table), table.to_batches())


def _data_points(job: Job, rows: Rows, codebook: pa.Table) -> Rows:
    declared, names = job.declared, rows.schema.names
    places = {field: getattr(declared.block, field) or field for field in PLACE_FIELDS}
    places = {field: column for field, column in places.items() if column in names}
    entries = [e for e in codebook.to_pylist() if e["column_name"] not in (*declared.grain, *places.values())]
    carried = {f"codebook_{n}" if n in _POINT_FIELDS else n: n for n in codebook.column_names if n != "block_id"}
    types = dict.fromkeys((*_POINT_FIELDS, *carried), pa.string())
    schema = pa.schema(types | {field: rows.schema.field(column).type for field, column in places.items()})

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in rows.batches:
            keys = [pc.replace_substring_regex(exact_text(batch[n], "."), r"[\\|]", r"\\\0") for n in declared.grain]
            columns = {field: batch[column] for field, column in places.items()}
            columns["observation_id"] = pc.binary_join_element_wise(*keys, "|", null_handling="replace")
            for entry in entries:
                same = {"block_id": job.block_id, "var_name": entry["column_name"], "geo": declared.block.geo}
                same |= {name: entry[field] for name, field in carried.items()}
                columns["value"] = exact_text(batch[entry["column_name"]], ".")
                filled = (
                    columns[n] if n in columns else pa.repeat(pa.scalar(same.get(n), pa.string()), len(batch))
                    for n in schema.names
                )
                yield pa.record_batch(list(filled), schema=schema)

    return Rows(schema, rows.count * len(entries), batches())
