"""Takes a person's values out of what terrace has written about its runs: audit rows, reports and logs."""

import re
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa

from terrace.gates.pages import write_index
from terrace.gates.verdicts import Verdict
from terrace.warehouse import parquet
from terrace.warehouse.audit import AUDIT_TABLES, Audit
from terrace.warehouse.delta_log import AddedFile, Commit, DeltaLog
from terrace.warehouse.durable import remove

ERASED = "[erased]"
_FREE_TEXT = ("message", "failure", "reason", "value")


def mentions_of(values: Iterable[str]) -> re.Pattern[str]:
    """Each value as a whole word."""
    words = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])")


def scrub_audit(audit: Audit, mentions: re.Pattern[str], origins: Collection[tuple[str, int]]) -> None:
    """The failures of their own rows go altogether, as each holds a value from one."""
    audit.flush()
    for log in (DeltaLog(audit.folder / kind) for kind in AUDIT_TABLES):
        added, removed = [], []
        for path in log.live_files():
            with parquet.opened(log.folder / path) as file:
                rows = before = file.read()
            if "row" in rows.column_names:
                places = zip(rows["file"].to_pylist(), rows["row"].to_pylist(), strict=True)
                rows = rows.filter(pa.array((place not in origins for place in places), pa.bool_()))
            for name in set(_FREE_TEXT) & set(rows.column_names):
                texts = [text and mentions.sub(ERASED, text) for text in rows[name].to_pylist()]
                field = rows.schema.field(name)
                rows = rows.set_column(rows.schema.get_field_index(name), field, pa.array(texts, field.type))
            if rows != before:
                parquet.write(log.folder / (name := f"{uuid.uuid4().hex}.parquet"), rows)
                added.append(AddedFile(name, {}))
                removed.append(path)
        if removed:
            log.write(log.latest_version() + 1, Commit(added, removed, note=audit.run_id))
        if log.exists():
            log.forget_history()


def scrub_reports(folder: Path, mentions: re.Pattern[str]) -> None:
    """A table whose Data Docs mention the person loses its pages. Its next validation makes new ones."""
    for home in list(folder.glob("tables/*")):
        if any(
            mentions.search(path.read_text(encoding="utf-8")) for path in home.glob("*.json") if path.stem != "runs"
        ):
            remove(home)
            write_index(folder)


def scrub_logs(folder: Path, mentions: re.Pattern[str]) -> None:
    """In place and at the same length, because a running service still has its log open."""
    for path in (path for path in folder.rglob("*.log") if path.is_file()):
        with path.open("r+b") as log:
            while line := log.readline():
                text = line.decode(errors="surrogateescape")
                if mentions.search(text):
                    log.seek(-len(line), 1)
                    log.write(
                        mentions.sub(lambda found: "#" * len(found[0].encode()), text).encode(errors="surrogateescape")
                    )


def scrubbed(verdicts: Iterable[Verdict], mentions: re.Pattern[str]) -> tuple[Verdict, ...]:
    def clean(text: str | None) -> str | None:
        return text and mentions.sub(ERASED, text)

    return tuple(v.model_copy(update={"message": clean(v.message), "observed": clean(v.observed)}) for v in verdicts)
