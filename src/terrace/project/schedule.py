"""How Airflow runs a domain."""

from pydantic import NonNegativeInt, PositiveInt

from terrace.project.documents import Declared


class Schedule(Declared):
    schedule: str | None = "@daily"
    retries: NonNegativeInt = 2
    retry_delay_seconds: NonNegativeInt = 30
    timeout_minutes: PositiveInt = 120
    pool: str = "default_pool"
