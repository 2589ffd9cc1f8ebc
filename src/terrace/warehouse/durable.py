"""File writes that a crash leaves either whole or absent."""

import os
import shutil
import uuid
from pathlib import Path

from terrace.buckets import BucketPath


def replace_file(path: Path, text: str, mode: int = 0o666) -> None:
    if isinstance(path, BucketPath):
        path.put(text.encode())
    else:
        _draft(path, text, mode).replace(path)


def create_file(path: Path, text: str, mode: int = 0o666) -> None:
    """Raises FileExistsError if another process got there first, which a rename would not."""
    if isinstance(path, BucketPath):
        path.put(text.encode(), IfNoneMatch="*")
        return
    draft = _draft(path, text, mode)
    try:
        path.hardlink_to(draft)
    finally:
        draft.unlink()


def move_file(source: Path, target: Path) -> None:
    if not isinstance(source, BucketPath):
        with source.open("rb") as stream:
            os.fsync(stream.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def copy_file(source: Path, target: Path) -> None:
    draft = target.with_name(f".{uuid.uuid4().hex}")
    draft.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as content, draft.open("wb") as copy:
        shutil.copyfileobj(content, copy)
    move_file(draft, target)


def remove(path: Path) -> None:
    """A whole folder, or a file on a disk, if it is there."""
    if isinstance(path, BucketPath):
        path.remove_tree()
    elif path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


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
