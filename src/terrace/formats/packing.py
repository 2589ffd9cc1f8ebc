"""Opens plain, gzip and zip files as streams of bytes, and tells each one's format."""

import errno
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO

from terrace.formats import limits
from terrace.formats.blocks import UnreadableFile
from terrace.formats.options import Format, ReadOptions

_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".psv"), "csv"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    ".json": "json",
}
_ANY_TEXT = (".txt", ".dat")
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)|/$", re.IGNORECASE)
_DOCUMENT = re.compile(
    r"\.(md|rst|pdf|html?|docx?|rtf|png|jpe?g|md5|sha\d*|sig)$"
    r"|(^|[/_ -])read[_ -]?me[^/.]*(\.txt)?$",
    re.IGNORECASE,
)
_PERHAPS_DOCUMENT = re.compile(
    r"(^|/)(licen[cs]e|copyright|changelog|notes?|about|info|manifest|metadata)(\.txt)?$", re.IGNORECASE
)


class Unpacked(io.BufferedIOBase):
    """A stream that stops at the limit on unpacked size, and counts the line ends that it has handed out."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, packed_size: int) -> None:
        self.stream = stream
        self.packed_size = packed_size
        self.size = 0
        self.line_ends = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1, /) -> bytes:
        data = self.stream.read(-1 if size is None else size)
        self.size += len(data)
        self.line_ends += data.count(b"\n")
        limits.check_unpacked(self.size, self.packed_size)
        return data

    read1 = read


def format_of(name: str, options: ReadOptions) -> Format:
    if options.format:
        return options.format
    if options.widths:
        return "fixed_width"
    if _suffix(name) in _FORMATS:
        return _FORMATS[_suffix(name)]
    if _suffix(name) in _ANY_TEXT or options.delimiter:
        return "csv"
    remedy = "Set `format` to csv, tsv, json, jsonl, parquet, excel or fixed_width."
    raise UnreadableFile("the name's extension does not tell the format.", remedy)


def is_damage(error: Exception) -> bool:
    # In a damaged zip directory, a version reads as not implemented, and an offset as an invalid seek.
    kinds = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, NotImplementedError)
    return isinstance(error, kinds) or (isinstance(error, OSError) and error.errno == errno.EINVAL)


def is_gzip(stream: IO[bytes]) -> bool:
    # Browsers unpack a download and keep its name, so the extension cannot decide.
    start = stream.read(2)
    stream.seek(0)
    return start == b"\x1f\x8b"


def unpack(stream: IO[bytes], packed_size: int) -> Unpacked:
    return Unpacked(gzip.GzipFile(fileobj=stream, mode="rb") if is_gzip(stream) else stream, packed_size)


def data_members(path: Path, archive: zipfile.ZipFile, pattern: str | None) -> list[zipfile.ZipInfo]:
    files = [member for member in archive.infolist() if not _LITTER.search(member.filename)]
    if pattern:
        chosen = [member for member in files if _matches(member.filename, pattern)]
    else:
        chosen = [member for member in files if not _DOCUMENT.search(member.filename)]
        chosen = [member for member in chosen if not _PERHAPS_DOCUMENT.search(member.filename)] or chosen
        if len({_suffix(member.filename) in _FORMATS for member in chosen}) > 1:
            cause = f"it is unclear which members of the zip are data: {_listed(chosen)}."
            raise UnreadableFile(cause, 'Set `members` to a pattern such as "*.csv".')
    if files and not chosen:
        cause = f"the zip holds no {pattern or 'data file'}, only {_listed(files)}."
        raise UnreadableFile(cause, "Set `members` to a pattern that matches the data.")
    limits.check_unpacked(sum(member.file_size for member in chosen), path.stat().st_size)
    return chosen


@contextmanager
def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if _suffix(member.filename) == ".zip":
        raise UnreadableFile("a zip inside a zip is not read.", "Deliver the inner zip by itself.")
    try:
        stream = archive.open(member)
    except RuntimeError:
        cause = "it has a password, or is packed by a method such as Deflate64."
        raise UnreadableFile(cause, "Deliver it unpacked, or as an ordinary zip.") from None
    with stream:
        yield stream


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def _matches(name: str, pattern: str) -> bool:
    return any(fnmatchcase(part.lower(), pattern.lower()) for part in (name, PurePosixPath(name).name))


def _listed(members: list[zipfile.ZipInfo]) -> str:
    return ", ".join(member.filename for member in members[:8]) + (" and more" if len(members) > 8 else "")
