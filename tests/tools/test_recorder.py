"""The recorder and the judge, on a made-up run."""

import json
from pathlib import Path

import pytest
from probe import sentinels
from probe.install import Installed
from probe.judge import faults
from probe.recorder import record
from probe.runner import Run
from probe.scenarios import SCENARIOS, choose
from support import detect_case, load_cases, not_on_windows

pytestmark = not_on_windows("the probe records POSIX paths")

(CODEX_IN_CLAUDE,) = (s for s in SCENARIOS if s.id == "codex--nested-in-claude-code")
INSTALLS = {
    "codex": Installed(Path("/private/codex"), "0.177.3"),
    "claude-code": Installed(Path("/private/claude"), "2.1.358"),
}


def made_up_run(requests=(), **detection):
    def ancestor(pid, *argv):
        return {"pid": pid, "name": Path(argv[0]).name, "exe": argv[0], "argv": list(argv)}

    found = {"agent": "codex", "stack": ["claude-code", "codex"], "operator": "agent"}
    found |= {"surface": None, "sandboxed": None, "network_blocked": None}
    report = {
        "detection": found | {"version": None, "mode": "agent", "headless": True} | detection,
        "log_line": "INFO deployed agent=codex version=unknown",
        "tty": False,
        "stderr_tty": False,
        "env": {
            "CODEX_THREAD_ID": "thread",
            "HOME": "/private/run-1/home",
            "SERVER_PASSWORD": "hunter2-hunter2",
            "SERVER_URL": "http://me:hunter2-hunter2@127.0.0.1",
            "DISABLE_AUTOUPDATER": "1",
            "LONG": "x" * 9000,
        },
        "ancestors": [
            ancestor(9, "/private/codex/bin/codex", "exec", "--key", "made-up-key"),
            ancestor(5, "/private/claude/bin/claude", "-p"),
            ancestor(1, "/private/python", "-m", "probe.inside"),
        ],
    }
    return Run(Path("/private/run-1"), report, list(requests), "")


def test_a_recording_is_a_clean_case():
    case = record(CODEX_IN_CLAUDE, INSTALLS, made_up_run())
    model = load_cases("recorded/codex--headless.json")[0]
    assert set(case) >= set(model)
    assert set(case["recorded"]) == set(model["recorded"])
    assert list(detect_case(case).stack) == case["expect"]["stack"] == ["claude-code", "codex"]
    assert case["env"]["SERVER_PASSWORD"] == "CANARY-server-password"
    assert case["env"]["HOME"] == "/home/dev"
    text = json.dumps(case)
    for private in ("hunter2", "made-up-key", "/private", "probe.inside", "DISABLE", "x" * 201):
        assert private not in text


def test_over_acp_the_truth_is_a_person_at_an_editor_and_the_agents_own_version():
    (acp,) = choose(["codex"], ["acp"])
    installs = {"codex": Installed(Path("/private/codex"), "0.172.0", carrier_version="2.13.0")}
    case = record(acp, installs, made_up_run())
    assert case["recorded"]["version"] == "2.13.0"
    assert case["if_known"] == {
        "version": "0.172.0",
        "headless": False,
        "mode": "agent",
        "surface": "editor",
    }
    assert faults(acp, "0.172.0", made_up_run(stack=["codex"])) == ["headless is True, not False"]


@pytest.mark.parametrize(
    ("wrong", "count"),
    [
        ({}, 0),
        ({"version": "2.1.358"}, 1),
        ({"stack": ["codex"]}, 1),
        ({"headless": False}, 1),
        ({"surface": "cli"}, 0),
        ({"surface": "sdk"}, 1),
        ({"sandboxed": True}, 1),
    ],
)
def test_a_wrong_detail_fails_and_an_unknown_one_does_not(wrong, count):
    assert len(faults(CODEX_IN_CLAUDE, "0.177.3", made_up_run(**wrong))) == count


def test_a_list_of_all_files_confirms_no_capability():
    paths = ["AGENTS.md", ".agents/skills"]
    planted = sentinels.plant(paths[:1], paths[1:])
    assert sentinels.seen(paths, made_up_run([{"body": " ".join(planted)}])) == set()
    assert sentinels.seen(paths, made_up_run([{"body": str(planted)}])) == set(paths)


def test_in_codexs_sandbox_an_unknown_sandbox_fails():
    (sandbox,) = choose(["codex"], ["sdk-typescript-sandbox"])
    assert faults(sandbox, "0.169.0", made_up_run(stack=["codex"], sandboxed=True)) == [
        "network_blocked is None, not True"
    ]


def test_with_its_network_allowed_codexs_sandbox_must_still_be_known():
    (sandbox,) = choose(["codex"], ["example-sandbox-network"])
    assert faults(sandbox, "0.177.3", made_up_run(stack=["codex"], network_blocked=True)) == [
        "sandboxed is None, not True",
        "network_blocked is True, not None",
    ]
