"""Decoded text, taken a line or a chunk at a time, with the number of the line reached."""

import codecs
import io
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Self, cast

from terrace.formats import limits
from terrace.formats.blocks import UnreadableFile
from terrace.formats.packing import Unpacked

# DOS programs end a file with Ctrl-Z.
BLANK = " \t\r\n\x1a"
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1 << 20
_SET_ENCODING = "Set `encoding` to the one it was saved in, such as cp1252 or utf-16."


class Lines:
    def __init__(self, text: IO[str]) -> None:
        self.text = text
        self.ahead: deque[str] = deque()
        self.taken = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self.ahead.popleft() if self.ahead else self._read_line(self.taken + 1)
        if not line:
            raise StopIteration
        self.taken += 1
        return line

    def skip_to(self, line: int) -> None:
        while self.taken < line - 1 and next(self, None):
            pass

    def sample(self) -> list[str]:
        """The next lines, from the first that is not blank. They are still to be taken."""
        for line in self:
            if line.strip(BLANK):
                self.give_back(line)
                break
        size = sum(map(len, self.ahead))
        while len(self.ahead) < _SAMPLE_LINES and size < _SAMPLE_CHARACTERS:
            if not (line := self._read_line(self.taken + len(self.ahead) + 1)):
                break
            self.ahead.append(line)
            size += len(line)
        # UTF-16 without a byte-order mark is also valid UTF-8, in which every other character is NUL.
        if self.ahead and self.ahead[0].count("\0") * 3 > len(self.ahead[0]):
            raise UnreadableFile("the text is full of NUL characters.", _SET_ENCODING, f"line {self.taken + 1}")
        return list(self.ahead)

    def take_chunk(self, size: int) -> str:
        """Whole lines, of about `size` characters."""
        chunk = "".join(self.ahead) + self.text.read(size)
        self.ahead.clear()
        self.taken += count_line_ends(chunk)
        rest = self._read_line(self.taken + 1)
        self.taken += count_line_ends(chunk[-1:] + rest) - count_line_ends(chunk[-1:])
        chunk += rest
        self.taken += bool(chunk) and chunk[-1] not in "\r\n"
        return chunk

    def give_back(self, text: str) -> None:
        lines = io.StringIO(text, newline="").readlines()
        self.ahead.extendleft(reversed(lines))
        self.taken -= len(lines)

    def _read_line(self, number: int) -> str:
        line = self.text.readline(limits.ROW_CHARACTERS + 1)
        if len(line) > limits.ROW_CHARACTERS:
            raise limits.row_too_long(number, "Check the `format` setting.")
        return line


def count_line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


@contextmanager
def open_lines(stream: Unpacked, encoding: str | None) -> Iterator[Lines]:
    encoding = encoding or "utf-8"
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        yield Lines(io.TextIOWrapper(cast(IO[bytes], stream), codec, newline=""))
    except UnicodeDecodeError as error:
        line = stream.line_ends - error.object.count(b"\n", error.start) + 1
        place = f"line {line}" if stream.line_ends else ""
        raise UnreadableFile(f"the file is not {encoding} text.", _SET_ENCODING, place) from None
