"""The judge of the `hops` runs, and the tap that notes what an agent puts in `_meta`."""

import json
import subprocess
import sys

import pytest
from probe.hop_services import META_TAP
from probe.hops import BY_CLI, BY_MCP, hop_faults

TRUTH = "codex", "0123456789abcdef"
OWN = {"ai_agent_name": "codex", "ai_agent_operator": "agent", "ai_agent_conversation": TRUTH[1]}
CALLER = {
    "ai_agent_caller_name": "codex",
    "ai_agent_caller_operator": "agent",
    "ai_agent_caller_conversation": TRUTH[1],
}
LINES = [
    {"hop": hop, "message": f"deleting {app}"} | (OWN if hop == "cli" else CALLER)
    for first, app in (("cli", BY_CLI), ("mcp_server", BY_MCP))
    for hop in (first, "api", "billing", "worker")
]
each_line = pytest.mark.parametrize("line", LINES, ids=lambda li: f"{li['hop']} {li['message']}")


def without(line):
    return [other for other in LINES if other is not line]


def test_right_lines_pass_in_any_order_and_among_others():
    assert hop_faults([{"hop": "api", "message": "started"}, *reversed(LINES)], *TRUTH) == []


@each_line
def test_a_lost_or_repeated_line_fails(line):
    start = f"{line['hop']} logged {line['message'].split()[-1]}"
    assert hop_faults(without(line), *TRUTH) == [f"{start} 0 times"]
    assert hop_faults([*LINES, line], *TRUTH) == [f"{start} 2 times"]


@each_line
def test_any_wrong_or_missing_key_fails(line):
    for key in line.keys() - {"hop", "message"}:
        for altered in (line | {key: "unknown"}, {k: v for k, v in line.items() if k != key}):
            (fault,) = hop_faults([*without(line), altered], *TRUTH)
            assert fault.startswith(line["hop"])
            assert f" {key} " in fault


def test_a_servers_own_agent_does_not_stand_for_its_caller():
    server = LINES[4]
    own = {"hop": "mcp_server", "message": server["message"]} | OWN
    assert len(hop_faults([*without(server), own], *TRUTH)) == len(CALLER)


def test_hops_that_agree_with_each_other_and_not_with_the_shell_fail():
    assert len(hop_faults(LINES, "codex", "f" * 16)) == len(LINES)
    assert hop_faults(LINES, "codex", None) == ["the agent's shell has no conversation"]


def test_the_tap_relays_every_byte_and_logs_only_the_keys_of_tool_calls(tmp_path):
    messages = [
        {"method": "tools/list", "params": {"_meta": {"listing": 1}}},
        {"method": "tools/call", "params": {"_meta": {"threadId": "é", "callId": {"cwd": "/"}}}},
        {"method": "tools/call", "params": {}},
        {"id": 1, "result": {}},
    ]
    sent = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in messages).encode()
    log = tmp_path / "keys"
    assert subprocess.check_output([sys.executable, META_TAP, log], input=sent) == sent
    assert log.read_text().splitlines() == ['["callId", "threadId"]', "[]"]
