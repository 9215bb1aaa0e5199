"""The SQL of docs/queries.md, over the events that the example CLI has delivered."""

import json
import sys

import pytest
from example_user import RECEIVER, arrived, consenting_user
from known_runs import ANSWERS, CODEX, RUNS, SHIPIT, answers, causes, kill_at_the_prompt, play
from support import not_on_windows, run, serve

pytestmark = not_on_windows("the people's runs need a pseudo-terminal")

CLICK_PROGRAM = """
import json, click, agent_telemetry as at

@click.command()
def deploy():
    click.prompt("Region")

def write(event):
    with open("runs.jsonl", "a") as file:
        print(json.dumps(event), file=file)

with at.track_run("shipit", details=True, emit=write):
    deploy()
"""


@pytest.fixture(scope="module")
def delivered():
    """The start of a killed run, which later runs deliver, and then the known runs."""
    with serve(sys.executable, RECEIVER, "{port}") as server, consenting_user(server.url) as env:
        kill_at_the_prompt(CODEX | env)
        play(SHIPIT, env)
        return [f"{json.dumps(event)}\n" for event in arrived(server, 1 + 2 * len(RUNS))]


@pytest.fixture
def killed_run(delivered):
    return delivered[0]


@pytest.fixture
def known_events(delivered):
    return "".join(delivered[1:])


def test_each_query_gives_the_known_answer(known_events, tmp_path):
    (tmp_path / "runs.jsonl").write_text(known_events)
    assert answers(tmp_path) == ANSWERS


def test_other_lines_repeats_and_order_change_no_answer(known_events, tmp_path):
    noise = ['{"event": "deployed", "ai_agent_name": "codex"}', "not JSON", '{"event": "run_sta']
    lines = known_events.splitlines()
    (tmp_path / "runs.jsonl").write_text("\n".join([*noise, *reversed(lines), *lines[:4]]))
    assert answers(tmp_path) == ANSWERS


def test_a_killed_run_is_a_run_but_no_failure(known_events, killed_run, tmp_path):
    (tmp_path / "runs.jsonl").write_text(known_events + killed_run)
    found = answers(tmp_path)
    assert found["unfinished"] == [("codex", "deploy", 1)]
    assert ("codex", 3, 0.18) in found["share"]
    assert (found["mistakes"], found["repeats"]) == (ANSWERS["mistakes"], ANSWERS["repeats"])


def test_the_queries_run_before_any_run_has_finished(killed_run, tmp_path):
    (tmp_path / "runs.jsonl").write_text(killed_run)
    assert answers(tmp_path)["unfinished"] == [("codex", "deploy", 1)]


def test_without_details_help_is_a_success_and_all_else_is_the_same(known_events, tmp_path):
    added = {"run_help", "run_cause", "event_id", "event_time", "program_version"}
    with open(tmp_path / "runs.jsonl", "w") as file:
        for event in map(json.loads, known_events.splitlines()):
            print(json.dumps({key: event[key] for key in event.keys() - added}), file=file)
    mistakes = list(ANSWERS["mistakes"])
    mistakes[1] = ("deploy", 8, 0.75, 0.75, 2, 0.5)
    assert answers(tmp_path) == ANSWERS | {"mistakes": mistakes}
    assert causes(tmp_path) == [("deploy", 2, "none", 6), ("other", 2, "none", 1)]


def test_the_causes_tell_a_prompt_with_no_input_from_a_wrong_option(tmp_path):
    for arguments, status in [([], 1), ([], 1), (["--force"], 2), (["--help"], 0)]:
        run(sys.executable, "-c", CLICK_PROGRAM, *arguments, env=CODEX, cwd=tmp_path, status=status)
    assert causes(tmp_path) == [("none", 1, "Abort", 2), ("none", 2, "NoSuchOption", 1)]
