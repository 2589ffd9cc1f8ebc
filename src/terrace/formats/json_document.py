"""Walks a JSON document of any size, and has the standard library parse one record at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import IO

from terrace.formats import limits
from terrace.formats.blocks import BLOCK_CHARACTERS, UnreadableFile
from terrace.formats.lines import count_line_ends
from terrace.formats.values import Number, too_deep

DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=Number, parse_int=Number, parse_constant=Number, strict=False
)
_SPACE = re.compile(r"[ \t\r\n]*")
# A number, a keyword or an escape that the buffer's end cuts in two is no longer than this.
_CUT_TOKEN = 16


class Document:
    def __init__(self, start: str, rest: IO[str]) -> None:
        self.buffer = start
        self.rest = rest
        self.position = 0
        self.lines_before = 0

    def records(self, path: Sequence[str]) -> Iterator[tuple[object, int]]:
        """Each record at the path, with its length. Documents may follow each other in one file."""
        while self._peek():
            yield from self._records_at(path)

    def line(self) -> int:
        return self.lines_before + count_line_ends(self.buffer[: self.position]) + 1

    def _records_at(self, path: Sequence[str]) -> Iterator[tuple[object, int]]:
        if not path and self._peek() == "[":
            for _ in self._items("[", "]"):
                yield self._value()
        elif not path:
            value, size = self._value()
            if value is not None:
                yield value, size
        elif self._peek() == "{":
            yield from self._records_under(path)
        else:
            raise self._missing(path[0])

    def _records_under(self, path: Sequence[str]) -> Iterator[tuple[object, int]]:
        found = False
        for _ in self._items("{", "}"):
            key, _ = self._value()
            self._expect(":")
            if key == path[0]:
                found = True
                yield from self._records_at(path[1:])
            elif self._peek() == "[":
                for _ in self._items("[", "]"):
                    self._value()
            else:
                self._value()
        if not found:
            raise self._missing(path[0])

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _value(self) -> tuple[object, int]:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.position)
            except RecursionError:
                raise too_deep(f"line {self.line()}") from None
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (may_be_cut and self._read_more()):
                    self.position = error.pos
                    raise self._invalid(error.msg.removesuffix(" at").removesuffix(" starting")) from None
            else:
                if not (self._is_near_end(end) and self._read_more()):
                    size, self.position = end - self.position, end
                    return value, size

    def _is_near_end(self, position: int) -> bool:
        return position > len(self.buffer) - _CUT_TOKEN

    def _peek(self) -> str:
        while True:
            if space := _SPACE.match(self.buffer, self.position):
                self.position = space.end()
            if self.position < len(self.buffer) or not self._read_more():
                return self.buffer[self.position : self.position + 1]

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._invalid(f"Expecting '{mark}'")
        self.position += 1

    def _read_more(self) -> bool:
        if len(self.buffer) - self.position > limits.ROW_CHARACTERS:
            raise limits.row_too_long(self.line(), "If the rows are a list inside it, set `records` to its key.")
        if not (more := self.rest.read(BLOCK_CHARACTERS)):
            return False
        if more.endswith("\r"):
            more += self.rest.read(1)
        self.lines_before = self.line() - 1
        self.buffer, self.position = self.buffer[self.position :] + more, 0
        return True

    def _invalid(self, problem: str) -> UnreadableFile:
        remedy = "Have the file corrected, or set `format: jsonl` if each line is a record."
        return UnreadableFile(f"the JSON is invalid or cut short ({problem}).", remedy, f"line {self.line()}")

    def _missing(self, key: str) -> UnreadableFile:
        remedy = "Set `records` to the keys that lead to the list of rows, joined by dots."
        return UnreadableFile(f"the document has no key {key}.", remedy, f"line {self.line()}")
