"""Every case, against the whole registry."""

import pytest
from support import as_a_reader_delivers, as_psutil_delivers, detect_case, load_cases

import agent_telemetry as at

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
    assert not set(at.known_agents()) - covered, "add a case to tests/cases/registry.json"
