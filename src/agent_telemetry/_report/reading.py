"""Reads files of events into the table `events`, with DuckDB's own readers."""

import glob
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import duckdb

from . import readers
from .database import Database, query_text
from .errors import FORMS, ReportError
from .files import Source

Kinds = Counter[str | None]
"""How many rows there are of each `kind` in events.sql. None counts the lines with no event."""


_NO_EVENT = "no line has the key event, with run_started, run_finished or tool_finished."


class Reading(NamedTuple):
    """What the files held beside events."""

    skipped: int  # The lines that are no event of ours.
    files_without_events: list[str]  # A file that cannot be read is among these.


class _NoEvents(Exception):  # noqa: N818
    """A file gave no event. The message says why."""


def read_events(
    database: Database, sources: list[Source], show_file: Callable[[Path], None], scratch: Path
) -> Reading:
    """Fill the table `events`, or raise ReportError if a source has no event."""
    database.execute(f"CREATE TABLE events AS {_typed(readers.NO_ROWS)}")
    skipped, without_events = 0, []
    problem_of: dict[Path, str | None] = {}  # By real path, so that each file is read only once.
    for source in sources:
        for path in source.files:
            show_file(path)
            if (real := path.resolve()) not in problem_of:
                try:
                    skipped += _read_file(database, path, scratch)
                    problem_of[real] = None
                except _NoEvents as problem:
                    problem_of[real] = str(problem)
                    without_events.append(str(path))
        problems = [problem_of[path.resolve()] for path in source.files]
        if all(problems):
            what = f"{source.argument}: no file there has an event."
            if source.is_one_file:
                what = f"{source.argument}: {problems[0]}"
            elif problems:
                what += f" In {source.files[0]}, {problems[0]}"
            raise ReportError(f"{what} {FORMS}")
    return Reading(skipped, without_events)


def _read_file(database: Database, path: Path, scratch: Path) -> int:
    """Add a file's events to the table, and return the number of its other lines."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    database.begin()  # A file adds all its events or none.
    try:
        if ending == ".parquet":
            kinds = _insert(database, readers.PARQUET, path)
        elif ending in (".csv", ".tsv"):
            kinds = _insert_csv(database, path, scratch)
        else:
            kinds = _insert_json(database, path, scratch)
        if kinds["no_run_id"] and not kinds["run"]:
            raise _NoEvents("the runs lack the key run_id.")
        if not (kinds["run"] or kinds["tool_call"]):
            raise _NoEvents(_NO_EVENT)
    except _NoEvents:
        database.rollback()
        raise
    except (duckdb.InterruptException, duckdb.OutOfMemoryException, duckdb.TransactionException):
        raise  # The file is not at fault, and a report without the file would be wrong.
    except duckdb.Error as error:
        database.rollback()
        reason = str(error).partition("\n")[0].rstrip(". ")
        raise _NoEvents(f"the content cannot be read ({reason}).") from error
    database.commit()
    return kinds[None] + kinds["no_run_id"]


def _insert_json(database: Database, path: Path, scratch: Path) -> Kinds:
    """Add a file's flat and OTLP lines."""
    kinds = Kinds()
    if lost := _line_lost_to_a_bom(database, path):
        kinds = _insert_lines(database, _file_of(lost, scratch))
        kinds[None] -= 1  # The whole file counts this line again, as one with no event.
    kinds.update(_insert_lines(database, path))
    return kinds


def _line_lost_to_a_bom(database: Database, path: Path) -> str:
    """The first line, if the JSON reader finds no event there.

    Before version 2, DuckDB's JSON reader rejects a line that starts with a byte order mark.
    Its CSV reader drops the mark.
    """
    if not duckdb.__version__.startswith("1."):
        return ""
    is_lost = f"SELECT event IS NULL AND NOT is_otlp FROM ({readers.FLAT_LINES}) LIMIT 1"
    if database.execute(is_lost, _naming(path)).fetchall() == [(True,)]:
        # An error on the file's own connection would end that file's transaction.
        with suppress(duckdb.InvalidInputException), database.cursor() as aside:
            return _first_line(aside, path, is_lenient=False)
    return ""


def _first_line(database: Database, path: Path, *, is_lenient: bool) -> str:
    """A file's first line. A lenient read passes over lines that are not UTF-8."""
    rows = database.execute(readers.FIRST_LINE, _naming(path) | {"lenient": is_lenient}).fetchall()
    return "".join(line or "" for (line,) in rows).strip()


def _file_of(line: str, scratch: Path) -> Path:
    with NamedTemporaryFile("wb", dir=scratch, delete=False) as file:
        file.write(line.encode() + b"\n")
    return Path(file.name)


def _insert_lines(database: Database, path: Path) -> Kinds:
    kinds = _insert(database, readers.FLAT_LINES, path)
    if kinds.pop("otlp", 0):
        records = _insert(database, readers.OTLP_LINES, path)
        if records[None] or not records:  # A line holds many records, and we count lines.
            counting = database.execute(readers.OTLP_LINES_WITHOUT_EVENTS, _naming(path))
            [(records[None],)] = counting.fetchall()
        kinds.update(records)
    return kinds


def _insert_csv(database: Database, path: Path, scratch: Path) -> Kinds:
    """Add a table's rows. A broken row counts as a line with no event."""
    if not (header := _first_line(database, path, is_lenient=True)):
        return Kinds()
    # DuckDB finds the layout from the header alone, since one broken row would mislead it.
    layout = database.execute(readers.LAYOUT, _naming(_file_of(header, scratch)))
    [(delimiter, described)] = layout.fetchall()
    # DuckDB puts an underscore before a name that is a word of SQL, such as `event`.
    columns = {re.sub("^_event$", "event", each["name"]): "TEXT" for each in described}
    last = _last_row(database)
    kinds = _insert(database, readers.CSV, path, delimiter=delimiter, columns=columns)
    for (line,) in database.execute(readers.OPEN_QUOTES).fetchall():
        raise _NoEvents(f"a quote in line {line} is not closed, and hides the lines after it.")
    [(broken,)] = database.execute("SELECT count(DISTINCT line) FROM reject_errors").fetchall()
    database.execute("DROP TABLE reject_errors; DROP TABLE reject_scans")
    kinds[None] += broken
    commas = r"SELECT avg((version ~ '\d+,\d+')::INT) > 0.5 FROM events WHERE rowid > ?"
    if database.execute(commas, [last]).fetchall() == [(True,)]:
        raise _NoEvents(
            "program_version has numbers such as 1,5. A spreadsheet took the versions for numbers, "
            "and so may have made 1.10 into 1,1. Give the report the original export."
        )
    return kinds


def _insert(database: Database, reader: str, path: Path, **parameters: object) -> Kinds:
    """Add what a reader gives to the table, and return the number of new rows of each kind."""
    last = _last_row(database)
    database.execute(f"INSERT INTO events {_typed(reader)}", _naming(path) | parameters)
    counting = "SELECT kind, count(*) FROM events WHERE rowid > ? GROUP BY kind"
    return Kinds(dict(database.execute(counting, [last]).fetchall()))


def _last_row(database: Database) -> int:
    """The highest row id so far. Every later row gets a higher one."""
    return int(database.execute("SELECT coalesce(max(rowid), -1) FROM events").fetchall()[0][0])


def _naming(path: Path) -> dict[str, object]:
    """The parameter that names a file to a reader."""
    # DuckDB takes every path for a glob, and a relative one may look like a url.
    pattern = glob.escape(str(path.absolute()))
    if pattern.encode(errors="replace").decode() != pattern:
        raise _NoEvents("DuckDB cannot open a path that is not UTF-8. Rename the file.")
    return {"path": pattern}


def _typed(reader: str) -> str:
    """The query that gives the table's rows from a reader's. An OTLP line is only marked."""
    marked = f"SELECT * REPLACE (if(is_otlp, 'resourceLogs', event) AS event) FROM ({reader})"
    return f"WITH raw_events AS ({marked}) {query_text('events')}"
