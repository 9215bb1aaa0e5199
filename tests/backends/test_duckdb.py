"""The SQL of docs/queries.md, over the events of the example CLI."""

import sys

import pytest
from known_runs import ANSWERS, CODEX, SHIPIT, answers, blocks, kill_at_the_prompt, play
from support import not_on_windows, run

pytestmark = not_on_windows("the people's runs need a pseudo-terminal")


@pytest.fixture(scope="module")
def known_events(tmp_path_factory):
    path = tmp_path_factory.mktemp("known") / "runs.jsonl"
    play(SHIPIT, {"SHIPIT_EVENTS": str(path)})
    return path.read_text()


def test_each_query_gives_the_known_answer(known_events, tmp_path):
    (tmp_path / "runs.jsonl").write_text(known_events)
    assert answers(tmp_path) == ANSWERS


def test_other_lines_repeats_and_order_change_no_answer(known_events, tmp_path):
    noise = ['{"event": "deployed", "ai_agent_name": "codex"}', "not JSON", '{"event": "run_sta']
    lines = known_events.splitlines()
    (tmp_path / "runs.jsonl").write_text("\n".join([*noise, *reversed(lines), *lines[:4]]))
    assert answers(tmp_path) == ANSWERS


def test_a_killed_run_is_a_run_but_no_failure(known_events, tmp_path):
    (tmp_path / "runs.jsonl").write_text(known_events)
    kill_at_the_prompt(CODEX | {"SHIPIT_EVENTS": str(tmp_path / "runs.jsonl")})
    found = answers(tmp_path)
    assert found["unfinished"] == [("codex", "deploy", 1)]
    assert ("codex", 3, 0.19) in found["share"]
    assert (found["mistakes"], found["repeats"]) == (ANSWERS["mistakes"], ANSWERS["repeats"])


def test_the_queries_run_before_any_run_has_finished(tmp_path):
    kill_at_the_prompt(CODEX | {"SHIPIT_EVENTS": str(tmp_path / "runs.jsonl")})
    assert answers(tmp_path)["unfinished"] == [("codex", "deploy", 1)]


def test_the_queries_read_what_each_sink_writes(tmp_path):
    for recipe in blocks("python", "run-recipes.md"):
        logged = run(sys.executable, "-c", recipe, "build", env=CODEX, cwd=tmp_path).stderr
        with open(tmp_path / "runs.jsonl", "a") as file:
            file.write(logged)
    assert answers(tmp_path)["mistakes"] == [("build", 3, 0, 0, 0, None)]
