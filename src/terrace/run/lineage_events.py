"""OpenLineage events, one run of one job for each table that is worked on. They hold names and counts, never values."""

import logging
import os
import queue
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from typing import Any

from terrace.buckets import BucketPath
from terrace.errors import ProjectError
from terrace.project.graph import Project
from terrace.project.sources import Source
from terrace.run.outcomes import STOPS, Outcome
from terrace.warehouse import layout

_SETTINGS = ("OPENLINEAGE_URL", "OPENLINEAGE_CONFIG", "OPENLINEAGE__TRANSPORT__TYPE")
_PRODUCER = "urn:terrace-lakehouse"
_PATIENCE_SECONDS = 5

logger = logging.getLogger(__name__)

type _Step = tuple[Outcome, datetime] | None


@contextmanager
def lineage_events(project: Project) -> Iterator[Callable[[Outcome], None]]:
    """They are sent from a thread, so an endpoint that is down neither fails a run nor holds it for long."""
    if not any(map(os.environ.get, _SETTINGS)):
        yield lambda _: None
        return
    if find_spec("openlineage") is None:
        raise ProjectError("an OpenLineage endpoint is set.", "Install `terrace-lakehouse[openlineage]`, or unset it.")
    steps = queue.SimpleQueue[_Step]()
    sender = threading.Thread(target=_send, args=(project, steps), daemon=True)
    sender.start()
    try:
        yield lambda outcome: steps.put((outcome, datetime.now(UTC)))
    finally:
        steps.put(None)
        sender.join(_PATIENCE_SECONDS)
        if sender.is_alive():
            logger.warning("The OpenLineage endpoint is not answering, so some events were not sent.")


def _send(project: Project, steps: queue.SimpleQueue[_Step]) -> None:
    runs: dict[str, str] = {}
    try:
        from openlineage.client import OpenLineageClient

        client = OpenLineageClient()
        for outcome, at in iter(steps.get, None):
            if outcome.status == "building":
                client.emit(_event(project, outcome, at, runs.setdefault(outcome.table, str(uuid.uuid7()))))
            elif run := runs.pop(outcome.table, None):
                client.emit(_event(project, outcome, at, run))
        client.close()
    except Exception as error:
        # Its text can hold the endpoint's address, with a key in it.
        logger.warning("Some OpenLineage events were not sent: %s.", type(error).__name__)


def _event(project: Project, outcome: Outcome, at: datetime, run: str) -> Any:
    from openlineage.client import event_v2 as events
    from openlineage.client.facet_v2 import output_statistics_output_dataset as statistics

    node, states = project.nodes[outcome.table], events.RunState
    state = (
        states.START if outcome.status == "building" else states.FAIL if outcome.status in STOPS else states.COMPLETE
    )
    counted = statistics.OutputStatisticsOutputDatasetFacet(rowCount=outcome.rows, producer=_PRODUCER)
    facets: Any = {"outputStatistics": counted} if state is states.COMPLETE else {}
    return events.RunEvent(
        eventType=state,
        eventTime=at.isoformat(),
        producer=_PRODUCER,
        run=events.Run(run),
        job=events.Job(os.environ.get("OPENLINEAGE_NAMESPACE", "terrace"), project.qualified_name(node)),
        inputs=[events.InputDataset(*_dataset(project, name)) for name in node.inputs],
        outputs=[events.OutputDataset(*_dataset(project, node.name), outputFacets=facets)],
    )


def _dataset(project: Project, table: str) -> tuple[str, str]:
    """By its storage, as other tools name it, so that their lineage joins ours."""
    node = project.nodes[table]
    folder = layout.lake_folder(project, node) if isinstance(node, Source) else layout.table_folder(project, node)
    if isinstance(node, Source) and node.declared.delta and node.declared.is_in_place:
        folder = project.located(node.declared.delta).resolve()
    if isinstance(folder, BucketPath):
        return f"s3://{folder.parts[1]}", "/".join(folder.parts[2:])
    return "file", str(folder)
