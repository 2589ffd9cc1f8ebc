"""How Airflow runs a domain."""

from pydantic import ConfigDict, NonNegativeInt, PositiveInt

from terrace.project.documents import Declared, Words


class Notify(Declared):
    """An Airflow notifier's class, by its full name. Every other key is an argument to it."""

    model_config = ConfigDict(extra="allow")

    notifier: str


class Schedule(Declared):
    schedule: str | None = "@daily"
    retries: NonNegativeInt = 2
    retry_delay_seconds: NonNegativeInt = 30
    timeout_minutes: PositiveInt = 120
    pool: str = "default_pool"
    assets: Words = ()
    notify: Notify | None = None
