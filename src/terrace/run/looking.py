"""What the commands that only look have in common: a context that writes nothing, with Spark started."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from terrace.build.context import Context
from terrace.plan.request import Request
from terrace.project.graph import Project
from terrace.spark.failures import explained


@contextmanager
def looking_at(project: Project, table: str | None, as_of: date) -> Iterator[Context]:
    node = project.node(table) if table else None
    request = Request((node.name,) if node else (), as_of=as_of)
    with Context(project, request, writes=False) as context, explained(project.root, node.file if node else ""):
        context.start_spark()
        yield context
