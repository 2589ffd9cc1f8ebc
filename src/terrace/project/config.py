"""`conf/terrace.yml`: environments, locations, schedules, settings and Spark."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from terrace.names import PLAIN_NAME
from terrace.project.documents import Declared

CONFIG_FILE = "conf/terrace.yml"
PRODUCTION = "prod"

type Name = Annotated[str, Field(pattern=PLAIN_NAME)]


class Locations(Declared):
    landing: str = "landing"
    warehouse: str = "warehouse"
    extracts: str = "extracts"
    settle_seconds: NonNegativeFloat = 2


class Schedule(Declared):
    schedule: str | None = "@daily"
    retries: NonNegativeInt = 2
    retry_delay_seconds: NonNegativeInt = 30
    timeout_minutes: PositiveInt = 120
    pool: str = "default_pool"


class SparkSettings(Declared):
    remote: str | None = None
    memory: Annotated[str, Field(pattern=r"^\d+[mg]$")] = "4g"
    threads: PositiveInt = 4
    conf: dict[str, str | bool | int | float] = {}


class Config(Declared):
    environment: Name = PRODUCTION
    environments: tuple[Name, ...] = (PRODUCTION, "dev")
    locations: Locations = Locations()
    schedules: dict[Name, Schedule] = {}
    settings: dict[Name, Any] = {}
    spark: SparkSettings = SparkSettings()

    def schedule_of(self, domain: str) -> Schedule:
        """The domain's own keys, over those under `default`."""
        own = self.schedules.get(domain, Schedule()).model_dump(exclude_unset=True)
        return self.schedules.get("default", Schedule()).model_copy(update=own)
