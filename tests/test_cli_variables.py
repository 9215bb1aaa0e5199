"""What `agents --format json` and `--snapshot` say about variables. No process is started."""

import json
import re

import pytest
from support import ROOT, process

import agent_telemetry as at
from agent_telemetry._cli.main import main
from agent_telemetry._cli.snapshot import REDACTED, shown_variables
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.evidence import Readings


@pytest.fixture
def markers(capsys):
    assert main(["agents", "--format", "json"]) == 0
    return {item["name"]: item["markers"] for item in json.loads(capsys.readouterr().out)}


@pytest.mark.parametrize(
    ("agent", "confidence", "conditions"),
    [
        ("codex", "high", [("CODEX_SANDBOX", "equals", "seatbelt")]),
        ("aider", "medium", [("OR_SITE_URL", "contains", "aider.chat")]),
        ("pi", "low", [("PATH", "folders", ".pi/agent")]),
        ("kilo", "medium", [("KILO_PID", "set", None), ("OPENCODE", "flag", None)]),
    ],
)
def test_a_marker_is_spelt_out(markers, agent, confidence, conditions):
    wanted = [{"variable": name, "match": how, "value": value} for name, how, value in conditions]
    assert {"confidence": confidence, "conditions": wanted} in markers[agent]


def test_forwarding_the_variables_of_a_marker_carries_its_claim(markers):
    for agent, own in markers.items():
        for marker in own:
            environ = {each["variable"]: each["value"] or "1" for each in marker["conditions"]}
            assert agent in {claim.agent for claim in at.detect(environ).claims}, marker


def shown(names, *ancestors):
    return shown_variables(Readings(dict.fromkeys(names, "CANARY"), ancestors), state.registry)


def test_a_snapshot_shows_every_variable_in_the_registrys_source():
    # Read from the text, so that a new field cannot be forgotten both here and in the snapshot.
    folder = ROOT / "src/agent_telemetry/_detection/registry"
    source = "".join((folder / name).read_text("utf-8") for name in ("agents.py", "ci.py"))
    names = set(re.findall(r'"([A-Z][A-Z0-9_]+)(?:"|[*/]?=)', source))
    assert "KILOCODE_VERSION" in names
    assert shown(names) == dict.fromkeys(names, REDACTED)


@pytest.mark.parametrize(
    "command",
    [
        "zorb",
        "zorb-cli",
        "C:/tools/Zorb.exe",
        "node /usr/local/bin/zorb",
        "node /lib/node_modules/@zorb/cli/dist/index.js",
        "python3 -m zorb.main",
        "python3 zorb_main.py",
    ],
)
def test_a_snapshot_shows_the_names_that_start_like_a_program(command):
    names = ["ZORB", "ZORB_RUN", "ZORBCODE_RUN", "_ZORB_RUN"]
    unrelated = ["ABSORB", "DB_ZORB", "NODE_ENV", "PYTHONHOME"]
    assert shown(names + unrelated, process(command)) == dict.fromkeys(names, REDACTED)
    assert shown(names) == {}


def test_a_short_name_must_match_a_whole_word_and_a_shell_matches_nothing():
    names = ["ZQ_RUN", "ZQL_URL", "BASH_ENV", "_"]
    assert shown(names, process("bash"), process("zq")) == {"ZQ_RUN": REDACTED}
