"""The options, the output and the errors of `agent-telemetry report`."""

import html
import json
import os
import signal
import sys
import tempfile
import threading
from datetime import datetime, timedelta, timezone

import pytest
from report_files import EVENTS, answers, finished, json_lines, report, save
from support import cli, not_on_windows, python

import agent_telemetry as at

pytest.importorskip("duckdb")


@pytest.fixture
def events(tmp_path):
    return save(tmp_path / "events.jsonl", json_lines())


@pytest.mark.parametrize(
    ("since", "runs"), [("2026-10-02", 2), ("2026-10-02T12:01Z", 1), ("2026-10-02T13:00+02:00", 2)]
)
def test_since_a_date(since, runs, events):
    found = answers(events, "--since", since)
    assert (found["runs"]["total"], found["left_out_for_lack_of_time"]) == (runs, 1)


def test_since_a_span(tmp_path):
    times = [datetime.now(timezone.utc) - timedelta(days=days) for days in (1, 10, 40)]
    lines = json_lines(finished(n, event_time=time.isoformat()) for n, time in enumerate(times))
    path = save(tmp_path / "events.jsonl", lines)
    totals = [answers(path, "--since", span)["runs"]["total"] for span in ("30h", "30d", "8w")]
    assert totals == [1, 2, 3]


def test_since_must_be_clear_and_leave_an_event(events):
    for unclear in ("10/5/2026", "30", "9999999999999d"):
        assert "a date such as" in report(events, "--since", unclear, status=2)
    assert "no event is from 2099-01-01" in report(events, "--since=2099-01-01", status=1)


def test_program_picks_one_of_several(tmp_path):
    path = save(tmp_path / "events.jsonl", json_lines([*EVENTS, finished(4, run_program="it's")]))
    assert answers(path)["other_programs"] == {"it's": 1}
    chosen = answers(path, "--program", "it's")
    assert (chosen["program"], chosen["runs"]["total"]) == ("it's", 1)
    assert "shipit, it's" in report(path, "--program=nothing", status=1)


def test_an_error_passes_no_control_character_to_the_terminal(tmp_path):
    path = save(tmp_path / "events.jsonl", json_lines([finished(1, run_program="a\x1b[2J\r\x9bb")]))
    assert "a\ufffd[2J\ufffd\ufffdb" in report(path, "--program=nothing", status=1)


def test_spool_is_read_and_left_as_it_was(tmp_path):
    arguments = ["--spool=shipit", "--spool-directory", tmp_path]
    assert "no stored event of shipit" in report(*arguments, status=1)
    spool = at.Spool("shipit", version="1.10", directory=tmp_path)
    with at.track_run("shipit", emit=spool):
        pass
    stored = spool.pending()
    assert answers(*arguments)["runs"]["by_who"] == {"claude-code": 1}
    assert spool.pending() == stored
    assert "--spool: " in report("--spool=../shipit", status=1)


def test_something_to_read_must_be_named():
    assert "give files of events, or --spool" in report(status=2)


def test_the_format_is_the_chosen_one_or_follows_the_ending(events, tmp_path):
    assert "Wrote" in report(events, "-o", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == answers(events)
    report(events, "-o", tmp_path / "b.html", "--format=text")
    assert (tmp_path / "b.html").read_text("utf-8").startswith("shipit")


def test_the_page_of_an_earlier_run_is_no_obstacle(events, tmp_path):
    page = save(tmp_path / "report.html", "<!doctype html>")
    assert "These files" not in report(tmp_path, "-o", page)
    assert "--json" in html.unescape(page.read_text("ascii"))


@pytest.mark.parametrize("name", ["events.json", "events.jsonl"])
def test_the_output_never_overwrites_events(name, tmp_path):
    path = save(tmp_path / name, json_lines())
    for source in (path, tmp_path):
        assert "one of the files to read" in report(source, "-o", path, status=1)
    assert path.read_text() == json_lines()


def test_an_output_that_cannot_be_written(events, tmp_path):
    assert "folder does not exist" in report(events, "-o", tmp_path / "no/a.html", status=1)
    assert "is a folder" in report(events, "-o", tmp_path, status=1)


def test_a_stdout_that_cannot_encode_a_character(tmp_path):
    path = save(tmp_path / "events.jsonl", json_lines([finished(1, run_program="船it")]))
    assert cli("report", path, env={"PYTHONIOENCODING": "ascii"}).stdout.startswith("?it")


@not_on_windows("the test sends itself a POSIX signal")
def test_ctrl_c_in_a_query_ends_quietly_and_leaves_no_file(events, tmp_path, monkeypatch):
    def endless(database, *_, **__):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        database.execute("SELECT sum(hash(range)) FROM range(1e15::BIGINT)").fetchall()

    monkeypatch.setattr("agent_telemetry._report.command.answer", endless)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A launcher may ignore it.
    try:
        assert report(events, "-o", tmp_path / "report.html", status=130) == ""
    finally:
        signal.signal(signal.SIGINT, before)
    assert list(tmp_path.iterdir()) == [events]


def test_without_the_extra_the_command_says_what_to_install(events, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    assert "agent-telemetry[report]" in report(events, status=1)


def test_nothing_of_the_report_loads_for_other_commands():
    code = """
        import sys
        from agent_telemetry._cli.main import main
        main([]), main(["agents"]), main(["--help"])
        print([name for name in sys.modules if "report" in name or "duckdb" in name])
    """
    assert python(code).endswith("\n[]")
