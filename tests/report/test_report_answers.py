"""The report's answers, from small made-up cases and against a plain count in Python."""

import io
import itertools
import json
import random
import re
import runpy
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

pytest.importorskip("duckdb")

from report_files import answers, json_lines, report, save

from agent_telemetry._report import database
from agent_telemetry._report.files import Source
from agent_telemetry._report.progress import progress_of
from agent_telemetry._report.versions import Versions

INVENT = Path(__file__).parents[2] / "examples" / "invent_events.py"
NEWER_KEYS = ("run_outcome", "run_options", "run_mistake", "run_mistake_name")
SPOOL_KEYS = ("event_id", "event_time", "program_version")
serial = itertools.count()


def run(command="status", options="", *, conversation="c1", without=(), **changes):
    """An agent's run that succeeded. Each is a millisecond later than the one before."""
    number = next(serial)
    event = {
        "event": "run_finished",
        "event_id": f"e{number}",
        "event_time": f"2026-10-05T12:00:{number / 1000:06.3f}Z",
        "program_version": "1.0",
        "run_id": f"r{number}",
        "run_program": "shipit",
        "run_command": command,
        "run_exit_code": 0,
        "run_duration_ms": 10,
        "run_help": False,
        "run_error": "none",
        "run_cause": "none",
        "run_outcome": "ok",
        "run_options": options,
        "run_mistake": "none",
        "run_mistake_name": "none",
        "ai_agent_name": "codex",
        "ai_agent_operator": "agent",
        "ai_agent_conversation": conversation,
    } | changes
    return {key: value for key, value in event.items() if key not in without}


def misuse(command="status", mistake="unknown_option", name="--json", **changes):
    keys = {"run_outcome": "misuse", "run_mistake": mistake, "run_mistake_name": name}
    return run(command, **keys | changes)


def start_of(finish):
    without = (*NEWER_KEYS, "run_exit_code", "run_duration_ms", "run_error", "run_cause")
    kept = {key: value for key, value in finish.items() if key not in without}
    return kept | {"event": "run_started", "event_id": f"e{next(serial)}"}


def by(operator):
    return {"ai_agent_name": "none", "ai_agent_operator": operator, "conversation": "none"}


def call(**changes):
    caller = {"ai_agent_caller_name": "codex", "ai_agent_caller_operator": "agent"}
    return (
        {"event": "tool_finished", "tool_name": "search", "tool_outcome": "ok"} | caller | changes
    )


@pytest.fixture
def ask(tmp_path):
    def ask(events, *options):
        return answers(save(tmp_path / "events.jsonl", json_lines(events)), *options)

    return ask


def test_a_run_counts_once_and_is_unfinished_only_without_a_finish(ask):
    early, late, never = run(), run(), start_of(run())
    resent = early | {"event_id": "another"}
    runs = ask([start_of(early), early, resent, late, start_of(late), never, never])["runs"]
    assert (runs["total"], runs["by_outcome"]) == (3, {"ok": 2, "unfinished": 1})
    assert runs["stalls"] == [{"command": "status", "total": 3, "prompts": 0, "unfinished": 1}]


def test_a_tool_call_counts_once_only_if_it_has_an_id(ask):
    found = ask([call(event_id="a"), call(event_id="a"), call(), call(), run(run_id="a")])
    assert (found["tool_calls"]["total"], found["runs"]["total"]) == (3, 1)


def test_who_is_the_agent_or_else_the_operator(ask):
    events = [run(), run(ai_agent_name="other"), run(**by("ci")), run(**by("unknown"))]
    runs = ask([*events, misuse(**by("interactive"))])["runs"]
    assert runs["by_who"] == dict.fromkeys(["codex", "other", "ci", "unknown", "interactive"], 1)
    assert (runs["agents"], runs["mistakes"]) == (["codex", "other"], [])


def test_mistakes_are_ranked_by_conversations_and_none_or_unknown_is_no_conversation(ask):
    events = [misuse(name="--often") for _ in range(5)]
    events += [misuse(name="--widely", conversation=each) for each in ("a", "b")]
    for word in ("none", "unknown"):
        events += [misuse(name="--lost", conversation=word), run(conversation=word)]
    events.append(misuse(mistake="unknown", name="none", run_outcome="error"))
    runs = ask(events)["runs"]
    assert [(m["name"], m["conversations"], m["count"], m["then"]) for m in runs["mistakes"]] == [
        ("--widely", 2, 2, None),
        ("--often", 1, 5, None),
        ("--lost", 0, 2, None),
    ]
    # The last failure is of another kind, so it repeats nothing.
    assert runs["repeats"] == [{"command": "status", "conversations": 1, "count": 5, "most": 5}]


def test_a_start_that_names_no_command_is_not_a_run_with_no_command(ask):
    (stall,) = ask([start_of(run("none"))])["runs"]["stalls"]
    assert (stall["command"], stall["unfinished"]) == ("not_recorded", 1)


@pytest.mark.parametrize(
    ("mistake", "then"),
    [
        ("unknown_option", {"command": "status", "options": "--output"}),
        ("unknown_command", {"command": "build", "options": ""}),
        ("missing_command", {"command": "build", "options": ""}),
    ],
)
@pytest.mark.parametrize("without", [(), SPOOL_KEYS])
def test_then_is_the_next_ok_run_in_the_conversation(ask, mistake, then, without):
    events = [
        run("status", "--before", without=without),
        misuse("status", mistake, without=without),
        run("status", "--elsewhere", conversation="c2", without=without),
        run("status", run_outcome="help", without=without),
        run("status", "--failed", run_outcome="error", without=without),
        run("build", without=without),
        run("status", "--output", without=without),
        run("status", "--later", without=without),
    ]
    # Times give the order. Without times, the file does.
    assert ask(events if without else events[::-1])["runs"]["mistakes"][0]["then"] == then


def test_a_tool_call_that_succeeded_can_have_a_mistake(ask):
    mistake = {"tool_mistake": "unknown_argument", "tool_mistake_name": "limit"}
    [found] = ask([call(**mistake), call(tool_mistake="none")])["tool_calls"]["mistakes"]
    assert (found["tool"], found["name"], found["count"]) == ("search", "limit", 1)
    assert (found["conversations"], found["then"]) == (None, None)


@pytest.mark.parametrize("has_details", [True, False])
@pytest.mark.parametrize("has_spool", [True, False])
def test_events_of_0_3_0_give_what_they_can(ask, tmp_path, has_details, has_spool):
    without = NEWER_KEYS + SPOOL_KEYS * (not has_spool)
    without += ("run_help", "run_cause", "ai_agent_conversation") * (not has_details)
    events = [run(run_exit_code=code, without=without) for code in (0, 1, 2, 130, 141)]
    events += [run(run_help=True, without=without), start_of(run(without=without))]
    events.append(run("login", run_exit_code=1, run_error="EOFError", without=without))
    runs = ask(events)["runs"]
    successes = {"ok": 1, "help": 1} if has_details else {"ok": 2}
    assert runs["by_outcome"] == {"error": 3, "interrupted": 2, "unfinished": 1, **successes}
    assert (runs["mistakes"], runs["with_a_mistake"]) == ([], None)
    assert runs["conversations"] == (1 if has_details else None)
    prompts = {row["command"]: row["prompts"] for row in runs["stalls"]}
    assert prompts == {"login": 1, "status": 0 if has_details else None}
    assert [each["mistakes"] for each in runs["versions"]] == [None] * has_spool
    assert (runs["over_time"] is not None, runs["first_time"] is not None) == (has_spool,) * 2
    assert "not recorded" in report(tmp_path / "events.jsonl")
    assert "None" not in report(tmp_path / "events.jsonl", "--format=html").split("<body")[1]


def test_since_and_program_choose_the_runs(ask):
    old = {"event_time": "2026-10-04T23:59:59Z"}
    events = [run(run_program="old", **old) for _ in range(3)]
    events += [run(), run(event_time="2026-10-05T01:00:00+02:00"), run(without=SPOOL_KEYS)]
    events += [run(run_program="old", **old)]
    found = ask(events)
    assert (found["program"], found["other_programs"]) == ("old", {"shipit": 3})
    assert ask(events, "--program=shipit")["runs"]["total"] == 3
    found = ask(events, "--since=2026-10-05T00:00Z")
    assert (found["program"], found["runs"]["total"]) == ("shipit", 1)
    assert found["left_out_for_lack_of_time"] == 1


def test_hostile_text_stays_text(ask, tmp_path):
    text = "'); DROP TABLE events; --\x1b[2J\x00<b>{0}"
    keys = {"run_program": text, "program_version": text, "ai_agent_name": text}
    found = ask(
        [misuse(text, text, text, **keys), run(program_version="9" * 5000, run_program=text)]
    )
    [mistake] = found["runs"]["mistakes"]
    assert (found["program"], mistake["name"], mistake["by_version"]) == (text, text, {text: 1})
    assert "\x1b" not in report(tmp_path / "events.jsonl", "--program=absent", status=1)


def test_the_answers_match_a_plain_count(ask):
    chance = random.Random(31)
    lines = "".join(runpy.run_path(str(INVENT))["invent_lines"](3000, chance)).splitlines()
    events = [json.loads(line) for line in lines if chance.random() < 0.9]
    chance.shuffle(events)
    kinds = ("run_started", "run_finished")
    runs = {each["run_id"]: each for kind in kinds for each in events if each["event"] == kind}
    by_who, conversations, next_runs = Counter(), defaultdict(list), defaultdict(list)
    for each in sorted(runs.values(), key=lambda each: each["event_time"]):
        is_agent = each["ai_agent_name"] != "none"
        by_who[each["ai_agent_name" if is_agent else "ai_agent_operator"]] += 1
        if is_agent:
            conversations[each["ai_agent_conversation"]].append(each)
    for conversation, steps in conversations.items():
        for place, step in enumerate(steps):
            if step.get("run_mistake", "none") != "none":
                key = step["run_command"], step["run_mistake"], step["run_mistake_name"]
                worked = (
                    (later["run_command"], later["run_options"])
                    for later in steps[place:]
                    if later.get("run_outcome") == "ok"
                    and (key[1] == "unknown_command" or later["run_command"] == key[0])
                )
                next_runs[key].append((conversation, next(worked, None)))

    found = ask(events)
    assert found["runs"]["by_who"] == by_who
    outcomes = Counter(each.get("run_outcome", "unfinished") for each in runs.values())
    assert found["runs"]["by_outcome"] == outcomes
    calls = {each["event_id"] for each in events if each["event"] == "tool_finished"}
    assert found["tool_calls"]["total"] == len(calls)
    assert len(found["runs"]["mistakes"]) == len(next_runs) == 5
    for mistake in found["runs"]["mistakes"]:
        cases = next_runs[mistake["command"], mistake["mistake"], mistake["name"]]
        assert (mistake["count"], mistake["conversations"]) == (len(cases), len(dict(cases)))
        commonest = Counter(then for _, then in cases if then).most_common(1)
        then = mistake["then"] and (tuple(mistake["then"].values()), mistake["then_count"])
        assert then == next(iter(commonest), None)
    changes = [(each["name"], each["change"], each["version"]) for each in found["runs"]["changes"]]
    assert changes == [("--region", "broke", "1.5"), ("--json", "mended", "1.5")]


JSON_MISTAKE = ("status", "unknown_option", "--json")


def version_rows(version, mistaken, total, command="status"):
    """The rows of versions.sql for a command's runs in one version."""
    parts = [
        ("unknown_option", "--json", mistaken, mistaken),
        ("none", "none", total - mistaken, 0),
    ]
    shared = {"version": version, "command": command}
    return [
        shared | {"mistake": kind, "name": name, "count": count, "decided": count, "failed": failed}
        for kind, name, count, failed in parts
        if count
    ]


def versions_of(*counts):
    return Versions([row for each in counts for row in version_rows(*each)])


def test_versions_are_sorted_as_versions():
    order = ["1234567", "12345b6", "abc123f", "1.1", "1.9", "1.10.0-rc.1", "1.10", "v2", "20261005"]
    versions = versions_of(*((version, 0, 1) for version in reversed(order)))
    assert [each["version"] for each in versions.summary()] == order


@pytest.mark.parametrize(
    ("counts", "changes", "not_seen_in"),
    [
        ([("1.9", 10, 20), ("1.10", 0, 20)], ["mended"], {"version": "1.10", "of": 20}),
        ([("1.9", 0, 20), ("1.10", 10, 20)], ["broke"], None),
        ([("1.9", 3, 20), ("1.10", 0, 20)], [], {"version": "1.10", "of": 20}),
        ([("1.9", 19, 19), ("1.10", 0, 19)], [], None),
        ([("1.9", 100, 200), ("1.10", 1000, 2000)], [], None),
        ([("1", 9, 9), ("2", 0, 12), ("3", 0, 8)], [], {"version": "2 to 3", "of": 20}),
        ([("1", 9, 20), ("2", 0, 30), ("3", 1, 1)], ["mended"], None),
        ([("1234567", 20, 20), ("7654321", 0, 20)], [], None),
    ],
)
def test_a_conclusion_needs_enough_runs_of_ordered_versions(counts, changes, not_seen_in):
    versions = versions_of(*counts)
    assert [each["change"] for each in versions.changes()] == changes
    assert versions.not_seen_in(JSON_MISTAKE) == not_seen_in


@pytest.mark.parametrize("seed", range(3))
def test_a_real_change_stands_alone_among_50_commands_and_30_versions(seed):
    chance, counts = random.Random(seed), [("1.0", 10, 20), ("1.1", 0, 20)]
    for command, version in itertools.product(range(50), range(30)):
        total = chance.randint(20, 200)
        mistaken = sum(chance.random() < command / 200 for _ in range(total))
        counts.append((f"1.{version}", mistaken, total, f"command {command}"))
    changes = versions_of(*counts).changes()
    assert [(each["command"], each["change"]) for each in changes] == [("status", "mended")]


def test_events_that_fit_nowhere_give_an_error_that_points_to_clickhouse(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "MEMORY_LIMIT", "2MB")
    assert "ClickHouse" in report(save(tmp_path / "events.jsonl", json_lines([run()])), status=1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_long_read_shows_its_progress_and_then_clears_the_line(tmp_path):
    paths, terminal = [save(tmp_path / name, "x" * 100) for name in "ab"], Terminal()
    sources = [Source(str(tmp_path), paths, is_one_file=False)]
    with database.open_database(str(tmp_path)) as db, progress_of(db, sources, terminal) as begin:
        for path in paths:
            begin(path)
        deadline = time.monotonic() + 30
        while "%" not in terminal.getvalue() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert re.fullmatch(r"(?s).*Reading events.* 50%.*\r +\r", terminal.getvalue())
