"""docs/agents.md says why each agent that is not probed has not been run."""

import agents_table
from not_run import REASONS, why_not_run

from agent_telemetry._detection.registry.agents import AGENTS
from agent_telemetry._detection.registry.entry import Agent

UNPROBED = {agent.name: agent for agent in AGENTS if agent.tier != "probed"}


def test_the_page_gives_one_reason_for_each_unprobed_agent_and_for_no_other():
    section = agents_table.page().partition("## Not run\n")[2].partition("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if "`" in line]
    listed = [(name.strip("`"), why) for why, names in rows for name in names.split(", ")]
    assert sorted(listed) == sorted((name, why_not_run(a)) for name, a in UNPROBED.items())
    assert all(why.endswith(".") for _, why in listed)


def test_no_reason_outlasts_its_agent_or_its_first_probe():
    assert not REASONS.keys() - UNPROBED.keys(), "remove these from tools/not_run.py"


def test_a_new_agent_gets_a_reason_from_its_entry():
    new = Agent("made-up", "nobody", "doc", "none")
    assert "names no npm, PyPI or conda package" in why_not_run(new)
    for package in ({"npm": ("made-up",)}, {"pypi": "made-up"}, {"conda": "made-up"}):
        assert "no recipe" in why_not_run(new._replace(**package))
