"""Opens DuckDB, and runs the queries that lie in `queries/`."""

import os
from importlib.resources import files
from typing import Any

import duckdb

Database = duckdb.DuckDBPyConnection
Row = dict[str, Any]


def open_database(folder: str) -> Database:
    """A database that downloads nothing, and spills into this folder when it is large."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "temp_directory": os.path.join(folder, "spill"),
        "memory_limit": "700MB",
        "threads": 2,  # Each thread needs buffers of its own, within that limit.
    }
    database = duckdb.connect(config=settings)
    return database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def query_text(name: str) -> str:
    return (files(__package__) / "queries" / f"{name}.sql").read_text("utf-8")


def rows_of(database: Database, name: str) -> list[Row]:
    """The rows that a query gives, each as a dict."""
    result = database.execute(query_text(name))
    columns = [column[0] for column in result.description or ()]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
