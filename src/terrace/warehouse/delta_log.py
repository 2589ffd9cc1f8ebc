"""Commits finished Parquet files to a Delta table's log.

Spark's Delta writer cannot pause between writing and committing, which is where a gate belongs, and costs
over a second a commit. delta-rs cannot create a table with column mapping, which the lake's names need.
"""

import json
import time
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from terrace.buckets import BucketPath
from terrace.errors import PlatformError
from terrace.warehouse.durable import create_file

CHECKPOINT_INTERVAL = 10
_MAPPING = "delta.columnMapping.mode"


def column_field(name: str, kind: object) -> dict[str, Any]:
    return {"name": name, "type": kind, "nullable": True, "metadata": {}}


@dataclass(frozen=True, slots=True)
class Metadata:
    fields: Sequence[Mapping[str, Any]]
    description: str = ""
    partition_columns: tuple[str, ...] = ()
    properties: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class AddedFile:
    path: str
    statistics: Mapping[str, Any]
    partition: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Commit:
    """`metadata` is given when it is new. A commit that only rearranges rows does not change data."""

    added: Sequence[AddedFile]
    removed: Collection[str] = ()
    metadata: Metadata | None = None
    changes_data: bool = True
    note: str = ""
    id: str = field(default_factory=lambda: str(uuid.uuid4()))


@dataclass(frozen=True, slots=True)
class DeltaLog:
    folder: Path

    def entry(self, version: int) -> Path:
        return self.folder / "_delta_log" / f"{version:020}.json"

    def exists(self) -> bool:
        return any(self.folder.glob("_delta_log/[0-9]*.json"))

    def latest_version(self) -> int:
        return max((int(path.stem) for path in self.entry(0).parent.glob("[0-9]" * 20 + ".json")), default=-1)

    def holds(self, version: int, commit_id: str) -> bool:
        if not self.entry(version).exists():
            return False
        with self.entry(version).open() as lines:
            return commit_id in lines.readline()

    def live_files(self) -> set[str]:
        if self.latest_version() < 0:
            return set()
        return {unquote(path) for path in self.snapshot().get_add_actions().column("path").to_pylist()}

    def snapshot(self) -> Any:
        from deltalake import DeltaTable

        options = self.folder.account.delta_options if isinstance(self.folder, BucketPath) else None
        return DeltaTable(self.folder.as_uri(), storage_options=options)

    def write(self, version: int, commit: Commit) -> None:
        now = time.time_ns() // 1_000_000
        info = {"timestamp": now, "txnId": commit.id, "engineInfo": "terrace", "userMetadata": commit.note}
        operation: dict[str, Any] = {
            "operation": "WRITE" if commit.changes_data else "OPTIMIZE",
            "operationParameters": {},
        }
        actions: list[dict[str, Any]] = [{"commitInfo": info | operation}]
        if commit.metadata:
            actions += self._metadata_actions(version, commit.metadata, now)
        change = {"dataChange": commit.changes_data}
        actions += [{"remove": {"path": quote(path), "deletionTimestamp": now} | change} for path in commit.removed]
        for file in commit.added:
            added = {
                "path": quote(file.path),
                "partitionValues": file.partition,
                "size": (self.folder / file.path).stat().st_size,
                "modificationTime": now,
                "stats": json.dumps(file.statistics),
            }
            actions.append({"add": added | change})
        try:
            create_file(self.entry(version), "".join(json.dumps(action) + "\n" for action in actions))
        except FileExistsError:
            cause = "something other than terrace committed to the table during the build."
            raise PlatformError(cause, "Run again.", str(self.folder)) from None

    def checkpoint(self, version: int) -> None:
        if version and version % CHECKPOINT_INTERVAL == 0:
            self.snapshot().create_checkpoint()

    def forget_history(self) -> None:
        """Deletes every file and log entry that the current version does not need."""
        version, live = self.latest_version(), self.live_files()
        if version > 0:
            self.snapshot().create_checkpoint()
        for path in self.folder.rglob("*.parquet"):
            name = path.relative_to(self.folder).as_posix()
            if not name.startswith("_") and name not in live:
                path.unlink()
        for path in sorted(self.entry(0).parent.glob("[0-9]*")):
            if int(path.name.partition(".")[0]) < version:
                path.unlink()

    def _metadata_actions(self, version: int, metadata: Metadata, now: int) -> list[dict[str, Any]]:
        schema = json.dumps({"type": "struct", "fields": metadata.fields})
        earlier = self.snapshot() if version else None
        described = {
            "id": earlier.metadata().id if earlier else str(uuid.uuid4()),
            "description": metadata.description,
            "format": {"provider": "parquet", "options": {}},
            "schemaString": schema,
            "partitionColumns": metadata.partition_columns,
            "configuration": metadata.properties,
            "createdTime": earlier.metadata().created_time if earlier else now,
        }
        reader, writer = (2, 5) if _MAPPING in metadata.properties else (1, 2)
        protocol: dict[str, Any] = {"minReaderVersion": reader, "minWriterVersion": writer}
        if '"timestamp_ntz"' in schema:
            features = {"readerFeatures": ["timestampNtz"], "writerFeatures": ["timestampNtz"]}
            protocol = {"minReaderVersion": 3, "minWriterVersion": 7} | features
        is_raised = not earlier or earlier.protocol().min_reader_version < protocol["minReaderVersion"]
        return [*([{"protocol": protocol}] if is_raised else []), {"metaData": described}]
