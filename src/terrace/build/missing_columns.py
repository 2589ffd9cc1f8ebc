"""Which deliveries lack a column that staging reads."""

from collections import defaultdict
from collections.abc import Collection

from terrace.names import snake_case
from terrace.plan.arrivals import feed_of
from terrace.project.sources import Source
from terrace.warehouse.ledger import Ledger


def missing_columns(source: Source, ledger: Ledger, reads: Collection[str]) -> dict[int, list[str]]:
    """A column is due in a file if its pattern `expects` it or another file of that pattern has it.

    So each of a feed's layouts can have columns of its own.
    """
    required = set(reads) - set(map(snake_case, source.declared.optional))
    feeds = {d.id: feed_of(source, d) for d in ledger.deliveries if d.status not in ("misread", "unjudged")}
    patterns = {id: feed.pattern if feed else "" for id, feed in feeds.items()}
    due = defaultdict[str, set[str]](set, {feed.pattern: set(map(snake_case, feed.expects)) for feed in source.feeds})
    layouts = {(patterns[d.id], layout) for d in ledger.deliveries if d.id in patterns for layout in d.layouts}
    names = source.staged_names(column.view for column in ledger.columns)
    has = {layout: {*views, *map(names.__getitem__, views)} for layout, views in ledger.layouts.items()}
    for pattern, layout in layouts:
        due[pattern].update(has[layout])
    # A column that no pattern accounts for is due in all of them.
    unexplained = required.difference(*due.values())
    gaps = {(p, layout): (required & due[p] | unexplained) - has[layout] for p, layout in layouts}
    found = {
        d.id: sorted(set[str]().union(*(gaps[patterns[d.id], layout] for layout in d.layouts)))
        for d in ledger.deliveries
        if d.is_usable and d.rows
    }
    return {id: columns for id, columns in found.items() if columns}
