"""`conf/terrace.yml`: environments, locations, schedules, settings and Spark."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt

from terrace.buckets import SCHEMES
from terrace.names import PLAIN_NAME
from terrace.project.documents import Declared, Words
from terrace.project.schedule import Schedule

CONFIG_FILE = "conf/terrace.yml"
OVERLAY_VARIABLE = "TERRACE_CONFIG"
PRODUCTION = "prod"


def _folder(location: str) -> str:
    if "://" in location:
        raise ValueError(
            "this must be a folder. Only `landing` and `warehouse` can be in a bucket, as s3://bucket/path"
        )
    return location


def _folder_or_bucket(location: str) -> str:
    return location if location.startswith(SCHEMES) else _folder(location)


type Folder = Annotated[str, AfterValidator(_folder)]
type FolderOrBucket = Annotated[str, AfterValidator(_folder_or_bucket)]
type Name = Annotated[str, Field(pattern=PLAIN_NAME)]
type Port = Annotated[int, Field(ge=1, le=65535)]


class S3(Declared):
    """What is left out comes from the usual AWS variables, files or role."""

    endpoint: str | None = None
    region: str | None = None
    access_key: str | None = None
    secret_key: str | None = None


class Locations(Declared):
    landing: FolderOrBucket = "landing"
    warehouse: FolderOrBucket = "warehouse"
    extracts: Folder = "extracts"
    runtime: Folder = ".terrace"
    s3: S3 = S3()
    settle_seconds: NonNegativeFloat = 2


class Ports(Declared):
    """Where `terrace up` listens. Unless one is set, it takes the usual port or else any free one."""

    airflow: Port | None = None
    spark: Port | None = None
    jdbc: Port | None = None


class Metastore(Declared):
    url: Annotated[str, Field(pattern=r"^(jdbc:postgresql:|thrift://|\$\{)")]
    user: str | None = None
    password: str | None = None


class SparkSettings(Declared):
    master: str = "local[*]"
    metastore: Metastore | None = None
    packages: tuple[Annotated[str, Field(pattern=r"^[\w.-]+:[\w.-]+:[\w.-]+$")], ...] = ()
    remote: str | None = None
    memory: Annotated[str, Field(pattern=r"^\d+[mg]$")] = "4g"
    threads: PositiveInt = 4
    conf: dict[str, str | bool | int | float] = {}

    @property
    def shares_catalog(self) -> bool:
        return bool(self.metastore or self.remote)

    @property
    def is_on_cluster(self) -> bool:
        return not self.master.startswith("local")


class Config(Declared):
    environment: Name = PRODUCTION
    environments: tuple[Name, ...] = (PRODUCTION, "dev")
    locations: Locations = Locations()
    schedules: dict[Name, Schedule] = {}
    settings: dict[Name, Any] = {}
    spark: SparkSettings = SparkSettings()
    ports: Ports = Ports()
    gold_readers: Words = ()

    def schedule_of(self, domain: str) -> Schedule:
        """The domain's own keys, over those under `default`."""
        given = self.schedules.get(domain, Schedule())
        own = {key: getattr(given, key) for key in given.model_fields_set}
        if given.assets:
            # A domain that waits for assets must not also start without them, unless it says so.
            own = {"schedule": None} | own
        return self.schedules.get("default", Schedule()).model_copy(update=own)
