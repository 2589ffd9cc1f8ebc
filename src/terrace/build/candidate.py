"""A table as it would be after its commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from terrace.build.frames import scan, sized
from terrace.warehouse.state import DataFile, TableState

if TYPE_CHECKING:
    from terrace.gates.judge import Judged


@dataclass(frozen=True, slots=True)
class Candidate:
    """`drafts` are the files not yet in the table's folder, by the path that they will have.

    `stored` is the files' schema, which in staging has columns that readers do not see. A repeated key can
    only be within `unproven`, or anywhere if that is None. `findings` are verdicts on what it was made from.
    """

    state: TableState
    folder: Path
    stored: StructType
    drafts: Mapping[str, Path] = field(default_factory=dict)
    unproven: Sequence[DataFile] | None = None
    findings: Sequence[Judged] = ()

    def path_of(self, file: DataFile) -> Path:
        return self.drafts.get(file.path, self.folder / file.path)

    def read(self, spark: SparkSession, files: Sequence[DataFile]) -> DataFrame:
        return sized(scan(spark, map(self.path_of, files), self.stored), sum(file.rows for file in files))
