"""The `audit` database. Records wait in a spool, so that a run pays for one commit per audit table."""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from terrace.warehouse.delta_log import AddedFile, Commit, DeltaLog, Metadata, column_field
from terrace.warehouse.durable import move_file, replace_file

_COMMON = {"run_id": "string", "recorded_at": "timestamp", "table_name": "string"}
AUDIT_TABLES = {
    "runs": _COMMON | {"status": "string", "dates": "string", "rows": "long", "seconds": "double", "message": "string"},
    "row_counts": _COMMON | dict.fromkeys(("raw", "kept", "superseded", "rejected", "held", "erased"), "long"),
    "validations": _COMMON
    | dict.fromkeys(("expectation", "promise", "severity"), "string")
    | {"success": "boolean", "waived": "boolean", "unexpected_count": "long", "message": "string"},
    "failures": _COMMON
    | {"file": "string", "member": "string", "row": "long"}
    | dict.fromkeys(("column_name", "source_column", "value", "reason", "fate"), "string"),
    "deliveries": _COMMON
    | dict.fromkeys(("file", "file_hash", "event", "reason", "who"), "string")
    | {"delivery_date": "date", "load": "long", "rows": "long"},
    "waivers": _COMMON | dict.fromkeys(("expectation", "failure", "reason", "who"), "string"),
    "reads": _COMMON | dict.fromkeys(("who", "command"), "string"),
    "erasures": _COMMON | dict.fromkeys(("kind", "reason", "who"), "string") | {"rows": "long"},
}


@dataclass(frozen=True, slots=True)
class Audit:
    folder: Path
    run_id: str

    def record(self, kind: str, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        common = {"run_id": self.run_id, "recorded_at": datetime.now(UTC), "table_name": table}
        if records := [common | dict(row) for row in rows]:
            replace_file(self._spool(kind) / f"{uuid.uuid4().hex}.json", json.dumps(records, default=str))

    def record_file(self, kind: str, parquet: Path) -> None:
        """Takes over a Parquet file that already has the audit table's columns."""
        move_file(parquet, self._spool(kind) / f"{uuid.uuid4().hex}.parquet")

    def flush(self) -> None:
        """Commits the spool, with whatever a crashed run left in it. Doing so twice adds nothing."""
        if self.has_spooled("*"):
            for kind in AUDIT_TABLES:
                self._flush(kind)

    def has_spooled(self, kind: str) -> bool:
        return any(self.folder.glob(f"{kind}/_spool/[!.]*"))

    def _spool(self, kind: str) -> Path:
        return self.folder / kind / "_spool"

    def _flush(self, kind: str) -> None:
        spool, log = self._spool(kind), DeltaLog(self.folder / kind)
        # Notes are first gathered under a batch's name, so that a second attempt writes the same file again.
        if notes := list(spool.glob("[!.]*.json")):
            batch = spool / f"{uuid.uuid4().hex}.batch"
            batch.mkdir()
            for note in notes:
                note.replace(batch / note.name)
        for batch in spool.glob("*.batch"):
            _write_batch(batch, AUDIT_TABLES[kind])
        waiting, version = list(spool.glob("[!.]*.parquet")), log.latest_version() + 1
        if version and not waiting:
            return
        for file in waiting:
            if not (log.folder / file.name).exists():
                (log.folder / file.name).hardlink_to(file)
        fields = [column_field(n, t) for n, t in AUDIT_TABLES[kind].items()]
        added = [AddedFile(file.name, {}) for file in waiting]
        log.write(version, Commit(added, metadata=None if version else Metadata(fields), note=self.run_id))
        for file in waiting:
            file.unlink()
        log.checkpoint(version)


def _write_batch(batch: Path, columns: Mapping[str, str]) -> None:
    import pyarrow as pa

    from terrace.warehouse import parquet
    from terrace.warehouse.arrow_types import arrow_schema

    notes, target = list(batch.iterdir()), batch.with_suffix(".parquet")
    if notes and not target.exists():
        records = [record for note in notes for record in json.loads(note.read_bytes())]
        table = pa.table({name: [record.get(name) for record in records] for name in columns})
        draft = target.with_name(f".{target.name}")
        parquet.write(draft, table.cast(arrow_schema(columns)))
        move_file(draft, target)
    for note in notes:
        note.unlink()
    batch.rmdir()
