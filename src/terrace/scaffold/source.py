"""Writes a source's declaration and a first staging job for each of its tables, from real files."""

import filecmp
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from terrace.buckets import BucketPath
from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError
from terrace.formats.options import ReadOptions
from terrace.names import PLAIN_NAME, counted, raw_view_names, snake_case, spelling_key
from terrace.project.codebooks import IS_KEY
from terrace.project.documents import Document
from terrace.project.graph import Project
from terrace.project.layers import Layer
from terrace.project.patterns import compile_pattern
from terrace.project.sources import SourceTable
from terrace.scaffold.codebook import Codebook, block_of, gaps_between, read_codebook
from terrace.scaffold.source_grain import Grain, infer_grain
from terrace.scaffold.source_paths import dated_tail, merged, names_in, pattern_of
from terrace.scaffold.source_sample import first_blocks, layout_settings, take_sample
from terrace.scaffold.source_text import Draft, declaration_file, job_text
from terrace.scaffold.source_types import Column, infer_column, infer_style

type Landed = dict[str, Path]
"""Files as they are now, by the path that each has or will have under the landing folder."""


@dataclass(frozen=True, slots=True)
class Added:
    written: list[Path]
    notes: list[str]


def add_source(
    project: Project,
    files: Sequence[Path],
    source: str | None = None,
    table: str | None = None,
    settings: Mapping[str, object] | None = None,
    codebook: Path | None = None,
) -> Added:
    """Writes nothing unless it can write everything."""
    # With a bucket, the files are put in a folder of the same shape, and the user uploads them.
    is_remote = isinstance(project.landing_path, BucketPath)
    landing = project.root / "landing" if is_remote else project.landing_path
    block = block_of(files, codebook)
    paths = sorted({_existing(file) for file in ([block.data] if block else files)})
    if block:
        source, table = _name(source, [snake_case(block.id)], "--source"), table or "data"
    given = _given(settings or {})
    source = _name(source, names_in(pattern_of(_under(landing, paths[0]) or paths[0].name))[:1], "--source")
    landed = _landed(landing, paths, source)
    tables = _tables(landed, table, given)
    if table is None and list(tables) == [source]:
        tables = {"data": tables[source]}
    drafts = {name: _draft(own, given, landed.keys() - own.keys()) for name, own in tables.items()}
    if block and table:
        book = read_codebook(_existing(block.codebook))
        drafts[table] = _with_codebook(drafts[table], block.id, book, landed, _read_options(given))

    texts = dict([declaration_file(project.root, source, drafts)])
    folder = project.root / Layer.STAGING.folder
    for name, draft in drafts.items():
        job = f"stg_{source}_{name}"
        for taken in (path for path in folder.rglob(f"{job}.*") if path.suffix in (".sql", ".py")):
            place = str(taken.relative_to(project.root))
            raise ProjectError(f"{job} exists already.", "Choose another name with --table.", place)
        texts[folder / source / f"{job}.sql"] = job_text(f"raw_{source}_{name}", draft)

    copies = {landing / name: path for name, path in landed.items() if not (landing / name).exists()}
    for path in (*copies, *texts):
        path.parent.mkdir(parents=True, exist_ok=True)
    for copy, path in copies.items():
        # With its own time of change, the copy is not taken for a file that is still arriving.
        shutil.copy2(path, copy)
    for path, text in texts.items():
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    notes = [f"stg_{source}_{name}: {note}" for name, draft in drafts.items() for note in draft.notes]
    copied = [f"Copied {counted(len(copies), 'file')} to {landing / source}."] if copies else []
    copied += [f"Upload the files in {landing} to {project.landing_path}."] * is_remote
    return Added(list(texts), [*copied, *notes])


def _given(settings: Mapping[str, object]) -> SourceTable:
    try:
        return Document("", {**settings, "files": "*"}, {(key,): 1 for key in settings}).validate(SourceTable)
    except ProjectError as error:
        raise ProjectError(error.cause, error.remedy, "--set") from None


def _existing(file: Path) -> Path:
    if not file.is_file():
        cause = "this is a folder." if file.is_dir() else "there is no such file."
        raise ProjectError(cause, "Name one or more data files.", str(file))
    return Path(os.path.abspath(file))  # noqa: PTH100 - resolving would leave a landing folder of links


def _under(landing: Path, path: Path) -> str | None:
    for folder, file in ((landing, path), (landing.resolve(), path.resolve())):
        if file.is_relative_to(folder):
            return file.relative_to(folder).as_posix()
    return None


def _name(given: str | None, found: Sequence[str], option: str) -> str:
    name = given if given is not None else re.sub(r"^[\d_]+", "", next(iter(found), ""))
    if not re.fullmatch(PLAIN_NAME, name):
        example = snake_case(name) if re.fullmatch(PLAIN_NAME, snake_case(name)) else "shop"
        cause = "the files' paths suggest no name." if given is None else f"{name} cannot be a name."
        raise ProjectError(cause, f"Use lower-case letters, digits and underscores, as in {option} {example}.")
    return name


def _landed(landing: Path, paths: Sequence[Path], source: str) -> Landed:
    landed: Landed = {}
    for path in paths:
        name = _under(landing, path) or f"{source}/{dated_tail(path)}"
        other = landed.get(name, landing / name)
        if other.exists() and not filecmp.cmp(path, other, shallow=False):
            raise ProjectError(f"it would land as {name}, as does {other}, which differs.", "Rename it.", str(path))
        landed[name] = path
    return landed


def _tables(landed: Landed, table: str | None, given: SourceTable) -> dict[str, Landed]:
    """Files are one table if their names give the same one, or differ in one word over the same columns."""
    if table is not None:
        return {_name(table, (), "--table"): landed}
    by_pattern: defaultdict[str, Landed] = defaultdict(dict)
    for name, path in landed.items():
        by_pattern[pattern_of(name)][name] = path
    by_header: defaultdict[frozenset[str], list[str]] = defaultdict(list)
    for pattern, own in by_pattern.items():
        blocks = first_blocks(next(iter(own.values())), _read_options(given))
        by_header[frozenset(spelling_key(name) for block in blocks for name in block.header)].append(pattern)
    tables: defaultdict[str, Landed] = defaultdict(dict)
    for patterns in by_header.values():
        for wider in merged(patterns):
            for own in (by_pattern[pattern] for pattern in patterns):
                matching = {name: path for name, path in own.items() if compile_pattern(wider).regex.fullmatch(name)}
                tables[_name(None, names_in(wider)[-1:], "--table")] |= matching
    return tables


def _read_options(declared: SourceTable) -> ReadOptions:
    return ReadOptions(**declared.model_dump(include=set(ReadOptions.model_fields)))


def _draft(landed: Landed, given: SourceTable, other_files: set[str]) -> Draft:
    paths, options = list(landed.values()), _read_options(given)
    is_placed = options.records or options.columns or options.header_row
    layout = {} if is_placed else layout_settings(first_blocks(paths[0], options), paths[0].name)
    sample = take_sample(paths, options.model_copy(update=layout))
    rows = sample.rows
    stated = given.model_dump(mode="json", exclude_unset=True, exclude={"files"})
    settings = layout | infer_style(rows) | stated
    style = TextStyle(**{key: value for key, value in settings.items() if key in TextStyle.model_fields})
    columns = [infer_column(name, rows[name], style) for name in rows.column_names]
    patterns = merged(map(pattern_of, landed))
    dates = {_date_of(name) for name in landed}
    grain = infer_grain(sample, columns, one_file_a_date=len(dates) == len(landed))
    if settings.get("decimal") == ".":
        del settings["decimal"]
    declaration = {"files": patterns[0] if len(patterns) == 1 else patterns, **settings}
    if sample.optional:
        declaration.setdefault("optional", sample.optional)
    strays = sorted(name for name in other_files for p in patterns if compile_pattern(p).regex.fullmatch(name))
    notes = {
        grain.note: grain.note,
        f"`files` also matches {', '.join(strays[:3])}, of another table. Narrow it.": strays,
        "The first row looks like data. Name the `columns` in the declaration.": "columns" in layout,
        f"The header does not fit {counted(sample.unparsed, 'row')} of the sample.": sample.unparsed,
        "The paths spell no date, so a file's date is the day it is first seen.": None in dates,
    }
    return Draft(declaration, columns, grain, [note for note, applies in notes.items() if applies])


def _with_codebook(draft: Draft, id: str, book: Codebook, landed: Landed, options: ReadOptions) -> Draft:
    """A block that keeps to the standard must agree with its codebook. Any other has its gaps reported."""
    ((name, path),) = landed.items()
    options = options.model_copy(update={key: draft.declaration[key] for key in draft.declaration.keys() & {"columns"}})
    header = first_blocks(path, options)[0].header
    entries = {view: book.entry_for(spelling) for view, spelling in zip(raw_view_names(header), header, strict=True)}
    gaps = gaps_between(book, path, header)
    if gaps and book.is_standard:
        cause = "\n  ".join([f"the codebook and {path.name} disagree.", *gaps])
        raise ProjectError(f"{cause}\nNothing was written.", "Correct one of them.", str(book.path))
    described = {view: entry for view, entry in entries.items() if entry}
    columns = [
        Column(c.name, described[c.name].cast) if c.name in described and described[c.name].cast else c
        for c in draft.columns
    ]
    keys = [view for view, entry in described.items() if entry.facts.get(IS_KEY) == "true"]
    scopes = sorted({entry.facts["scope"] for entry in described.values() if "scope" in entry.facts})
    declaration = draft.declaration | {
        # Another version of a block is another block, so the path is not widened to a pattern.
        "files": re.sub(r"[{}*?\\]", "?", name),
        "block": {"id": re.sub(r"^\W+|[^\w.-]+", "_", id), "kind": "etl"}
        | ({"scope": ", ".join(scopes)} if scopes else {}),
        "codebook": {view: entry.note for view, entry in described.items()},
    }
    grain = Grain(keys) if keys else draft.grain
    notes = [*gaps, *filter(None, [grain.note])]
    return replace(draft, declaration=declaration, columns=columns, grain=grain, notes=notes, replaces="file")


def _date_of(name: str) -> object:
    try:
        return compile_pattern(pattern_of(name)).date_of(name)
    except ValueError:
        raise ProjectError("the path spells a date that does not exist.", "Rename the file.", name) from None
