"""Carries what is known of columns through a job: descriptions, which are personal, and which is the person."""

from collections.abc import Collection, Mapping, Sequence

from terrace.build.narrowing import confining_columns
from terrace.build.shape import Origin, Shape
from terrace.errors import suggest
from terrace.names import snake_case
from terrace.project.jobs import IS_SUPPRESSED, Job
from terrace.project.sources import Source
from terrace.rulebook import Rule
from terrace.warehouse.state import Mark, Marks


def source_marks(source: Source, columns: Collection[str]) -> Marks:
    """`columns` are those that have arrived, if any have."""
    declared, person = source.declared, source.declared.person
    for name in sorted(source.personal_columns.difference(columns)) if columns else ():
        remedy = suggest(name, columns, "If it has yet to arrive, list it under `optional`.")
        raise Rule.REFERENCES.broken(f"{source.name} has no column {name} to be personal.", remedy, source.place)
    notes = {snake_case(name): note for name, note in declared.codebook.items()}
    marks = {name: Mark(description=note.description, facts=note.facts) for name, note in notes.items()}
    for name in sorted(source.personal_columns):
        own: dict[str, object] = {"is_personal": True}
        if person and name == source.person_column:
            own |= {"identifies": person.kind, "is_link": bool(person.via)}
        marks[name] = marks.get(name, Mark()).model_copy(update=own)
    return Marks(columns=marks, carries=(declared.carries,) if declared.carries else ())


def marks_of(job: Job, shape: Shape, inputs: Mapping[str, Marks]) -> Marks:
    origins = shape.origins() if any(marks.columns for marks in inputs.values()) else {}
    unknown = Origin(shown=frozenset((table, name) for table, marks in inputs.items() for name in marks.columns))
    columns = {name: _mark(job, name, origins.get(name, unknown), inputs) for name in shape.columns}
    marks = Marks(
        columns={name: mark for name, mark in columns.items() if mark != Mark()},
        carries=tuple(sorted({data for each in inputs.values() for data in each.carries})),
    )
    return marks.model_copy(update=_keys(job, shape, marks, inputs)) if marks.carries and not job.basis else marks


def _mark(job: Job, name: str, origin: Origin, inputs: Mapping[str, Marks]) -> Mark:
    declared = job.declared
    copied = [inputs[table].of(column) for table, column in sorted(origin.copied)]
    mark = copied[0] if copied and all(each == copied[0] for each in copied) else Mark()
    is_personal = any(inputs[table].of(column).is_personal for table, column in origin.shown)
    if declared.mask.get(name) == "redact":
        mark, is_personal = Mark(description=mark.description), False
    elif name in declared.anonymous:
        if any(each.is_personal for each in copied):
            cause = f"{name} is a copy of a personal column, so it is not anonymous."
            raise Rule.PERSONAL.broken(cause, "Band it or leave it out.", job.place_of("anonymous"))
        is_personal = False
    own: dict[str, object] = {"is_personal": is_personal or name in (*declared.personal, declared.person)}
    if name == declared.person and not mark.identifies:
        kinds = {each.identifies for marks in inputs.values() for each in marks.columns.values()} - {None}
        own["identifies"] = kinds.pop() if len(kinds) == 1 else None
    if name == IS_SUPPRESSED and declared.counts:
        mark = Mark(description="Whether a count in this row is withheld for being small.")
    for note in (job.schema.columns.get(name) if job.schema else None, declared.columns.get(name)):
        if note:
            mark = mark.model_copy(
                update={"description": note.description or mark.description, "facts": mark.facts | note.facts}
            )
    return mark.model_copy(update=own)


def _keys(job: Job, shape: Shape, marks: Marks, inputs: Mapping[str, Marks]) -> dict[str, str | None]:
    if job.declared.person:
        return {"key": job.declared.person}
    if shape.probe is None:
        # Each row comes from one row of one input, unless the job could not be followed.
        named = {mark.is_link: name for name, mark in reversed(marks.columns.items()) if mark.identifies}
        (given, *_) = inputs.values()
        is_lost = not job.reads_raw and not (given.key or given.link)
        return {} if is_lost else {"key": named.get(False), "link": named.get(True)}
    plain = [field["name"] for field in shape.fields if isinstance(field["type"], str)]
    reached = {
        name: [(inputs[table], columns) for table, columns in scans if inputs[table].carries]
        for name, scans in confining_columns(shape.probe, plain).items()
    }
    return {
        "key": next((name for name, scans in reached.items() if _is_key(scans)), None),
        "link": next((name for name, scans in reached.items() if scans and all(m.link in c for m, c in scans)), None),
    }


def _is_key(scans: Sequence[tuple[Marks, set[str]]]) -> bool:
    """Choosing one value of the column must choose one person from each input that knows its people."""
    keyed = [marks.key in columns for marks, columns in scans if marks.key or not marks.link]
    return bool(keyed) and all(keyed)
