"""The largest files that are read. The limits keep one file from exhausting a worker."""

from terrace.formats.blocks import UnreadableFile

ROW_CHARACTERS = 32_000_000
COLUMNS = 20_000
NESTING = 100
UNPACKED_BYTES = 1 << 30
UNPACKED_RATIO = 250
WORKBOOK_BYTES = 1 << 29
SHEET_CELLS = 50_000_000


def row_too_long(line: int, remedy: str) -> UnreadableFile:
    return UnreadableFile(f"the row is longer than {ROW_CHARACTERS:,} characters.", remedy, f"line {line}")


def check_columns(count: int) -> None:
    if count > COLUMNS:
        remedy = "Check the `format` setting, or ask for the data with fewer columns and more rows."
        raise UnreadableFile(f"the file has more than {COLUMNS:,} columns.", remedy)


def check_unpacked(size: int, packed_size: int) -> None:
    if size > max(UNPACKED_BYTES, UNPACKED_RATIO * packed_size):
        cause = f"the file unpacks to over {UNPACKED_BYTES >> 30} GiB and over {UNPACKED_RATIO} times its size."
        raise UnreadableFile(cause, "If it is sound, deliver it unpacked.")
