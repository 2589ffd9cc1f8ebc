"""What a staging job asks for, in either language."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from terrace.conversions.expressions import Target

if TYPE_CHECKING:
    from pyspark.sql import Column

PLACEHOLDER = "_converted_"


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """An expression, as SQL text or a Column. `mentions` has every name that it may read, in lower case."""

    body: str | Column
    mentions: frozenset[str]
    place: str


@dataclass(frozen=True, slots=True)
class Conversion:
    """`after` has the names in the conditions that decide whether this one is reached."""

    argument: Term
    to: Target
    is_recorded: bool = True
    after: frozenset[str] = frozenset()
