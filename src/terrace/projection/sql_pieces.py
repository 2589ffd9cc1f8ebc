"""Splits SQL into nested pieces of its own text.

sqlglot changes casts, escapes and function arguments when it writes Spark SQL, so a job's expressions are
put back together from their own words and never generated from a syntax tree.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot.dialects.spark import Spark
from sqlglot.tokenizer_core import Token, TokenType

_CLOSERS = {"(": ")", "[": "]", "case": "end"}
_BEFORE_OPERAND = {"when", "then", "else", "and", "or", "not", "<>", "!=", "<=", ">=", "||", *".=<>+-*/"}
_TEXT = (TokenType.STRING, TokenType.RAW_STRING)


@dataclass(frozen=True, slots=True)
class Piece:
    """A token, or with `inside`, all from a bracket or `case` to its end. `gap` is the space before it."""

    token: Token
    text: str
    gap: str
    inside: Sequence[Piece] = ()

    @property
    def word(self) -> str:
        return " ".join(self.text.lower().split())

    @property
    def closer(self) -> str:
        return _CLOSERS.get(self.word, "")

    @property
    def is_text(self) -> bool:
        return self.token.token_type in _TEXT

    @property
    def is_name(self) -> bool:
        return self.token.token_type is TokenType.IDENTIFIER or self.text.isidentifier()


def read_pieces(query: str) -> list[Piece]:
    return _until("", _tokens(query))


def split(pieces: Sequence[Piece], word: str) -> list[list[Piece]]:
    parts: list[list[Piece]] = [[]]
    is_range = False
    for piece in pieces:
        if piece.word == word and not (word == "and" and is_range):
            parts.append([])
        else:
            parts[-1].append(piece)
        is_range = piece.word == "between" or (is_range and piece.word != "and")
    return parts


def written(pieces: Sequence[Piece]) -> str:
    return "".join(f"{p.gap}{p.text}{written(p.inside)}{p.closer}" for p in pieces)


def _tokens(query: str) -> Iterator[Piece]:
    end = -1
    for token in Spark().tokenize(query):
        # sqlglot gives a literal with a suffix, such as 10L, as three tokens over the same text.
        if token.start > end:
            yield Piece(token, query[token.start : token.end + 1], " " if token.start > end + 1 else "")
            end = token.end


def _until(closer: str, tokens: Iterator[Piece]) -> list[Piece]:
    pieces: list[Piece] = []
    for piece in tokens:
        # A raw column may well be called `end`.
        is_operand = not pieces or pieces[-1].word in _BEFORE_OPERAND
        if piece.word == closer and not (closer == "end" and is_operand):
            break
        inside = _until(piece.closer, tokens) if piece.closer else ()
        pieces.append(Piece(piece.token, piece.text, piece.gap, inside))
    return pieces
