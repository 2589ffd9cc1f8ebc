"""The layers' rules that need a job's columns, and the advice. No row is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pyspark.sql import functions as F

from terrace.build.context import Context
from terrace.build.frames import no_rows, type_names
from terrace.build.lineage import breaking_changes
from terrace.build.outline import Outline
from terrace.build.policy import require_codebook, require_contract, require_policy
from terrace.errors import Mistakes
from terrace.gates.expectations import check_suite
from terrace.gates.references import require_references
from terrace.project.graph import Node, Project
from terrace.project.jobs import Job
from terrace.project.layers import Layer
from terrace.project.metrics import Metric
from terrace.rulebook import BrokenRule, Rule
from terrace.spark.failures import explained
from terrace.warehouse.store import table_store

_NAME_ENDS = {"date": "_date", "timestamp": "_at", "timestamp_ntz": "_at"}
_QUESTIONS = ("is_", "has_")


@dataclass(slots=True)
class Findings:
    mistakes: Mistakes = field(default_factory=Mistakes)
    breaking: list[str] = field(default_factory=list)
    advice: list[BrokenRule] = field(default_factory=list)


def check(context: Context, tables: Sequence[str]) -> Findings:
    """The rules that need no columns have held already, or the project would not have loaded."""
    project, outline, found = context.project, Outline(context), Findings()
    outline.prepare(tables)
    for node in map(project.nodes.__getitem__, tables):
        shape = outline.shape(node.name)
        found.advice += _on_use(project, node)
        if shape.mistake:
            found.mistakes.append(shape.mistake)
            continue
        _check_references(outline, node, found.mistakes)
        with found.mistakes.noted():
            _check_policy(outline, node)
        if isinstance(node, Job):
            found.advice += _on_code(outline, node)
            found.breaking += breaking_changes(outline, node, outline.stored(node), shape.fields)
    return found


def _check_references(outline: Outline, node: Node, mistakes: Mistakes) -> None:
    project, spark, shape = outline.context.project, outline.context.spark, outline.shape(node.name)
    others = {name: outline.shape(name).fields for name in project.compared_with(node.name)}
    inputs = {name: no_rows(spark, fields) for name, fields in others.items() if fields}
    rows = no_rows(spark, shape.fields) if shape.fields else None
    for each in project.suites.get(node.name, ()):
        with mistakes.noted():
            check_suite([each])
            if rows is not None:
                require_references(each, rows, inputs)
    for reader in project.outside_readers if rows is not None else ():
        with mistakes.noted():
            reader.require_columns(node.name, shape.columns)
            if isinstance(reader, Metric) and reader.table == node.name and rows is not None:
                with explained(project.root, reader.place):
                    _ = rows.groupBy().agg(F.expr(reader.sql)).schema


def _check_policy(outline: Outline, node: Node) -> None:
    project, fields, marks = outline.context.project, outline.shape(node.name).fields, outline.marks(node.name)
    if isinstance(node, Job) and fields:
        require_policy(node, marks, {name: outline.marks(name) for name in node.inputs})
        require_codebook(node, fields, marks)
        built = table_store(project.production, node).load()
        require_contract(project, node, built.contract if built else None, fields)


def _on_use(project: Project, node: Node) -> Iterator[BrokenRule]:
    if (
        project.readers[node.name]
        or (isinstance(node, Job) and node.declared.extracts)
        or any(node.name in exposure.reads for exposure in project.exposures.values())
    ):
        return
    if node.layer is Layer.RAW:
        yield Rule.UNSTAGED.broken(f"{node.name} has no staging job.", "Write one, or remove the source.", node.place)
    elif node.layer.tier == "silver":
        remedy = "Delete its job, or declare its reader as an exposure."
        yield Rule.UNUSED.broken(f"nothing reads {node.name}.", remedy, node.place)


def _on_code(outline: Outline, job: Job) -> Iterator[BrokenRule]:
    shape = outline.shape(job.name)
    for name, place in job.code.unrepeatable.items():
        remedy = "Take `as_of` for today's date, and hash the key in place of a random number."
        yield Rule.REPEATABLE.broken(f"the result depends on `{name}`.", remedy, place)
    if shape.reads_early:
        remedy = "List a pivot's values, and join in place of `collect`."
        yield Rule.READS_EARLY.broken("the job reads rows while it builds its plan.", remedy, job.place)
    inherited = {pair for name in job.inputs for pair in type_names(outline.shape(name).fields).items()}
    for name, kind in type_names(shape.fields).items():
        is_time_of_day = shape.copies.get(name) == "time"
        if (
            ((name, kind) not in inherited or job.reads_raw)
            and not is_time_of_day
            and (remedy := _better_name(name, kind))
        ):
            yield Rule.SUFFIXES.broken(f"the column {name} is of type {kind}.", remedy, job.place)


def _better_name(name: str, kind: str) -> str:
    if (kind == "boolean") != name.startswith(_QUESTIONS):
        return "Start the name of a boolean, and of nothing else, with is_ or has_."
    if (end := _NAME_ENDS.get(kind)) and not f"_{name}".endswith(end):
        return f"End its name with {end}."
    if not end and name.endswith(tuple(_NAME_ENDS.values())):
        return "Convert it, or rename it: _date is for dates, and _at for timestamps."
    if name == "id" or (name.endswith("_id") and kind in ("float", "double")):
        return "Name an id after its entity, such as order_id, and keep it as text or a whole number."
    return ""
