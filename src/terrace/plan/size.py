"""Whether a run is so small that starting quickly matters more than running quickly."""

from collections.abc import Iterable
from contextlib import suppress

from terrace.errors import ProjectError
from terrace.plan.arrivals import find_arrivals
from terrace.plan.known import Known
from terrace.project.sources import Source

SMALL_CELLS = 5_000_000
_BYTES_PER_CELL = {".csv": 6, ".tsv": 6, ".txt": 6, ".json": 20, ".jsonl": 20}
_PACKED_BYTES_PER_CELL = 0.2


def is_small(known: Known, tables: Iterable[str]) -> bool:
    cells = 0.0
    for node in map(known.project.nodes.__getitem__, known.project.upstream(tables, depth=1)):
        # A table that cannot be read reports that in its own turn.
        with suppress(ProjectError, OSError):
            if isinstance(node, Source):
                ledger = known.ledger(node)
                if not (node.declared.files or ledger.deliveries):
                    return False
                cells += ledger.rows * len(ledger.columns)
                for arrival in find_arrivals(known.project, node, ledger):
                    cells += arrival.stamp[0] / _BYTES_PER_CELL.get(arrival.file.suffix, _PACKED_BYTES_PER_CELL)
            elif state := known.table(node.name):
                cells += state.rows * len(state.fields)
    return cells <= SMALL_CELLS
