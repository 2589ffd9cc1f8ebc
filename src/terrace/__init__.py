"""terrace: a layered lakehouse that checks each layer's promise on every run."""

from collections.abc import Callable

from terrace.credentials import reveal

__all__ = ["reveal", "table"]


def table[Function: Callable[..., object]](**declaration: object) -> Callable[[Function], Function]:
    """Declare a PySpark job. It takes the same keys as a SQL job's header.

    terrace reads the declaration from the file without running it, so the function is returned as it is,
    and a unit test can call it with DataFrames.
    """
    return lambda function: function
