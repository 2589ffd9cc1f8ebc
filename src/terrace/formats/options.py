"""How a source says that its files are read."""

import io
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

type Format = Literal["csv", "tsv", "json", "jsonl", "parquet", "excel", "fixed_width"]


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quoted: bool = True
    sheet: str | None = None
    columns: tuple[str, ...] | None = Field(None, min_length=1)
    header_row: PositiveInt | None = None
    footer_rows: NonNegativeInt | None = None
    widths: tuple[PositiveInt, ...] | None = Field(None, min_length=1)
    short_lines: bool = False
    records: str | None = None
    members: str | None = None
    decimal: Literal[".", ","] = "."

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and io.TextIOWrapper(io.BytesIO(), encoding).encoding
        except LookupError:
            raise ValueError(f"{encoding} is unknown. Common ones are utf-8, cp1252 and utf-16") from None

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", r"\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise ValueError("a delimiter is one character other than a quote or a line break, or `tab`")
        return delimiter

    @field_validator("sheet", mode="before")
    @classmethod
    def _sheet_name(cls, sheet: object) -> object:
        # YAML reads `sheet: 2026` as a number.
        return str(sheet) if type(sheet) is int else sheet

    @model_validator(mode="after")
    def _a_width_for_each_column(self) -> Self:
        if self.columns and self.widths and len(self.columns) != len(self.widths):
            raise ValueError(f"there are {len(self.columns)} columns and {len(self.widths)} widths")
        return self
