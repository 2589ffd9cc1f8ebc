"""Strict conversion of text to dates, timestamps and times of day. The session's time zone must be UTC."""

from collections.abc import Sequence

from terrace.conversions.converter import SPACE, Converter, matches
from terrace.conversions.patterns import letters
from terrace.conversions.spellings import MOMENT, MONTHS, TIME, field, split_fields
from terrace.conversions.style import TextStyle
from terrace.names import sql_text

EXCEL_SERIAL = "Excel serial"
_EXCEL_EPOCH = 25569
_ISO_DATE = r"(?!0000)\d{4}-\d\d-\d\d"
_ISO_CLOCK = r"\d\d:\d\d:\d\d(\.\d{1,6})?"
_TOO_FINE = "finer than a microsecond"
_HAS_ZONE = f"concat({field('zone')}, {field('offset')}) <> ''"
_IS_TOO_FINE = f"length(rtrim('0', {field('fraction')})) > 6"


def date(style: TextStyle, typed: bool) -> Converter:
    def quick(text: str) -> str:
        plain = rf"^{_ISO_DATE}( {_ISO_CLOCK})?\z" if typed else rf"^{_ISO_DATE}\z"
        return f"IF({matches(text, plain)}, try_cast({text} AS date), NULL)"

    offset_is_zero = f"NOT {matches(field('offset'), '[1-9]')}"
    return Converter(
        quick,
        [("_f", split_fields("_t", MOMENT)), ("_d", _day(style))],
        f"IF({_weekday_agrees()} AND {_clock()} = '00:00:00' AND {offset_is_zero}, _d, NULL)",
        _day_reasons(style, "date"),
        "a date with a time of day; convert it to a timestamp, then take its date",
    )


def timestamp(style: TextStyle) -> Converter:
    def quick(text: str) -> str:
        zone = r"(Z|[-+]\d\d:\d\d)" + ("?" if style.timezone == "UTC" else "")
        plain = matches(text, rf"^{_ISO_DATE}[ T]{_ISO_CLOCK}{zone}\z")
        return f"IF({plain}, try_cast({text} AS timestamp), NULL)"

    written = f"try_cast(concat(cast(_d AS string), ' ', {_clock()}, {field('offset')}) AS timestamp)"
    epoch = (
        matches("_t", r"^\d{9,}\z"),
        "not a timestamp; for Unix time use timestamp_seconds on an integer",
    )
    instant, clock_changes = _from_local("_w", style.timezone)
    return Converter(
        quick,
        [("_f", split_fields("_t", MOMENT)), ("_d", _day(style)), ("_w", written)],
        f"IF({_weekday_agrees()}, IF({_HAS_ZONE}, _w, {instant}), NULL)",
        [epoch, *_day_reasons(style, "timestamp"), (_IS_TOO_FINE, _TOO_FINE), *clock_changes],
        "no such time of day or offset",
    )


def time(typed: bool) -> Converter:
    plain = r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d\z"
    return Converter(
        lambda text: f"IF({matches(text, plain)}, {text}, NULL)",
        [("_f", split_fields("_t", MOMENT if typed else TIME))],
        f"IF({field('hour')} <> '', {_clock()}, NULL)",
        [(f"{field('hour')} = ''", "not a time of day"), (_IS_TOO_FINE, _TOO_FINE)],
        "no such time of day",
    )


def by_patterns(kind: str, patterns: Sequence[str], style: TextStyle) -> Converter:
    """The first pattern that fits."""
    each = [_by_pattern(kind, pattern, style) for pattern in patterns]
    if len(each) == 1:
        return each[0]
    result = f"coalesce({', '.join(one.value('_text') for one in each)})"
    return Converter(None, [("_text", "_t")], result, [], f"not a {kind} with any of {'; '.join(patterns)}")


def _by_pattern(kind: str, pattern: str, style: TextStyle) -> Converter:
    used = frozenset() if pattern == EXCEL_SERIAL else letters(pattern, kind)
    trimmed = f"regexp_replace(_t, {sql_text(rf'^{SPACE}+|(?<!{SPACE}){SPACE}++\z')}, '')"
    written = f"try_to_timestamp({trimmed}, {sql_text(pattern)})"
    if pattern == EXCEL_SERIAL:
        # Five digits span 1927 to 2173, which leaves out bare years and Excel's false 29 February 1900.
        seconds = f"round((cast({trimmed} AS decimal(30, 20)) - {_EXCEL_EPOCH}) * 86400)"
        written = (
            f"IF({matches(trimmed, r'^[1-9]\d{4}(\.\d+)?\z')}, timestamp_seconds(cast({seconds} AS bigint)), NULL)"
        )
    too_fine = matches("_t", r"[.,]\d{6}0*[1-9]") if "S" * 7 in pattern else "false"
    result, reasons = "_w", [(too_fine, _TOO_FINE)]
    if kind == "date":
        result = "cast(_w AS date)"
    elif kind == "time":
        result = "substring(cast(_w AS string), 12)"
    elif used.isdisjoint("VzOXxZ"):
        result, clock_changes = _from_local("_w", style.timezone)
        reasons += clock_changes
    steps = [("_w", f"IF({too_fine}, NULL, {written})")]
    return Converter(None, steps, result, reasons, f"not a {kind} with the pattern {pattern}")


def _day(style: TextStyle) -> str:
    first, second = field("first"), field("second")
    if style.date_order:
        day, month = (first, second) if style.date_order == "dmy" else (second, first)
    else:
        low, high = (f"{pick}({_number(first)}, {_number(second)})" for pick in ("least", "greatest"))
        day, month = f"IF({high} > 12 OR {high} = {low}, {high}, NULL)", low
    named = f"find_in_set(left({field('month')}, 3), '{','.join(MONTHS)}')"
    stated = f"IF({named} > 0, cast({named} AS string), {field('month')}), {field('day')}"
    spelt = f"IF({first} = '', concat_ws('-', {stated}), concat({month}, '-', {day}))"
    return f"IF({field('year')} = '', NULL, try_cast(concat({field('year')}, '-', {spelt}) AS date))"


def _day_reasons(style: TextStyle, kind: str) -> list[tuple[str, str]]:
    first, second = _number(field("first")), _number(field("second"))
    short_year = matches("_t", rf"^{SPACE}*\d\d?[-/.\h](\d\d?|\p{{Alpha}}+)[-/.\h]\d\d(?!\d)")
    if style.date_order:
        order = (f"{first} > 0", f"no such date in the source's `date_order`, {style.date_order}")
    else:
        either = f"{first} BETWEEN 1 AND 12 AND {second} BETWEEN 1 AND 12"
        order = (
            either,
            "day and month could be either way round; set the source's `date_order` to dmy or mdy",
        )
    return [
        (
            f"{field('year')} = '' AND {short_year}",
            "the year has no century; give a pattern such as dd/MM/yy",
        ),
        (f"{field('year')} = ''", f"not a {kind}"),
        (f"_d IS NULL AND {order[0]}", order[1]),
        ("_d IS NULL", "no such date"),
        (f"NOT {_weekday_agrees()}", "the weekday does not agree with the date"),
    ]


def _weekday_agrees() -> str:
    return f"({field('weekday')} = '' OR {field('weekday')} = lower(dayname(_d)))"


def _number(digits: str) -> str:
    return f"cast(concat('0', {digits}) AS int)"


def _clock() -> str:
    """HH:mm:ss and any fraction, or null if there is no such time. With no time, it is midnight."""
    hour, half = _number(field("hour")), field("half")
    of_day = (
        f"CASE WHEN {half} = '' THEN IF({hour} < 24, {hour}, NULL) "
        f"WHEN {hour} BETWEEN 1 AND 12 THEN {hour} % 12 + IF({half} = 'p', 12, 0) END"
    )
    minute, seconds = field("minute"), field("seconds")
    whole = ", ':', ".join(f"lpad({part}, 2, '0')" for part in (of_day, minute, seconds))
    fraction = f"rtrim('.', rtrim('0', concat('.', {field('fraction')})))"
    return f"IF({minute} < '60' AND {seconds} < '60' AND NOT {_IS_TOO_FINE}, concat({whole}, {fraction}), NULL)"


def _from_local(local: str, timezone: str) -> tuple[str, list[tuple[str, str]]]:
    """The instant at which clocks in the zone showed `local`, and why there may not be just one."""
    if timezone == "UTC":
        return local, []
    zone = sql_text(timezone)
    earlier = f"to_utc_timestamp({local}, {zone})"
    # Spark picks the offset from before a clock change. The next day's offset gives the other reading.
    later = f"to_utc_timestamp({local} + INTERVAL 24 HOURS, {zone}) - INTERVAL 24 HOURS"
    skipped = f"from_utc_timestamp({earlier}, {zone}) <> {local}"
    repeated = f"{later} <> {earlier} AND from_utc_timestamp({later}, {zone}) = {local}"
    return f"IF({skipped} OR {repeated}, NULL, {earlier})", [
        (skipped, f"a local time that a clock change skips in {timezone}"),
        (repeated, f"a local time that a clock change repeats in {timezone}"),
    ]
