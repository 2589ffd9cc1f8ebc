"""How a source spells dates, numbers and times."""

from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, field_validator


class TextStyle(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] = "."
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _is_a_region(cls, name: str) -> str:
        # Short names are refused because Python and Java disagree on them, and EST never keeps summer time.
        if name == "UTC":
            return name
        try:
            if "/" in name and name[0].isupper() and ZoneInfo(name):
                return name
        except ZoneInfoNotFoundError, ValueError, OSError:
            pass
        raise ValueError(f"{name} is not a time zone; give UTC or a region such as Europe/London")
