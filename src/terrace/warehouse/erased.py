"""The people who have been erased, as keyed hashes, and which raw rows are theirs."""

import hmac
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from terrace.errors import ProjectError
from terrace.fingerprint import fingerprint
from terrace.names import snake_case
from terrace.project.graph import Project
from terrace.project.sources import Control, Source
from terrace.warehouse.durable import replace_file
from terrace.warehouse.layout import erasures_file
from terrace.warehouse.mask_key import KEY_VARIABLE, mask_key
from terrace.warehouse.state import Record

if TYPE_CHECKING:
    import pyarrow as pa

type Columns = Sequence[tuple[str, pa.Array]]
"""Rows as text, under the raw view's names. Two spellings of one column share a name."""

_FIELDS = re.compile(r"""[,;|\t"]""")


class Erasures(Record):
    """`unfinished` has the sources whose tables an erasure has yet to clear."""

    key: str = ""
    digests: frozenset[str] = frozenset()
    unfinished: frozenset[str] = frozenset()


def load_erasures(project: Project) -> Erasures:
    path = erasures_file(project)
    return Erasures.model_validate_json(path.read_bytes()) if path.exists() else Erasures()


def save_erasures(project: Project, erasures: Erasures) -> None:
    keyed = erasures.model_copy(update={"key": fingerprint(mask_key(project))})
    replace_file(erasures_file(project), keyed.model_dump_json())


def erasure_notices(project: Project) -> list[str]:
    return ["An erasure was cut short. Run the same `terrace erase` again."] * bool(load_erasures(project).unfinished)


def digests_of(key: str, space: str, values: Iterable[str]) -> frozenset[str]:
    """`space` is a kind of person, or the column through which a source leads to one."""
    return frozenset(_digest(key, space, value, ignore_case) for value in values for ignore_case in (False, True))


def recorded_digests(project: Project) -> frozenset[str]:
    erasures = load_erasures(project)
    if erasures.digests and erasures.key != fingerprint(mask_key(project)):
        cause = "people were erased under another key, so they could not be kept out of new files."
        remedy = f"Restore _secrets/mask.key in the warehouse, or set {KEY_VARIABLE} to that key."
        raise ProjectError(cause, remedy, str(erasures_file(project)))
    return erasures.digests


@dataclass(frozen=True, slots=True)
class Sieve:
    source: Source
    key: str
    digests: frozenset[str]

    def finds(self, columns: Columns, unparsed: pa.Array) -> pa.Array:
        """A row that did not fit its header is theirs if any of its fields is their id."""
        import pyarrow as pa
        import pyarrow.compute as pc

        person = self.source.declared.person
        assert person

        def is_theirs(value: str) -> bool:
            return _digest(self.key, person.space, value, person.ignore_case) in self.digests

        def among(values: pa.Array, theirs: list[str]) -> pa.Array:
            return pc.is_in(values, pa.array(theirs, pa.string()))

        ragged = [line for line in unparsed.drop_null().to_pylist() if any(map(is_theirs, _FIELDS.split(line)))]
        found = (
            among(values, list(filter(is_theirs, values.unique().drop_null().to_pylist())))
            for values in self.named(columns, self.source.person_column)
        )
        return reduce(pc.or_, found, among(unparsed, ragged))

    def named(self, columns: Columns, name: str | None) -> list[pa.Array]:
        names = self.source.staged_names(view for view, _ in columns)
        return [values for view, values in columns if name in (view, names[view])]

    def totals(self, control: Control | None, columns: Columns, found: pa.Array) -> list[tuple[str | None, ...]]:
        """What each found row adds to its file's control totals: the keys, a count of one, and the amounts."""
        count = found.true_count
        if control is None or not count:
            return []

        def values_of(column: str) -> list[str | None]:
            own = self.named(columns, name := snake_case(column))
            return own[0].filter(found).to_pylist() if own and name != self.source.person_column else [None] * count

        keys, amounts = map(values_of, control.by.values()), map(values_of, control.totals.values())
        return list(zip(*keys, ["1"] * count, *amounts, strict=True))


def sieve_of(project: Project, source: Source) -> Sieve | None:
    digests = recorded_digests(project) if source.declared.person else None
    return Sieve(source, mask_key(project), digests) if digests else None


def _digest(key: str, space: str, value: str, ignore_case: bool) -> str:
    text = f"{space}\0{ignore_case}\0{value.strip().casefold() if ignore_case else value.strip()}"
    return hmac.digest(key.encode(), text.encode(), "sha256")[:16].hex()
