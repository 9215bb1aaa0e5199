"""Opens DuckDB, and runs the queries that lie in `queries/`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import duckdb

from .errors import ReportError

Database = duckdb.DuckDBPyConnection
Row = dict[str, Any]

MEMORY_LIMIT = "700MB"  # Python and DuckDB's own code bring the process to about 1 GB.


@contextmanager
def open_database(folder: str) -> Iterator[Database]:
    """A database that downloads nothing, and spills into this folder when it is large."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "temp_directory": os.path.join(folder, "spill"),
        "memory_limit": MEMORY_LIMIT,
        "threads": 2,  # Each thread needs buffers of its own, within that limit.
    }
    with duckdb.connect(config=settings) as database:
        try:
            yield database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        # With only one writer, a commit can fail only for lack of room.
        except (duckdb.OutOfMemoryException, duckdb.TransactionException) as error:
            raise ReportError(
                f"These events do not fit into {MEMORY_LIMIT} of memory and the free space in "
                f"{os.path.dirname(folder)}. Give the report fewer files, or keep the events in "
                "ClickHouse, as docs/queries.md shows."
            ) from error


def query_text(name: str) -> str:
    return (files(__package__) / "queries" / f"{name}.sql").read_text("utf-8")


def rows_of(database: Database, name: str) -> list[Row]:
    """The rows that a query gives, each as a dict."""
    result = database.execute(query_text(name))
    columns = [column[0] for column in result.description or ()]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
