"""Secrets from Airflow's connections."""

import threading

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException
from airflow.sdk.log import mask_secret

# Tables build in several threads, and a task has one line to its supervisor.
_asking = threading.Lock()


def connection_field(connection_id: str, field: str) -> str | None:
    """`field` is an attribute, such as `password`, or `extra.KEY`."""
    with _asking:
        try:
            connection = Connection.get(connection_id)
        except AirflowNotFoundException:
            return None
        is_extra = field.startswith("extra.")
        value = (
            connection.extra_dejson.get(field.removeprefix("extra.")) if is_extra else getattr(connection, field, None)
        )
        if value is not None and is_extra:
            mask_secret(str(value))
    return None if value is None else str(value)
