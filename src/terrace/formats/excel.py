"""One sheet of a workbook, with each cell as text."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, dropwhile, islice
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from terrace.formats.blocks import Block, Row, UnreadableFile, block_of, blocks_of
from terrace.formats.headers import TopRow, find_header, repeats_names
from terrace.formats.options import ReadOptions
from terrace.formats.values import plain_digits
from terrace.formats.xlsx import Cells, check_size, inspect_sheet

_SAMPLE_ROWS = 200


def read_excel(file: IO[bytes], options: ReadOptions) -> Iterator[Block]:
    check_size(file)
    try:
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            chosen = _choose_sheet(file, workbook, options.sheet)
    except CalamineError:
        cause = "the file is not a workbook, or is damaged or has a password."
        raise UnreadableFile(cause, "Set `format` if it is text under a workbook's name.") from None
    if chosen:
        sheet, marked = chosen
        try:
            yield from _read_sheet(_rows(sheet, marked, options.decimal), options)
        except UnreadableFile as error:
            place = ", ".join(filter(None, (f"sheet {sheet.name}", error.place)))
            raise UnreadableFile(error.cause, error.remedy, place) from None


def _choose_sheet(file: IO[bytes], book: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, Cells] | None:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]
        if not names:
            cause = f"the workbook has no sheet named {wanted}."
            raise UnreadableFile(cause, f"Set `sheet` to one of: {', '.join(sheet.name for sheet in sheets)}.")
    tables, notes = [], []
    for name in names:
        marked = inspect_sheet(file, name)
        sheet = book.get_sheet_by_name(name)
        if sheet.width > 1:
            tables.append((sheet, marked))
        elif sheet.width:
            notes.append((sheet, marked))
        if len(tables) > 1:
            break
    if len(tables or notes) > 1:
        raise UnreadableFile("several sheets hold data.", f"Set `sheet` to one of: {', '.join(names)}.")
    return next(iter(tables or notes), None)


def _rows(sheet: CalamineSheet, marked: Cells, decimal: str) -> Iterator[TopRow]:
    if uncalculated := [number for number, row in marked.items() if None in row.values()]:
        remedy = "Open the workbook in a spreadsheet and save it."
        raise UnreadableFile("a formula has no saved result.", remedy, f"row {min(uncalculated)}")
    # The rows start at the sheet's first, and the columns at the first that is used.
    left = sheet.start[1] if sheet.start else 0
    for number, values in enumerate(sheet.iter_rows(), 1):
        cells = [value if type(value) is str else _text(value, decimal) for value in values]
        for column, text in marked.get(number, {}).items():
            cells[column - left] = text or ""
        if "".join(cells).strip():
            yield TopRow(number, cells)


def _read_sheet(rows: Iterator[TopRow], options: ReadOptions) -> Iterator[Block]:
    top = list(islice(dropwhile(lambda row: row.number < (options.header_row or 1), rows), _SAMPLE_ROWS))
    if not top:
        return
    first = top[0] if options.header_row or options.columns else find_header(top, "row")
    header = options.columns or tuple(first.cells)
    if not options.columns or options.header_row or repeats_names(first.cells, header):
        top = [row for row in top if row.number > first.number]
    yield block_of(header)
    yield from blocks_of(header, (_fitted(row, len(header)) for row in chain(top, rows)))


def _fitted(row: TopRow, width: int) -> Row:
    if "".join(row.cells[width:]):
        return "\t".join(row.cells)
    return [*row.cells[:width], *[""] * (width - len(row.cells))]


def _text(value: object, decimal: str) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        # Excel keeps 15 digits. What follows them in a fraction is noise from binary arithmetic.
        digits = repr(value).removesuffix(".0") if value.is_integer() else f"{value:.15g}"
        return (plain_digits(digits) if "e" in digits else digits).replace(".", decimal)
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' if value.days < 0 else ''}{hours:02}{str(rest)[1:]}"
    return value.isoformat(" ") if isinstance(value, datetime) else str(value)
