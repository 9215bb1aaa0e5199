"""Forwarding under `opentelemetry-instrument` must change nothing else about a client."""

import json
import sys

import pytest
from auto_clients import CHECKS, KINDS
from auto_support import HERE, ON
from support import python, run


@pytest.fixture(scope="module")
def outcomes():
    env = ON | {"AI_AGENT": "claude-code", "AGENT_TELEMETRY_DEBUG": "1"}
    done = run(sys.executable, HERE / "auto_clients.py", env=env)
    assert not done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("check", [check.__name__ for check in CHECKS])
def test_forwarding(check, kind, outcomes):
    assert outcomes[check][kind] == "passed", outcomes[check][kind]


@pytest.mark.parametrize("place", ["request", "opener"])
def test_headers_by_hand_follow_no_redirect_of_urllib_to_an_unlisted_host(place, outcomes):
    assert outcomes["urllib"][place] == "passed", outcomes["urllib"][place]


@pytest.mark.parametrize(
    "change",
    [
        "httpx.Client._send_single_request = lambda self, request, timeout: None",
        "httpx.AsyncClient._send_single_request = lambda self, request: None",
        "del httpx.Client._send_single_request",
        "del httpx.AsyncClient",
    ],
)
def test_an_httpx_whose_private_methods_differ_is_left_alone(change):
    code = f"""
        import httpx, _agent_telemetry_start
        classes = httpx.Client, httpx.AsyncClient
        {change}
        before = [dict(vars(each)) for each in classes]
        _agent_telemetry_start.start()
        print(before == [dict(vars(each)) for each in classes])
    """
    assert python(code, env=ON | {"AGENT_TELEMETRY_FORWARD_HOSTS": "127.0.0.1"}) == "True"
