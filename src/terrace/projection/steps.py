"""The mechanism under both languages: a chain of selects that keeps each failed conversion beside its row.

A job's expressions name each conversion by a placeholder column. A step computes the placeholders, then the
job's columns, and keeps the text of each failure in a hidden column.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame

from terrace.conversions.converter import Converter, failed_text
from terrace.conversions.expressions import as_text, converter
from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError, suggest
from terrace.names import quoted
from terrace.projection.analysis import refuse_implicit_casts, select
from terrace.projection.recording import spelling
from terrace.projection.rules import Limit, UnknownColumn, check_distinct_names, check_output_name
from terrace.projection.terms import PLACEHOLDER, Conversion, Term

_KEYWORDS = {"case", "when", "then", "else", "end", "and", "or", "not", "is", "in", "null", "true", "false", "like"}
_COPY = re.compile(r"(\(|trim\()*(`[^`]+`|\w+)\)*( AS (`[^`]+`|\w+))*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Lineage:
    """Where a value was written, the raw columns that it reads, and the checks that it passed through.

    A copy is one raw column, at most renamed, trimmed or converted.
    """

    place: str
    reads: frozenset[str]
    checks: frozenset[Check] = frozenset()
    is_copy: bool = True
    converted_to: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    """A recorded conversion. `column` holds its text in the rows where it failed."""

    column: str
    converter: Converter
    reads: frozenset[str]


@dataclass(frozen=True, slots=True)
class Step:
    """A step `is_open` while its source has had no delivery, and then any column that the job names is there."""

    frame: DataFrame
    style: TextStyle
    raw_columns: tuple[str, ...]
    carry: tuple[str, ...]
    columns: Mapping[str, Lineage]
    checks: tuple[Check, ...] = ()
    is_open: bool = False

    def select(self, terms: Sequence[Term], conversions: Mapping[str, Conversion]) -> Self:
        """`conversions` are by placeholder, each after those that it reads."""
        if self.is_open and (guessed := self._guessed(terms, conversions)):
            frame = self.frame.selectExpr("*", *(f"cast(NULL AS string) AS {quoted(name)}" for name in guessed))
            return replace(self, frame=frame, columns={**self.columns, **guessed}).select(terms, conversions)
        frame, checks = self.frame, list(self.checks)
        hidden = [*map(quoted, self.carry), *(check.column for check in checks)]
        known = {name.lower(): lineage for name, lineage in self.columns.items()}
        for level in _levels(conversions):
            inputs = [_input(conversion, f"{name}_input") for name, conversion in level.items()]
            frame = self._select(frame, ["*"], inputs)
            types, values = dict(frame.dtypes), []
            for name, conversion in level.items():
                sql_type = types[f"{name}_input"]
                text = as_text(f"{name}_input", conversion.to, sql_type)
                chosen = converter(conversion.to, self.style, typed=not sql_type.startswith("string"))
                values.append(f"{chosen.value(text)} AS {name}")
                known[name] = lineage = replace(_lineage(conversion.argument, known), converted_to=conversion.to.kind)
                if conversion.is_recorded:
                    checks.append(check := Check(f"_failed_{len(checks)}", chosen, lineage.reads))
                    hidden.append(f"{failed_text(text, name)} AS {check.column}")
                    known[name] = replace(lineage, checks=lineage.checks | {check})
            frame = frame.selectExpr("*", *values)
        # An origin column is in every step already, so selecting it as it is adds nothing.
        origin = {quoted(name): name for name in self.carry}
        kept = [origin.get(term.body) if isinstance(term.body, str) else None for term in terms]
        frame = self._select(frame, hidden, [t for t, name in zip(terms, kept, strict=True) if not name])
        made = frame.columns[len(hidden) :]
        if len(made) != kept.count(None):
            raise Limit.STAR.broken_by("an expression that stands for several", terms[0].place)
        names = [name or made.pop(0) for name in kept]
        for name, term, is_origin in zip(names, terms, kept, strict=True):
            if PLACEHOLDER in name:
                raise ProjectError("a converted column has no name.", "Give it an alias.", term.place)
            if not is_origin and (name in self.carry or name in hidden):
                check_output_name(name, term.place)
        check_distinct_names(names, [term.place for term in terms])
        columns = {name: _lineage(term, known) for name, term in zip(names, terms, strict=True)}
        return replace(self, frame=frame, columns=columns, checks=tuple(checks))

    def unknown(self, name: str, place: str) -> ProjectError:
        if name.lower() in self.raw_columns:
            return ProjectError(f"an earlier step of the job left out {name}.", "Keep it there.", place)
        remedy = suggest(name, {*self.columns, *self.carry}, f"The columns are {', '.join(self.columns)}.")
        return UnknownColumn(f"there is no column named {name}.", remedy, place, name.lower())

    def _guessed(self, terms: Sequence[Term], conversions: Mapping[str, Conversion]) -> dict[str, Lineage]:
        every = (*terms, *(conversion.argument for conversion in conversions.values()))
        taken = {name.lower() for name in (*self.columns, *self.carry, *conversions)}
        places = {name: term.place for term in every for name in term.mentions - taken if name.isidentifier()}
        return {name: Lineage(place, frozenset([name]) - _KEYWORDS) for name, place in places.items()}

    def _select(self, frame: DataFrame, own: Sequence[str], terms: Sequence[Term]) -> DataFrame:
        try:
            selected = select(frame, [*own, *(term.body for term in terms)])
            refuse_implicit_casts(frame, terms)
        except (AnalysisException, ParseException, ProjectError) as error:
            # Spark does not say which expression it means, so halving finds the first that fails.
            if len(terms) > 1:
                self._select(frame, own, terms[: len(terms) // 2])
                self._select(frame, own, terms[len(terms) // 2 :])
            raise (error if isinstance(error, ProjectError) else self._mistake(error, terms[0].place)) from None
        return selected

    def _mistake(self, error: AnalysisException | ParseException, place: str) -> ProjectError:
        condition = error.getCondition() or ""
        if condition.startswith("UNRESOLVED_COLUMN"):
            name = (error.getMessageParameters() or {})["objectName"]
            return self.unknown(name.strip("`").split("`.`")[0], place)
        if condition == "MISSING_GROUP_BY":
            return Limit.AGGREGATE.broken_by("an aggregate", place)
        message = re.split(r"\s*SQLSTATE|\n", str(error).strip())[0]
        return ProjectError(f"Spark cannot read this column: {message}", "Correct the expression.", place)


def _input(conversion: Conversion, name: str) -> Term:
    term = conversion.argument
    body = f"{term.body} AS {name}" if isinstance(term.body, str) else term.body.alias(name)
    return Term(body, term.mentions | conversion.after, term.place)


def _levels(conversions: Mapping[str, Conversion]) -> list[dict[str, Conversion]]:
    """Groups that can each be one select, because they read only earlier groups."""
    depths: dict[str, int] = {}
    for name, conversion in conversions.items():
        needs = conversion.argument.mentions | conversion.after
        depths[name] = 1 + max((depths.get(need, 0) for need in needs), default=0)
    return [
        {name: conversion for name, conversion in conversions.items() if depths[name] == depth}
        for depth in sorted(set(depths.values()))
    ]


def _lineage(term: Term, known: Mapping[str, Lineage]) -> Lineage:
    read = [known[name] for name in term.mentions if name in known]
    reads = frozenset(name for lineage in read for name in lineage.reads)
    text = term.body if isinstance(term.body, str) else spelling(term.body)
    is_copy = len(read) == 1 and read[0].is_copy and bool(_COPY.fullmatch(text))
    checks = frozenset(check for lineage in read for check in lineage.checks)
    return Lineage(term.place, reads, checks, is_copy, read[0].converted_to if is_copy else "")
