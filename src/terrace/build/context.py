"""What the builds of one run share. Spark and Great Expectations start together, and only when needed."""

import threading
import uuid
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Self

from terrace.errors import TerraceError
from terrace.plan.changes import known_for
from terrace.plan.known import Known
from terrace.plan.request import Request
from terrace.plan.size import is_small
from terrace.plan.work import Planner
from terrace.project.graph import Project
from terrace.spark.session import interrupt, interrupt_abandoned, open_session, remote_url
from terrace.warehouse.audit import Audit
from terrace.warehouse.durable import replace_file
from terrace.warehouse.layout import audit_folder, lock_file
from terrace.warehouse.scratch import scratch_folder

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Context:
    """A context that `writes` needs the writer's lock."""

    def __init__(
        self, project: Project, request: Request, writes: bool = True, session: SparkSession | None = None
    ) -> None:
        self._writes, self._given_session = writes, session
        self.project = project
        self.request = request
        self.known = known_for(project, request.tables)
        self.planner = Planner(self.known, request)
        self.audit = Audit(audit_folder(project), request.run_id)
        self._starters = ThreadPoolExecutor(2)
        self._starting = threading.Lock()
        self._session: Future[SparkSession] | None = None
        self._suites: Future[None] | None = None
        self._is_cancelled = False
        self._exits = ExitStack()
        self.scratch = self._exits.enter_context(scratch_folder(project))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._starters.shutdown()
        self._exits.close()

    def start_spark(self) -> Future[SparkSession]:
        with self._starting:
            if self._session is None:
                # Two threads that import one package at once can each see it half made.
                import_module("pyspark.sql.connect.session" if remote_url(self.project) else "pyspark.sql")
                self._session = self._starters.submit(self._open)
                if self._writes:
                    self._suites = self._starters.submit(self._check_suites)
            return self._session

    @property
    def spark(self) -> SparkSession:
        return self.start_spark().result()

    def require_sound_suites(self) -> None:
        """No table is committed while any suite of the run is malformed."""
        self.start_spark()
        assert self._suites
        self._suites.result()

    def raise_if_unable_to_start(self) -> None:
        """A missing Java or a malformed suite is the run's failure, and not one for each table."""
        for start in (self._session, self._suites):
            if start and start.done() and isinstance(error := start.exception(), TerraceError):
                raise error

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._session and self._session.done() and not self._session.exception():
            interrupt(self._session.result())

    def stop_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise CancelledError

    def _open(self) -> SparkSession:
        if self._given_session:
            return self._given_session
        note, session_id = lock_file(self.project).with_suffix(".session"), str(uuid.uuid4())
        if self._writes and (url := remote_url(self.project)):
            if note.exists():
                interrupt_abandoned(url, note.read_text())
            replace_file(note, session_id)
            self._exits.callback(note.unlink)
        needs_delta = any(source.declared.delta or source.declared.table for source in self.project.sources)
        small = is_small(Known(self.project, self.known.lent), self.request.tables)
        return self._exits.enter_context(open_session(self.project, needs_delta, small, session_id))

    def _check_suites(self) -> None:
        from terrace.gates.judge import check_suite

        check_suite([check for name in self.request.tables for check in self.project.suites.get(name, ())])
        import_module("terrace.gates.data_docs")
