"""Arrow's types for the Delta types that terrace writes without Spark."""

from collections.abc import Mapping

import pyarrow as pa

_TYPES = {
    "string": pa.string(),
    "long": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}


def arrow_schema(columns: Mapping[str, str]) -> pa.Schema:
    return pa.schema({name: _TYPES[kind] for name, kind in columns.items()})
