"""Secrets in settings: `${NAME}` from the environment, and `${conn.ID.FIELD}` from an Airflow connection."""

import os
import re
from collections.abc import Callable

from terrace.errors import ProjectError
from terrace.redaction import hide

_REFERENCE = re.compile(r"\$\{(?:conn\.(?P<id>[\w-]+)\.(?P<field>[\w.]+)|(?P<name>\w+))\}")

connection_lookup: Callable[[str, str], str | None] | None = None
"""Gives a connection's field. Airflow's tasks set it."""


def reveal(text: str) -> str:
    """The text with its references filled in. From then on, terrace hides those values in its messages."""
    return _REFERENCE.sub(_value_of, text)


def _value_of(reference: re.Match[str]) -> str:
    # Outside Airflow, `${conn.shop_db.password}` is the variable SHOP_DB_PASSWORD.
    variable = reference["name"] or re.sub(r"\W", "_", f"{reference['id']}_{reference['field']}").upper()
    if reference["id"] and connection_lookup:
        value, remedy = connection_lookup(reference["id"], reference["field"]), "Add it to Airflow's connections."
    else:
        value, remedy = os.environ.get(variable), f"Set the environment variable {variable}."
    if value is None:
        raise ProjectError(f"{reference[0]} has no value.", remedy)
    hide(value)
    return value
