"""The report, over what the example CLI has really delivered and a real MCP server has emitted."""

import sys

import pytest
from example_user import RECEIVER, SHIPIT, arrived, consenting_user
from known_runs import (
    ANSWERS,
    ANSWERS_OF_0_3_0,
    CODEX,
    RUNS,
    answers_in,
    as_0_3_0_recorded,
    kill_at_the_prompt,
    play,
    report_on,
    saved,
)
from support import TESTS, not_on_windows, run, serve

pytestmark = not_on_windows("the people's runs need a pseudo-terminal")


@pytest.fixture(scope="module")
def delivered():
    """The events of the known runs, and the start of a killed run, which later runs deliver."""
    with serve(sys.executable, RECEIVER, "{port}") as server, consenting_user(server.url) as env:
        kill_at_the_prompt(CODEX | env)
        play(SHIPIT, env)
        events = arrived(server, 1 + 2 * len(RUNS))
    finished = {event["run_id"] for event in events if event["event"] == "run_finished"}
    (killed,) = [event for event in events if event["run_id"] not in finished]
    return [event for event in events if event is not killed], killed


def test_the_known_runs_give_the_known_answers_in_any_order_and_with_repeats(delivered, tmp_path):
    events, _ = delivered
    assert answers_in(report_on(saved([*reversed(events), *events[:4]], tmp_path))) == ANSWERS


def test_a_killed_run_is_a_run_but_no_failure(delivered, tmp_path):
    events, killed = delivered
    assert answers_in(report_on(saved([killed, *events], tmp_path))) == ANSWERS | {
        "by_who": ANSWERS["by_who"] | {"codex": 3},
        "by_outcome": ANSWERS["by_outcome"] | {"unfinished": 1},
        "stalls": [{"command": "deploy", "total": 9, "prompts": 0, "unfinished": 1}],
    }


def test_runs_without_mistakes_give_every_other_answer(delivered, tmp_path):
    events, _ = delivered
    assert answers_in(report_on(saved(as_0_3_0_recorded(events), tmp_path))) == ANSWERS_OF_0_3_0


def test_the_known_tool_calls_give_the_known_answers(tmp_path):
    run(sys.executable, TESTS / "backends/known_tools.py", cwd=tmp_path)
    calls = report_on(tmp_path / "tools.jsonl")["tool_calls"]
    assert calls["by_who"] == {"codex": 6, "claude-code": 4, "uninstrumented": 1}
    assert calls["by_outcome"] == {"ok": 6, "error": 4, "cancelled": 1}
    failures = {x["tool"]: (x["agents"]["failed"], x["agents"]["count"]) for x in calls["tools"]}
    assert failures == {"deploy": (3, 6), "other": (1, 1), "status": (0, 2)}
    assert [(row["mistake"], row["count"]) for row in calls["mistakes"]] == [("unknown_tool", 1)]
