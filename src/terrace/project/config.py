"""`conf/terrace.yml`: environments, locations, schedules, settings and Spark."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveInt

from terrace.names import PLAIN_NAME
from terrace.project.documents import Declared
from terrace.project.schedule import Schedule

CONFIG_FILE = "conf/terrace.yml"
PRODUCTION = "prod"

type Name = Annotated[str, Field(pattern=PLAIN_NAME)]
type Port = Annotated[int, Field(ge=1, le=65535)]


class Locations(Declared):
    landing: str = "landing"
    warehouse: str = "warehouse"
    extracts: str = "extracts"
    settle_seconds: NonNegativeFloat = 2


class Ports(Declared):
    """Where `terrace up` listens. Unless one is set, it takes the usual port or else any free one."""

    airflow: Port | None = None
    spark: Port | None = None
    jdbc: Port | None = None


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
    ports: Ports = Ports()

    def schedule_of(self, domain: str) -> Schedule:
        """The domain's own keys, over those under `default`."""
        own = self.schedules.get(domain, Schedule()).model_dump(exclude_unset=True)
        return self.schedules.get("default", Schedule()).model_copy(update=own)
