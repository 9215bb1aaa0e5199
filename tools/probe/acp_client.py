"""Stands in for an editor: `acp_client.py PROMPT`, with the agent's command line on stdin.

It sends one prompt over the Agent Client Protocol, and allows each tool call as a person would.
"""

import itertools
import json
import os
import shlex
import subprocess
import sys
from typing import IO, Any

METHOD_NOT_FOUND = -32601


class Connection:
    def __init__(self, to_agent: IO[str], from_agent: IO[str]) -> None:
        self._to_agent, self._from_agent = to_agent, from_agent
        self._ids = itertools.count(1)

    def call(self, method: str, **params: object) -> Any:
        """Sends a request and returns its result, answering the agent's requests meanwhile."""
        call_id = next(self._ids)
        self._send(id=call_id, method=method, params=params)
        for message in (json.loads(line) for line in self._from_agent if line.startswith("{")):
            if "method" in message:
                self._answer(message)
            elif "error" in message:
                sys.exit(f"{method} failed: {message['error']}")
            elif message["id"] == call_id:
                return message["result"]
        sys.exit(f"the agent ended before it answered {method}")

    def _answer(self, request: dict[str, Any]) -> None:
        if request["method"] == "session/request_permission":
            allow = next(o for o in request["params"]["options"] if o["kind"] == "allow_once")
            outcome = {"outcome": "selected", "optionId": allow["optionId"]}
            self._send(id=request["id"], result={"outcome": outcome})
        elif "id" in request:
            self._send(id=request["id"], error={"code": METHOD_NOT_FOUND, "message": "not offered"})

    def _send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._to_agent, flush=True)


def main(prompt: str, command: list[str]) -> None:
    agent = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert agent.stdin is not None
    assert agent.stdout is not None
    connection = Connection(agent.stdin, agent.stdout)
    try:
        client = {"name": "probe-editor", "version": "1.0.0"}
        connection.call("initialize", protocolVersion=1, clientCapabilities={}, clientInfo=client)
        session = connection.call("session/new", cwd=os.getcwd(), mcpServers=[])["sessionId"]
        content = [{"type": "text", "text": prompt}]
        connection.call("session/prompt", sessionId=session, prompt=content)
    finally:
        agent.kill()


if __name__ == "__main__":
    main(sys.argv[1], shlex.split(sys.stdin.read()))
