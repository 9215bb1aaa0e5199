"""Answers the report's questions from the table `events`. The result is what JSON shows."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from .database import Database, Row, query_text, rows_of
from .errors import ReportError
from .reading import Reading
from .versions import Versions
from .wording import plain

Answers = dict[str, Any]

_MOST_DAYS, _MOST_WEEKS = 21, 30  # A longer period is shown in the next larger unit.


def answer(
    database: Database, reading: Reading, *, since: datetime | None, program: str | None
) -> Answers:
    """All the answers, for one program's runs and for the tool calls."""
    database.execute(f"CREATE TABLE everything AS {query_text('actions')}; DROP TABLE events")
    undated = _drop_earlier(database, since) if since else 0
    program, other_programs = _choose_program(database, program)
    return {
        "program": program,
        "other_programs": other_programs,
        "since": since and since.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "runs": _answers_for(database, "run"),
        "tool_calls": _with_tools(_answers_for(database, "tool_call")),
        "skipped": reading.skipped,
        "left_out_for_lack_of_time": undated,
        "files_without_events": reading.files_without_events,
    }


def _choose_program(database: Database, wanted: str | None) -> tuple[str | None, dict[str, int]]:
    """Keep one program's runs, by default the busiest's. Return it, and the others' counts."""
    counting = "SELECT program, count(*) AS n FROM everything WHERE program IS NOT NULL"
    counts = dict(database.execute(f"{counting} GROUP BY 1 ORDER BY n DESC, 1").fetchall())
    if wanted is not None and wanted not in counts:
        choices = ", ".join(map(plain, list(counts)[:20])) or "none, as no run has run_program"
        raise ReportError(
            f"--program: no run in the period is of {wanted}. The programs are: {choices}."
        )
    program = wanted or next(iter(counts), None)
    if len(counts) > 1:
        database.execute("DELETE FROM everything WHERE program != ?", [program])
    return program, {name: count for name, count in counts.items() if name != program}


def _drop_earlier(database: Database, since: datetime) -> int:
    """Drop what came before a time in UTC, and what has no time. Return how many had none."""
    [(undated,)] = database.execute("DELETE FROM everything WHERE time IS NULL").fetchall()
    database.execute("DELETE FROM everything WHERE time < ?", [since])
    if database.execute("SELECT count(*) FROM everything").fetchall() == [(0,)]:
        reason = f" {undated} have no event_time that can be read." if undated else ""
        raise ReportError(f"--since: no event is from {since:%Y-%m-%d %H:%M} UTC or later.{reason}")
    return int(undated)


def _answers_for(database: Database, kind: str) -> Answers:
    database.execute(f"CREATE OR REPLACE VIEW actions AS FROM everything WHERE kind = '{kind}'")
    who, versions = rows_of(database, "who"), Versions(rows_of(database, "versions"))
    return {
        **rows_of(database, "totals")[0],
        "by_who": _counts_by("who", who),
        "agents": list(_counts_by("who", [row for row in who if row["is_agent"]])),
        "by_outcome": _counts_by("outcome", who),
        "mistakes": _mistakes(database, versions),
        "over_time": _over_time([row for row in who if row["day"]]),
        "commands": _commands(rows_of(database, "commands")),
        "versions": versions.summary(),
        "changes": versions.changes(),
        "repeats": rows_of(database, "repeats"),
        "stalls": rows_of(database, "stalls"),
    }


def _counts_by(column: str, rows: list[Row]) -> dict[str, int]:
    """The rows' counts, added up for each value of a column. The largest comes first."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row[column]] += row["count"]
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _mistakes(database: Database, versions: Versions) -> list[Row]:
    def key_of(row: Row) -> tuple[str, str, str]:
        return row["command"], row["mistake"], row["name"]

    worked = {key_of(row): row for row in rows_of(database, "what_worked_next")}
    mistakes = rows_of(database, "mistakes")
    for row in mistakes:
        then = worked.get(key_of(row))
        row["by_version"] = versions.counts_of(key_of(row))
        row["not_seen_in"] = versions.not_seen_in(key_of(row))
        row["then"] = then and {"command": then["next_command"], "options": then["next_options"]}
        row["then_count"] = then["count"] if then else 0
    return mistakes


def _over_time(rows: list[Row]) -> Answers | None:
    """Who ran the program in each day, week or month that had a run. None if no run has a time."""
    if not rows:
        return None
    days = (max(row["day"] for row in rows) - min(row["day"] for row in rows)).days
    unit = "day" if days < _MOST_DAYS else "week" if days < 7 * _MOST_WEEKS else "month"
    periods: defaultdict[date, list[Row]] = defaultdict(list)
    for row in rows:
        day = row["day"]
        days_in = {"day": 0, "week": day.weekday(), "month": day.day - 1}[unit]
        periods[day - timedelta(days=days_in)].append(row)
    return {
        "unit": unit,
        "periods": [
            {"start": start.isoformat(), "by_who": _counts_by("who", periods[start])}
            for start in sorted(periods)
        ],
    }


def _commands(rows: list[Row]) -> list[Row]:
    """Each command with its figures for agents and for people. The most failures come first."""
    rows.sort(key=lambda row: (row["side"], -row["failed"], -row["count"], row["command"]))
    commands: dict[str, Row] = {}
    for row in rows:
        command, side = row.pop("command"), row.pop("side")
        commands.setdefault(command, {"command": command, "agents": None, "people": None})
        commands[command][side] = row
    return list(commands.values())


def _with_tools(answers: Answers) -> Answers:
    """The same answers in an MCP server's words: a command is a tool, and has no options."""

    def renamed(row: Row) -> Row:
        return {"tool" if key == "command" else key: value for key, value in row.items()}

    for row in answers["mistakes"]:
        row["then"] = row["then"] and {"tool": row["then"]["command"]}
    for key in ("mistakes", "commands", "changes", "repeats", "stalls"):
        answers[key] = list(map(renamed, answers[key]))
    return {"tools" if key == "commands" else key: value for key, value in answers.items()}
