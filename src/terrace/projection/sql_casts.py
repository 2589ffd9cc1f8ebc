"""Lifts each cast out of a SQL expression, as a strict conversion, and leaves a placeholder."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from terrace.conversions.expressions import Target, target
from terrace.errors import ProjectError
from terrace.projection.sql_pieces import Piece, split, written
from terrace.projection.sql_values import literal
from terrace.projection.terms import PLACEHOLDER, Conversion, Term

# Wraps a cast's argument so that it is null wherever SQL would not reach the cast. None inside a lambda.
type Guard = Callable[[str], str] | None

_TYPES = (
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "float",
    "double",
    "decimal",
    "boolean",
    "date",
    "timestamp",
)
_FUNCTIONS = {name: name for name in (*_TYPES, "time")} | {
    "to_date": "date",
    "to_time": "time",
    "to_timestamp": "timestamp",
    "to_timestamp_ltz": "timestamp",
    "to_timestamp_ntz": "timestamp_ntz",
}
_NOT_FUNCTIONS = {
    "and",
    "or",
    "not",
    "in",
    "like",
    "ilike",
    "rlike",
    "regexp",
    "between",
    "div",
    "from",
    "for",
}
_TEXT_TYPE = re.compile(r"(?:string|binary|(?:var)?char\(\d+\)|array|map|[<>,\s])+", re.IGNORECASE)


def _always(argument: str) -> str:
    return argument


def _within(guard: Guard, before: str, after: str) -> Guard:
    return guard and (lambda argument: guard(f"{before}{argument}{after}"))


@dataclass(slots=True)
class CastLifter:
    file: str
    parameters: Mapping[str, object]
    replaced: dict[int, str] = field(default_factory=dict)
    conversions: dict[str, Conversion] = field(default_factory=dict)
    _names: dict[tuple[str, Target, bool], str] = field(default_factory=dict)

    def term(self, body: str, pieces: Sequence[Piece]) -> Term:
        words = re.findall(r"""'(?:[^'\\]|\\.)*'|\bAS `[^`]*`$|\w+\(|`([^`]+)`|(\w+)""", body)
        names = frozenset((quoted or bare).lower() for quoted, bare in words)
        return Term(body, names, f"{self.file}:{pieces[0].token.line}")

    def lift(self, pieces: Sequence[Piece], guard: Guard = _always) -> str:
        if any(piece.word == "->" for piece in pieces):
            guard = None
        for word, decides in (("or", "true"), ("and", "false")):
            if len(operands := split(pieces, word)) > 1:
                lifted: list[str] = []
                for operand in operands:
                    lifted.append(self.lift(operand, guard))
                    guard = _within(guard, f"IF(({lifted[-1]}) <=> {decides}, NULL, ", ")")
                return f" {word} ".join(lifted)
        return self._operands(pieces, guard).strip()

    def _operands(self, pieces: Sequence[Piece], guard: Guard) -> str:
        """`done` holds finished text, and `operand` the value that a following `::` would apply to."""
        done, operand, rest = "", "", list(pieces)
        while rest:
            piece = rest.pop(0)
            ahead = rest[0] if rest else None
            if piece.word == "::" and ahead:
                sql_type = [rest.pop(0)]
                while rest and (rest[0].word == "(" or _is_open(sql_type, rest[0])):
                    sql_type.append(rest.pop(0))
                operand = self._cast("cast", operand, written(sql_type), piece, guard)
                continue
            is_suffix = piece.word in (".", "[") or operand.endswith(".")
            if piece.word == ":" and ahead and ahead.text in self.parameters and (piece.gap or not operand):
                text = literal(self.parameters[rest.pop(0).text])
            elif piece.is_name and ahead and ahead.word == "(" and not _is_keyword(piece):
                text = self._call(piece, rest.pop(0), guard)
            elif piece.word == "case":
                text = self._case(piece.inside, guard)
            elif piece.closer:
                text = f"{piece.text}{self._arguments(piece.inside, guard)}{piece.closer}"
            elif piece.word in ("date", "timestamp") and ahead and ahead.is_text:
                text = f"{piece.text} {rest.pop(0).text}"
            else:
                text = self.replaced.get(piece.token.start, piece.text)
            if is_suffix:
                operand += piece.gap + text
            elif text and re.match(r"[\w`'\"(]", text):
                done, operand = f"{done}{operand}{piece.gap}", text
            else:
                done, operand = f"{done}{operand}{piece.gap}{text}", ""
        return done + operand

    def _arguments(self, pieces: Sequence[Piece], guard: Guard) -> str:
        return ", ".join(self.lift(argument, guard) for argument in split(pieces, ","))

    def _case(self, pieces: Sequence[Piece], guard: Guard) -> str:
        branches, *otherwise = split(pieces, "else")
        subject, *whens = split(branches, "when")
        text = passed = f"CASE {self.lift(subject, guard)}"
        for number, when in enumerate(whens):
            test, result = split(when, "then")
            condition = self.lift(test, _within(guard, f"{passed} ELSE ", " END") if number else guard)
            taken = _within(guard, f"{passed} WHEN {condition} THEN ", " END")
            text += f" WHEN {condition} THEN {self.lift(result, taken)}"
            passed += f" WHEN {condition} THEN NULL"
        for result in otherwise:
            text += f" ELSE {self.lift(result, _within(guard, f'{passed} ELSE ', ' END'))}"
        return f"{text} END"

    def _call(self, function: Piece, brackets: Piece, guard: Guard) -> str:
        name, arguments = function.word, split(brackets.inside, ",")
        if name in ("cast", "try_cast"):
            value, sql_type = split(brackets.inside, "as")
            return self._cast(name, self.lift(value, guard), written(sql_type), function, guard)
        if (sql_type_name := _FUNCTIONS.get(name.removeprefix("try_"))) and len(arguments) <= 2:
            pattern = self._pattern(arguments[1]) if arguments[1:] else None
            return self._cast(name, self.lift(arguments[0], guard), sql_type_name, function, guard, pattern)
        lifted: list[str] = []
        for number, argument in enumerate(arguments):
            reached = guard
            if number and name in ("coalesce", "nvl", "ifnull"):
                reached = _within(guard, f"IF(coalesce({', '.join(lifted)}) IS NULL, ", ", NULL)")
            elif number and name in ("if", "nvl2"):
                before, after = (", ", ", NULL)") if number == 1 else (", NULL, ", ")")
                reached = _within(guard, f"{name}({lifted[0]}{before}", after)
            lifted.append(self.lift(argument, reached))
        return f"{function.text}({', '.join(lifted)})"

    def _pattern(self, pieces: Sequence[Piece]) -> str:
        match pieces:
            case [text] if text.is_text:
                return text.token.text
            case [Piece(text=":"), name] if isinstance(setting := self.parameters.get(name.text), str):
                return setting
        remedy = "Write it out, and use `case` to choose between several."
        raise ProjectError("a pattern cannot be computed.", remedy, f"{self.file}:{pieces[0].token.line}")

    def _cast(self, name: str, value: str, sql_type: str, at: Piece, guard: Guard, pattern: str | None = None) -> str:
        if _TEXT_TYPE.fullmatch(sql_type) or value.lower() == "null":
            return f"{name}({value} AS {'string' if sql_type.lower().strip() == 'time' else sql_type})"
        place = f"{self.file}:{at.token.line}"
        if guard is None:
            remedy = "Keep the elements as text, and convert them in a modelling job."
            raise ProjectError("a cast inside a lambda has no column to record its failure in.", remedy, place)
        try:
            to = target(sql_type.strip(), *[] if pattern is None else [pattern])
        except ProjectError as error:
            raise ProjectError(error.cause, error.remedy, place) from None
        key = (guard(value), to, not name.startswith("try_"))
        if key not in self._names:
            self._names[key] = f"{PLACEHOLDER}{len(self._names)}"
            argument = replace(self.term(value, [at]), body=key[0])
            after = self.term(key[0], [at]).mentions
            self.conversions[self._names[key]] = Conversion(argument, to, key[2], after)
        return self._names[key]


def _is_keyword(piece: Piece) -> bool:
    return piece.word in _NOT_FUNCTIONS or piece.word == "case"


def _is_open(sql_type: Sequence[Piece], ahead: Piece) -> bool:
    """Whether a type such as array<string> goes on."""
    text = written(sql_type)
    return text.count("<") > text.count(">") or (ahead.word == "<" and text.lower() in ("array", "map", "struct"))
