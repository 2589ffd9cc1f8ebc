"""Suppresses and rounds a product's counts, and keeps its rates from giving them away."""

from pyspark.sql import DataFrame
from pyspark.sql.types import IntegralType, NumericType

from terrace.errors import suggest
from terrace.names import quoted
from terrace.project.bases import Disclosure
from terrace.project.jobs import IS_SUPPRESSED, Job
from terrace.rulebook import Rule


def controlled(job: Job, rule: Disclosure, rows: DataFrame) -> DataFrame:
    declared = job.declared
    _require_classified(job, rule, rows)
    if not declared.counts:
        return rows
    types, step = dict(rows.dtypes), rule.round_to
    is_small = {name: f"abs({quoted(name)}) between 1 and {rule.suppress_below - 1}" for name in declared.counts}
    any_small = f"coalesce({' or '.join(is_small.values())}, false)"
    shown = {
        name: f"if({test}, null, cast(floor(({quoted(name)} + {step // 2}) / {step}BD) * {step} as {types[name]}))"
        for name, test in is_small.items()
    }
    formulas = declared.rates if isinstance(declared.rates, dict) else {}
    shown |= {name: f"if({any_small}, null, {quoted(name)})" for name in declared.rates if name not in formulas}
    rows = rows.selectExpr(*(f"{shown.get(n, quoted(n))} as {quoted(n)}" for n in types), f"{any_small} as _flag")
    names = dict.fromkeys((*types, *formulas))
    return rows.selectExpr(
        *(f"({formulas.get(n, quoted(n))}\n) as {quoted(n)}" for n in names), f"_flag as {IS_SUPPRESSED}"
    )


def _require_classified(job: Job, rule: Disclosure, rows: DataFrame) -> None:
    declared, types = job.declared, {field.name: field.dataType for field in rows.schema}

    def mistake(cause: str, remedy: str, key: str) -> Exception:
        return Rule.DISCLOSURE.broken(cause, remedy, job.place_of(key))

    blanked = () if isinstance(declared.rates, dict) else declared.rates
    for key, names in (("counts", declared.counts), ("rates", blanked), ("exact", declared.exact)):
        for name in (name for name in names if name not in types):
            raise mistake(f"`{key}` names {name}, which is not a column.", suggest(name, types, "Remove it."), key)
    for name in declared.counts:
        if not isinstance(types[name], IntegralType) or name in declared.grain:
            raise mistake(f"{name} is not a count.", "Name whole numbers that are not in the grain.", "counts")
    classified = {*declared.grain, *declared.counts, *declared.rates, *declared.exact}
    if unsaid := [name for name, kind in types.items() if isinstance(kind, NumericType) and name not in classified]:
        cause = f"the basis {job.basis} controls disclosure, and the job does not say what {', '.join(unsaid)} is."
        raise mistake(cause, "List each number under `counts`, `rates` or, if it counts nobody, `exact`.", "counts")
    if declared.rates and not declared.counts:
        raise mistake("a rate can be controlled only with its counts.", "Give them, under `counts`.", "rates")
    if blanked and rule.round_to > 1:
        remedy = f"Give its formula, as in `rates: {{{blanked[0]}: try_divide(part, whole)}}`."
        raise mistake(f"{blanked[0]} would give away the counts before rounding.", remedy, "rates")
