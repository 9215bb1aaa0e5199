"""The report reads files as users have them, or says why not."""

import gzip
import json
import os
import threading

import pytest
from report_files import EVENTS, answers, finished, json_lines, report, save, table
from support import cli, needs_linux, not_on_windows

from agent_telemetry._spool.formats import Stored, as_otlp
from agent_telemetry._spool.store import Entry

duckdb = pytest.importorskip("duckdb")

BOM = "\ufeff"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return answers(save(tmp_path_factory.mktemp("clean") / "events.jsonl", json_lines()))


def otlp(events=EVENTS):
    """The body of the request in which a Spool sends these events, as one line."""
    entry = Entry(**dict.fromkeys(Entry._fields, 0))
    return as_otlp("shipit", [Stored(entry, event) for event in events]).body.decode() + "\n"


def as_strings(event):
    return {key: json.dumps(value).strip('"') if value in (0, 2, 12.5) else value
            for key, value in event.items()}  # fmt: skip


def test_the_clean_file_gives_the_known_counts(clean):
    assert clean["runs"]["by_who"] == {"codex": 2, "interactive": 1}
    assert clean["runs"]["by_outcome"] == {"ok": 2, "misuse": 1}
    (mistake,) = clean["runs"]["mistakes"]
    assert mistake["by_version"] == {"1.10": 1}
    assert mistake["then"] == {"command": "status", "options": "--output"}
    assert (clean["tool_calls"]["total"], clean["skipped"]) == (1, 0)


SAME_EVENTS = {
    "no-ending": json_lines(),
    "windows.jsonl": BOM + json_lines().replace("\n", "\r\n\r\n"),
    "bom.jsonl.gz": gzip.compress((BOM + json_lines()).encode()),
    "bom-otlp.json": BOM + otlp(),
    "strings.log": json_lines(map(as_strings, EVENTS)),
    "otlp.jsonl": otlp(EVENTS[:1]) + otlp(EVENTS[1:]),
    "otlp-strings.jsonl": otlp(map(as_strings, EVENTS)),
    "mixed.jsonl": otlp(EVENTS[:2]) + json_lines(EVENTS[1:]),
    "plain.csv": table(),
    "EXCEL.CSV": BOM + table(delimiter=";").replace("\n", "\r\n"),
    "clickhouse.csv": table(restval="\\N"),
    "table.tsv": table(delimiter="\t"),
    "table.csv.gz": gzip.compress(table().encode()),
}


@pytest.mark.parametrize("name", SAME_EVENTS)
def test_each_form_gives_the_same_answers(name, tmp_path, clean):
    assert answers(save(tmp_path / name, SAME_EVENTS[name])) == clean


@pytest.mark.parametrize("time", ["TEXT", "TIMESTAMP", "TIMESTAMPTZ"])
def test_parquet_with_typed_columns(time, tmp_path, clean):
    types = {"event_time": time, "run_exit_code": "INT", "run_help": "BOOL", "run_id": "BLOB"}
    types |= {"run_duration_ms": "DOUBLE", "ai_agent_name": "BLOB"}
    columns = {key: "TEXT" for event in EVENTS for key in event} | types
    lines = str(save(tmp_path / "events.jsonl", json_lines()))
    with duckdb.connect() as database:
        database.read_json(lines, columns=columns).to_parquet(str(tmp_path / "events.parquet"))
    assert answers(tmp_path / "events.parquet") == clean


FOREIGN = {"message": "listening", "event": "started"}
WITH_OTHER_LINES = {
    "foreign.jsonl": (f"text\n[1]\n{json_lines([FOREIGN])}\n{json_lines()}", 3),
    "bom-foreign.jsonl": (BOM + json_lines([FOREIGN, *EVENTS]), 1),
    "cut.jsonl": (json_lines() + json_lines([finished(4)])[:150], 1),
    "not-utf8.jsonl": (b'{"message": "\xff"}\n' + json_lines().encode(), 1),
    "collector.jsonl": (
        '{"resourceSpans": [{}]}\n{"resourceMetrics": []}\n{"resourceLogs": [{}]}\n'
        + otlp([FOREIGN, FOREIGN, {}])
        + otlp([FOREIGN, *EVENTS, FOREIGN]),
        4,
    ),
    "broken.csv": (table().replace("\n", f"\nrun_finished,short\n{'long,' * 30}\n", 1), 2),
    "not-utf8.csv": (table().encode() + b"\xff" + b"," * 18 + b"\n", 1),
    "cut.csv": (table() + "run_finished,e4,2026", 1),
    "cut-in-quotes.csv": (table() + 'run_finished,e4,,,r4,shipit,"say', 1),
}


@pytest.mark.parametrize("name", WITH_OTHER_LINES)
def test_other_lines_are_counted_and_change_no_answer(name, tmp_path, clean):
    content, skipped = WITH_OTHER_LINES[name]
    assert answers(save(tmp_path / name, content)) == clean | {"skipped": skipped}


@pytest.mark.parametrize("write", [json_lines, table])
def test_unreadable_times_and_durations_are_counted_and_never_guessed(write, tmp_path):
    times = ["10/5/2026 0:00", "10/05/26 00:00", "1791201600", "2026-13-01", "2026-10-05 14:00+02"]
    events = [
        finished(number, event_time=time.replace("+", ":00+"), run_duration_ms=duration)
        for number, (time, duration) in enumerate(
            zip(times, ["NaN", "Infinity", "12,5", "-1", "7"], strict=True)
        )
    ]
    runs = answers(save(tmp_path / f"events.{'csv' * (write is table)}", write(events)))["runs"]
    assert (runs["total"], runs["unreadable_times"], runs["unreadable_durations"]) == (5, 4, 4)
    assert runs["first_time"] == runs["last_time"] == "2026-10-05T12:00:00Z"
    assert runs["commands"][0]["agents"]["median_ms"] == 7


NO_EVENT = "no line has the key event"
WITHOUT_EVENTS = {
    "empty.jsonl": ("", NO_EVENT),
    "empty.csv": ("", NO_EVENT),
    "foreign.jsonl": (otlp([FOREIGN]), NO_EVENT),
    "array.json": (json.dumps(EVENTS, indent=2), ""),
    "utf16.jsonl": (json_lines().encode("utf-16"), NO_EVENT),
    "gzipped.jsonl": (gzip.compress(json_lines().encode(), mtime=0), NO_EVENT),
    "no-header.csv": (table().partition("\n")[2], NO_EVENT),
    "reworded.csv": (table(delimiter=";").replace("run_id", "run"), "lack the key run_id"),
    "spreadsheet.csv": (table([finished(1, program_version="1,5")], delimiter=";"), "such as 1,5"),
    "open-quote.csv": (table(EVENTS[:2]).replace("status", '"status', 1), "quote in line 2"),
    "text.parquet": (json_lines(), "cannot be read"),
    "text.jsonl.gz": (json_lines(), "cannot be read"),
}


@pytest.mark.parametrize("name", WITHOUT_EVENTS)
def test_a_file_with_no_event_is_an_error_that_says_why(name, tmp_path):
    content, reason = WITHOUT_EVENTS[name]
    good = save(tmp_path / "good.jsonl", json_lines())
    error = report(good, save(tmp_path / name, content), status=1)
    assert f"{tmp_path / name}: " in error
    assert reason in error
    assert "reads JSON lines" in error


@pytest.mark.parametrize("pattern", ["", "*", "**/*.*"])
def test_a_folder_or_glob_names_its_other_files_and_reads_the_rest(pattern, tmp_path, clean):
    save(tmp_path / "b.csv", table(EVENTS[:1]) + "broken\n")
    save(tmp_path / "c.csv", table(EVENTS[1:2]) + "broken\n")
    save(tmp_path / "year=2026/d.jsonl", otlp(EVENTS[2:]))
    save(tmp_path / "empty.jsonl", "")
    others = [
        save(tmp_path / "a.parquet", "not Parquet"),
        save(tmp_path / "e.jsonl", json_lines([finished(4, run_id=None), EVENTS[3]])),
        save(tmp_path / "notes.txt", "two\nlines\n"),
    ]
    expected = {"files_without_events": list(map(str, others)), "skipped": 2}
    assert answers(tmp_path / pattern) == clean | expected


def test_a_folder_or_glob_with_no_event_is_an_error(tmp_path):
    assert f"{tmp_path}: no file there has an event" in report(tmp_path, status=1)
    assert "no such file or folder" in report(tmp_path / "*.txt", status=1)
    save(tmp_path / "notes.txt", "text")
    assert f"notes.txt, {NO_EVENT}" in report(tmp_path / "*.txt", status=1)


def test_a_file_that_is_named_twice_counts_once(tmp_path, monkeypatch, clean):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path / "events.jsonl", json_lines() + "text\n")
    assert answers(path, "events.jsonl", ".", "*.jsonl") == clean | {"skipped": 1}


@pytest.mark.parametrize(
    "name",
    [
        "x[1].jsonl",
        "it's {a,b} é $path.jsonl",
        "logs [1]/x.jsonl",
        pytest.param('x*?".jsonl', marks=not_on_windows("Windows forbids these characters")),
    ],
)
def test_a_path_means_only_itself(name, tmp_path, clean):
    for decoy in ("x1.jsonl", "logs 1/x.jsonl", "xyz.jsonl"):
        save(tmp_path / decoy, json_lines([finished(4)]))
    save(tmp_path / name, json_lines())
    assert answers(tmp_path / name.partition("/")[0]) == clean


@needs_linux("other systems forbid such a name")
def test_a_name_that_is_not_utf8_is_a_clear_error(tmp_path):
    path = save(tmp_path / os.fsdecode(b"caf\xe9.jsonl"), json_lines())
    assert "Rename the file" in report(path, status=1)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch, clean):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    save(tmp_path / "events.jsonl", json_lines())
    assert answers("~/*.jsonl") == clean


@not_on_windows("Windows has no named pipe in a folder")
@pytest.mark.parametrize(("name", "content"), [("pipe", otlp()), ("pipe.csv", table())], ids=[0, 1])
def test_a_pipe_is_read_whole(name, content, tmp_path, clean):
    os.mkfifo(tmp_path / name)
    threading.Thread(target=save, args=(tmp_path / name, content), daemon=True).start()
    assert answers(tmp_path / name) == clean


def test_a_dash_is_stdin(clean):
    assert json.loads(cli("report", "-", "--format=json", input=json_lines()).stdout) == clean
