"""Collects the conversions that a PySpark job asks for while the engine calls it."""

import re
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from traceback import walk_stack
from types import FrameType

from pyspark.sql import Column
from pyspark.sql import functions as F

from terrace.conversions.expressions import Target
from terrace.projection.terms import PLACEHOLDER, Conversion, Term

RECORDER: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def spelling(column: Column) -> str:
    """A Column's text is all that PySpark shows of it, both in-process and over Connect."""
    return repr(column).removeprefix("Column<'").removesuffix("'>")


def mentions(text: str) -> frozenset[str]:
    """Every word that may name a column: all but functions, aliases and types."""
    words = re.findall(r"\bAS \w+|\w+\(|(\w+)", text)
    return frozenset(name.lower() for name in (*words, *re.findall(r"`([^`]+)`", text)) if name)


@dataclass(frozen=True, slots=True)
class Recorder:
    file: str
    default_place: str
    conversions: dict[str, Conversion] = field(default_factory=dict)

    def record(self, argument: Column, to: Target) -> Column:
        name = f"{PLACEHOLDER}{len(self.conversions)}"
        self.conversions[name] = Conversion(Term(argument, mentions(spelling(argument)), self.place()), to)
        return F.expr(name)

    def needed_by(self, terms: Iterable[Term]) -> dict[str, Conversion]:
        needed = {name for term in terms for name in term.mentions}
        for name, conversion in reversed(self.conversions.items()):
            if name in needed:
                needed |= conversion.argument.mentions
        return {name: conversion for name, conversion in self.conversions.items() if name in needed}

    def place(self, innermost_first: Iterable[tuple[FrameType, int]] | None = None) -> str:
        """The line of the job's file that is running."""
        for frame, line in innermost_first or walk_stack(sys._getframe()):
            if frame.f_code.co_filename.replace("\\", "/").endswith(self.file):
                return f"{self.file}:{line}"
        return self.default_place
