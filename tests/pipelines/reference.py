"""The reference pipelines in a temporary project."""

from pathlib import Path

import pyarrow.parquet as pq

from tests.sandbox import Sandbox

REPOSITORY = Path(__file__).parents[2]
MASK_KEY = "a key for tests"


def reference_project(root):
    paths = (path for folder in ("conf", "jobs", "expectations") for path in (REPOSITORY / folder).rglob("*"))
    box = Sandbox(
        root,
        {path.relative_to(REPOSITORY): path.read_bytes() for path in paths if path.suffix in (".py", ".sql", ".yml")},
    )
    box.edit("conf/terrace.yml", "locations:\n", "locations:\n  settle_seconds: 0\n")
    return box


def said(outcome):
    return "\n".join(outcome.messages)


def files_outside_the_lake_with(root, text):
    """Reads Parquet as values, because compression would hide the text."""

    def content(path):
        return str(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()

    files = [path for path in root.rglob("*") if path.is_file()]
    outside = [path for path in files if not {"landing", "data_lake", "samples"} & set(path.relative_to(root).parts)]
    return [path for path in outside if text.encode() in content(path).lower()]
