"""File writes that a crash leaves either whole or absent."""

import os
import uuid
from pathlib import Path


def replace_file(path: Path, text: str, mode: int = 0o666) -> None:
    _draft(path, text, mode).replace(path)


def create_file(path: Path, text: str, mode: int = 0o666) -> None:
    """Raises FileExistsError if another process got there first, which a rename would not."""
    draft = _draft(path, text, mode)
    try:
        path.hardlink_to(draft)
    finally:
        draft.unlink()


def move_file(source: Path, target: Path) -> None:
    with source.open("rb") as stream:
        os.fsync(stream.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _draft(path: Path, text: str, mode: int) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError:
        draft.unlink(missing_ok=True)
        raise
    return draft
