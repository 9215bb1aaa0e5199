"""Every case, against the whole registry."""

import pytest
from support import as_a_reader_delivers, as_psutil_delivers, detect_case, load_cases

import agent_telemetry as at
from agent_telemetry._registry.agents import AGENTS
from agent_telemetry._registry.lookup import fold
from agent_telemetry._text import is_slug

ALL = load_cases("*/*.json", "reported.json", "guards.json", "registry.json")


@pytest.mark.parametrize(
    "options",
    [{}, {"deliver": as_a_reader_delivers}, {"deliver": as_psutil_delivers}],
    ids=["whole", "proc", "psutil"],
)
@pytest.mark.parametrize("case", ALL, ids=lambda case: case["id"])
def test_case(case, options):
    found = detect_case(case, **options)
    got = found._asdict() | {"stack": list(found.stack)}
    known = {key: value for key, value in case.get("if_known", {}).items() if got[key] is not None}
    wanted = known | case["expect"] | case.get("context", {})
    assert {key: got[key] for key in wanted} == wanted
    assert "canary" not in repr(found).lower()
    if "low_claim" in case:
        assert detect_case(case, minimum_confidence="low", **options).agent == case["low_claim"]


@pytest.mark.parametrize(("field", "share"), [("headless", 0.75), ("mode", 0.5)])
def test_details_are_known_in_most_recorded_runs(field, share):
    runs = [detect_case(case) for case in load_cases("recorded/*.json") if "if_known" in case]
    assert sum(getattr(run, field) is not None for run in runs) >= share * len(runs) > 0


def test_every_agent_has_a_case():
    covered = {case.get("low_claim") or case["expect"].get("agent") for case in ALL}
    assert set(at.known_agents()) <= covered


def test_no_spelling_names_two_agents():
    spellings = [s for agent in AGENTS for s in {*map(fold, (agent.name, *agent.aliases))}]
    assert len(spellings) == len(set(spellings))


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_entry_is_whole(agent):
    assert vars(agent).keys() <= agent._fields.keys(), "a field is misspelt"
    assert is_slug(agent.name)
    assert is_slug(agent.vendor)
    assert agent.evidence
    assert agent.built_on in (None, *at.known_agents())
    assert agent.tier == "probed" or not agent.context_files


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_each_marker_alone_names_its_agent_and_no_other(agent):
    for marker in agent.high + agent.medium:
        parts = [part.partition("=") for part in ([marker] if isinstance(marker, str) else marker)]
        environ = {name.rstrip("*"): value or "1" for name, _, value in parts}
        assert at.detect(environ).stack == (agent.name,), marker
