"""The text of a new source's declaration, and of its first staging job."""

import re
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from sqlglot.dialects.spark import Spark

from terrace.errors import ProjectError
from terrace.names import PLAIN_NAME, quoted
from terrace.project.documents import parse_yaml, read_document, read_text
from terrace.project.layers import Layer
from terrace.project.sources import SourceFile
from terrace.scaffold.source_grain import Grain
from terrace.scaffold.source_types import Column


@dataclass(frozen=True, slots=True)
class Draft:
    declaration: dict[str, Any]
    columns: list[Column]
    grain: Grain
    notes: list[str]
    replaces: str | None = None


def declaration_file(root: Path, source: str, drafts: Mapping[str, Draft]) -> tuple[Path, str]:
    """The file, and the text to add at its end. What a user wrote there stays as it is."""
    tables = {name: draft.declaration for name, draft in drafts.items()}
    addition = yaml.dump(tables, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    spellings = [root / Layer.RAW.folder / f"{source}{suffix}" for suffix in (".yml", ".yaml")]
    path = next(filter(Path.exists, spellings), None)
    if path is None:
        return spellings[0], "tables:\n" + textwrap.indent(addition, "  ")
    document, text = read_document(root, path), read_text(root, path)
    for name in document.validate(SourceFile).tables.keys() & tables.keys():
        remedy = "Choose another name with --table, or edit this declaration."
        raise ProjectError(f"{source} has a table named {name} already.", remedy, document.place("tables", name))
    expected = document.data | {"tables": document.data["tables"] | tables}
    for indent in ("  ", "    "):
        appended = ("" if text.endswith("\n") else "\n") + textwrap.indent(addition, indent)
        with suppress(ProjectError):
            if parse_yaml(document.file, text + appended).data == expected:
                return path, appended
    remedy = "Make `tables` its last key, or choose another name with --source."
    raise ProjectError("a table cannot be added at the end of this file.", remedy, document.file)


class _Dumper(yaml.SafeDumper):
    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, flow_style=True)


def job_text(raw_table: str, draft: Draft) -> str:
    grain = draft.grain
    *firsts, last = grain.columns
    keys = f"{', '.join(firsts)} and {last}" if firsts else last
    header = {"description": f"One row per {keys}.", "grain": grain.columns}
    dates = [column.name for column in draft.columns if column.kind == "date"]
    if len(dates := [name for name in dates if name in grain.columns] or dates) == 1:
        header["date"] = dates[0]
    if grain.is_resent:
        header["duplicates"] = "latest_arrival"
    if draft.replaces:
        header["replaces"] = draft.replaces
    lines = ["/*", yaml.dump(header, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100).rstrip()]
    lines += [f"# {grain.note}"] if grain.note else []
    lines += ["*/", "select"]
    previous_note = ""
    for column in draft.columns:
        name = _sql_name(column.name)
        expression = name if column.kind == "string" else f"cast({name} as {column.kind}) as {name}"
        if column.note and (column.kind == "string" or column.note != previous_note):
            lines.append(f"    -- {column.note}")
            previous_note = column.note
        lines.append(f"    {expression}{'' if column is draft.columns[-1] else ','}")
    return "\n".join([*lines, f"from {raw_table}", ""])


def _sql_name(name: str) -> str:
    keywords = {word for phrase in Spark.tokenizer_class.KEYWORDS for word in phrase.split()}
    return name if re.fullmatch(PLAIN_NAME, name) and name.upper() not in keywords else quoted(name)
