"""Which runs there are, what each claims as its truth, and that each has been recorded."""

import re

import pytest
from probe.judge import truth
from probe.recipes import RECIPES
from probe.scenarios import SCENARIOS, choose
from support import CASES, load_cases

from agent_telemetry._detection.registry.agents import AGENTS


def ids(agents, runs):
    return [scenario.id for scenario in choose(agents, runs)]


def test_runs_are_chosen_by_agent_and_by_the_first_words_of_their_names():
    assert len(set(ids([], []))) == len(SCENARIOS)
    assert ids(["codex"], ["sdk", "acp"]) == [
        "codex--sdk-typescript",
        "codex--sdk-typescript-sandbox",
        "codex--acp",
    ]
    assert ids([], ["hook"]) == ["claude-code--hook", "codex--hook"]
    assert ids([], ["hoo"]) == []


def test_two_packages_never_share_an_install():
    recipes = [recipe for scenario in SCENARIOS for recipe in scenario.chain]
    assert len({(r.name, r.package) for r in recipes}) == len({r.name for r in recipes})


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.id)
def test_each_run_is_recorded_with_its_truth(scenario):
    (case,) = load_cases(f"probed/{scenario.id}.json")
    stated = truth(scenario, case["if_known"].get("version", ""))
    assert {key: case[key] for key in stated} == stated
    assert case["recorded"]["package"] == scenario.chain[-1].package


@pytest.mark.parametrize("installed", ["2.2.2", "2.2.2-rc.2", "2.2.2rc2", "2.2.2.post1"])
def test_the_true_version_has_no_suffix(installed):
    assert truth(SCENARIOS[0], installed)["if_known"]["version"] == "2.2.2"


def test_both_opencodes_are_run_with_a_command_an_mcp_server_and_a_person():
    runs = {(each.chain[-1].package, each.via) for each in choose(["opencode"], [])}
    ways = ("shell-tool", "mcp-stdio", "terminal")
    assert runs == {(package, via) for package in ("opencode-ai", "@opencode/cli") for via in ways}


def test_only_an_agent_that_the_probe_runs_is_called_probed():
    assert {agent.name for agent in AGENTS if agent.tier == "probed"} <= set(RECIPES)


def test_no_recording_holds_a_path_of_the_machine_that_made_it():
    foreign = re.compile(r"agent-telemetry|\.venv-probe|\B/root/|/home/(?!dev)\w+/|made-up-key")
    paths = sorted((CASES / "probed").glob("*.json"))
    assert paths
    assert [p.name for p in paths if foreign.search(p.read_text("utf-8"))] == []
