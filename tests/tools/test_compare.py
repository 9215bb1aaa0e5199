"""The comparison is fair to the peers, and does not depend on who runs it."""

import compare
import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("expect", "answer", "outcome"),
    [
        ({"agent": "opencode"}, "open_code", "Right"),
        ({"agent": "claude-code"}, "claude-code_2-1-358_agent", "Right"),
        ({"agent": "github-copilot"}, "copilot", "Right"),
        ({"agent": "aider", "stack": ["codex", "aider"]}, "codex_cli", "Right"),
        ({"agent": None}, None, "Right"),
        ({"agent": "codex"}, None, "Missed"),
        ({"agent": "qwen-code"}, "gemini_cli", "Wrong agent"),
        ({"agent": None}, "cursor", "Person taken for an agent"),
    ],
)
def test_an_answer_is_judged_generously(expect, answer, outcome):
    assert compare.judge({"expect": expect}, answer) == outcome


@pytest.mark.parametrize("ask", [compare.ask_detect_agent, compare.ask_client_signals])
def test_a_peer_sees_the_case_and_not_the_launcher(ask, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert ask({"env": {}}) is None
    assert ask({"env": {"CODEX_THREAD_ID": "1"}}).startswith("codex")


def test_the_docs_hold_todays_figures_for_us_and_the_naive_check():
    # The peers' rows are left out, since a new release of theirs is no fault of ours.
    down_to_the_peers = compare.report().partition("| agent-detector")[0]
    page = (ROOT / "docs/comparison.md").read_text("utf-8")
    assert down_to_the_peers in page, "run `make agents-page`"
