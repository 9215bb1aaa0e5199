import json

import pytest
import requests
from probe.model_server import TEXT, ModelServer

CALL = ("bash", {"command": "echo-marker"})


@pytest.fixture
def server():
    with ModelServer() as server:
        server.calls = [CALL]
        yield server
        server.shutdown()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "path",
    ["/v1/messages?beta=true", "/v1/responses", "/v1/chat/completions", "/m:generateContent"],
)
def test_it_calls_the_tool_once_and_only_when_offered(server, path, stream):
    def ask(*tools):
        request = {"stream": stream, "tools": [{"name": name} for name in tools]}
        response = requests.post(server.url + path, json=request)
        events = [line[6:] for line in response.text.splitlines() if line.startswith("data: {")]
        return repr([json.loads(event) for event in events] if stream else response.json())

    answers = [ask(), ask("bash_output"), ask("bash"), ask("bash")]
    assert ["echo-marker" in answer for answer in answers] == [False, False, True, False]
    assert [TEXT in answer for answer in answers] == [True, True, False, True]


def test_it_calls_a_tool_in_a_namespace_only_when_that_is_offered(server):
    def ask(namespace):
        tools = [{"type": "namespace", "name": namespace, "tools": [{"name": "delete"}]}]
        return requests.post(f"{server.url}/v1/responses", json={"tools": tools}).json()["output"][
            0
        ]

    server.calls = [("mcp__hops/delete", {})]
    assert ask("mcp__other")["type"] == "message"
    assert ask("mcp__hops").items() >= {"namespace": "mcp__hops", "name": "delete"}.items()


def test_it_keeps_each_request_even_a_chunked_one(server):
    requests.post(f"{server.url}/v1/traces", data=iter([b"one ", b"two"]))
    assert [(r["path"], r["body"]) for r in server.requests] == [("/v1/traces", "one two")]


@pytest.mark.parametrize(
    "path", ["/v1/messages", "/v1/responses", "/v1/chat/completions", "/m:generateContent"]
)
def test_it_says_its_scripted_text_once(server, path):
    server.texts = ["fenced-command"]
    answers = [requests.post(server.url + path, json={}).text for _ in range(2)]
    assert ["fenced-command" in answer for answer in answers] == [True, False]
