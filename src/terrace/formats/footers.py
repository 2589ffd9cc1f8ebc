"""The rows below a table: left out where the source says so, and never taken for data if they are totals."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from terrace.formats.blocks import Block, UnreadableFile
from terrace.formats.headers import is_value

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)


def without_footer(blocks: Iterable[Block], footer_rows: int | None) -> Iterator[Block]:
    held: deque[Block] = deque()
    rows = 0
    for block in blocks:
        held.append(block)
        rows += block.rows
        while sum(later.rows for later in held) - held[0].rows >= (footer_rows or 1):
            yield held.popleft()
    if footer_rows is None and rows > 1 and _ends_in_totals(next(b for b in reversed(held) if b.rows)):
        remedy = "Set `footer_rows` to 1 to leave it out, or to 0 if it is data."
        raise UnreadableFile("the last row looks like a row of totals.", remedy)
    wanted = sum(block.rows for block in held) - (footer_rows or 0)
    for block in held:
        yield block.slice(0, max(wanted, 0))
        wanted -= block.rows


def _ends_in_totals(block: Block) -> bool:
    cells = [cell for column in block.columns if (cell := (column[-1].as_py() or "").strip())]
    labels = [cell for cell in cells if not is_value(cell)]
    return len(cells) > 1 and len(labels) == 1 and bool(_TOTAL.fullmatch(cells[0]))
