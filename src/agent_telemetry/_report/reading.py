"""Reads files of events into the table `events`, with DuckDB's own readers."""

import glob
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb

from .database import Database, query_text
from .errors import FORMS, ReportError
from .files import Source

KEYS = (
    *("event", "event_id", "event_time", "program_version"),
    *("run_id", "run_program", "run_command", "run_exit_code", "run_duration_ms", "run_help"),
    *("run_error", "run_cause", "run_outcome", "run_options", "run_mistake", "run_mistake_name"),
    *("tool_name", "tool_outcome", "tool_duration_ms", "tool_mistake", "tool_mistake_name"),
    *("ai_agent_name", "ai_agent_operator", "ai_agent_conversation"),
    *("ai_agent_caller_name", "ai_agent_caller_operator", "ai_agent_caller_conversation"),
)
"""The keys that the report reads. All are read as text, or the version 1.10 would become 1.1."""


def _for_each_key(expression: str) -> str:
    return ", ".join(expression.format(key=key) for key in KEYS)


# A table's export has an empty text where the event had no key.
_FLAT_LINES = f"""
    SELECT {_for_each_key("nullif({key}, '') AS {key}")}, resourceLogs IS NOT NULL AS is_otlp
    FROM read_ndjson($path, ignore_errors = true, hive_partitioning = false,
        columns = {{{_for_each_key("{key}: 'TEXT'")}, resourceLogs: 'STRUCT(schemaUrl TEXT)[]'}})
"""
_OTLP_LINES = f"""
    SELECT {_for_each_key("nullif(vals[list_position(keys, '{key}')], '') AS {key}")}, false AS is_otlp
    FROM (
        SELECT [a.key FOR a IN record.attributes] AS keys,
            [coalesce(a.value.stringValue, a.value.intValue, a.value.doubleValue, a.value.boolValue)
                FOR a IN record.attributes] AS vals
        FROM (SELECT unnest(scope.logRecords) AS record
        FROM (SELECT unnest(resource.scopeLogs) AS scope
        FROM (SELECT unnest(resourceLogs) AS resource
        FROM read_ndjson($path, ignore_errors = true, hive_partitioning = false, columns = {{
            resourceLogs: 'STRUCT(scopeLogs STRUCT(logRecords STRUCT(attributes STRUCT(key TEXT,
                value STRUCT(stringValue TEXT, intValue TEXT, doubleValue TEXT, boolValue TEXT)
            )[])[])[])[]'}}))))
    )
"""
_TABLE = f"""
    SELECT {_for_each_key("nullif(trim({key}::TEXT), '') AS {key}")}, false AS is_otlp
    FROM (FROM {{reader}} UNION ALL BY NAME SELECT {_for_each_key("NULL::TEXT AS {key}")} WHERE false)
"""
_CSV = _TABLE.format(
    reader="read_csv($path, all_varchar = true, header = true, normalize_names = true, "
    r"nullstr = ['', '\N'], hive_partitioning = false)"
)
_READERS = {
    ".csv": _CSV,
    ".tsv": _CSV,
    ".parquet": _TABLE.format(reader="read_parquet($path, hive_partitioning = false)"),
}


class Reading(NamedTuple):
    """What the files held beside events."""

    skipped: int  # The lines that are no event of ours.
    files_without_events: list[str]


def read_events(
    database: Database, sources: list[Source], show_file: Callable[[Path], None]
) -> Reading:
    """Fill the table `events`, or raise ReportError if a source has no event."""
    nothing = f"SELECT {_for_each_key('NULL::TEXT AS {key}')}, false AS is_otlp WHERE false"
    database.execute(f"CREATE TABLE events AS {_typed(nothing)}")
    skipped, without_events = 0, []
    for source in sources:
        problems = []
        for path in source.files:
            show_file(path)
            try:
                skipped += _read_file(database, path)
            except _NoEvents as problem:
                problems.append(f"{path}: {problem}")
                without_events.append(str(path))
        if len(problems) == len(source.files):
            is_named = source.is_one_file or len(problems) == 1
            first = problems[0] if is_named else f"{source.argument}: no file there has an event."
            raise ReportError(f"{first} {FORMS}")
    return Reading(skipped, without_events)


class _NoEvents(Exception):  # noqa: N818
    """A file gave no event. The message says why."""


def _read_file(database: Database, path: Path) -> int:
    """Add a file's events to the table, and return the number of its other lines."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        kinds = _insert(database, _READERS.get(ending, _FLAT_LINES), path)
        if kinds.pop("otlp", 0):
            for kind, count in _insert(database, _OTLP_LINES, path).items():
                kinds[kind] = kinds.get(kind, 0) + count
    except duckdb.Error as error:
        raise ReportError(f"{path}: {str(error).splitlines()[0]} {FORMS}") from error
    if kinds.get("no_run_id") and not kinds.get("run"):
        raise ReportError(f"{path}: its runs lack the key run_id. {FORMS}")
    if not (kinds.get("run") or kinds.get("tool_call")):
        raise _NoEvents(
            "no line has the key event, with run_started, run_finished or tool_finished."
        )
    return kinds.get(None, 0) + kinds.get("no_run_id", 0)


def _insert(database: Database, reader: str, path: Path) -> dict[str | None, int]:
    """Add what a reader gives to the table, and return the number of new rows of each kind."""
    [(first,)] = database.execute("SELECT count(*) FROM events").fetchall()
    # DuckDB takes every path for a glob, and a relative one may look like a url.
    escaped = glob.escape(str(path.absolute()))
    database.execute(f"INSERT INTO events {_typed(reader)}", {"path": escaped})
    counting = "SELECT kind, count(*) FROM events WHERE rowid >= ? GROUP BY kind"
    return dict(database.execute(counting, [first]).fetchall())


def _typed(reader: str) -> str:
    """The query that gives the table's rows from a reader's. An OTLP line is only marked."""
    marked = f"SELECT * REPLACE (if(is_otlp, 'resourceLogs', event) AS event) FROM ({reader})"
    return f"WITH raw_events AS ({marked}) {query_text('events')}"
