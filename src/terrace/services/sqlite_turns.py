"""Makes Airflow's processes take turns at their SQLite file. Each one imports this as its local settings."""

from typing import Any

from sqlalchemy import Connection, Engine, event

_WAIT_MILLISECONDS = 60_000


@event.listens_for(Engine, "engine_connect")
def _wait_for_other_writers(connection: Connection) -> None:
    _execute(connection, f"pragma busy_timeout = {_WAIT_MILLISECONDS}")


@event.listens_for(Engine, "savepoint")
def _lock_before_reading(connection: Connection, _name: Any) -> None:
    """A savepoint that reads and then writes fails at once if another process wrote in between.

    Airflow makes each run of a backfill that way, so a busy scheduler would cut the backfill short.
    """
    if not getattr(connection.connection.driver_connection, "in_transaction", True):
        _execute(connection, "begin immediate")


def _execute(connection: Connection, statement: str) -> None:
    if connection.dialect.name == "sqlite":
        cursor = connection.connection.cursor()
        cursor.execute(statement)
        cursor.close()
