"""A folder for one command's passing files, where its Spark can read them."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from terrace.project.graph import Project
from terrace.warehouse.durable import remove
from terrace.warehouse.layout import LAKE, SCRATCH


@contextmanager
def scratch_folder(project: Project) -> Iterator[Path]:
    if not (project.config.spark.is_on_cluster or project.config.spark.remote):
        with TemporaryDirectory(prefix="terrace-") as local:
            yield Path(local)
        return
    # It can hold raw rows, so it is as private as the lake.
    folder = project.warehouse_path / project.database(LAKE) / SCRATCH / uuid.uuid4().hex
    try:
        yield folder
    finally:
        remove(folder)
