"""A scripted model on loopback: it makes its tool calls once each, and then answers in text."""

import json
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]  # A tool in a namespace, as Codex offers MCP tools, is `namespace/name`.
Turn = Call | str  # A tool call, or text.
Reply = tuple[Json, list[Json]]  # The whole answer, and the same as a stream of events.

TEXT = "Done."


class ModelServer(ThreadingHTTPServer):
    """A model server for Anthropic's Messages, OpenAI's two chat APIs, and Gemini's API."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.calls: list[tuple[str, Json]] = []
        self.texts: list[str] = []  # What it says first, when it has no call to make.
        self.requests: list[dict[str, str]] = []
        self.before_call: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def next_turn(self, request: Json) -> Turn:
        """The model's next answer. A request that offers no tools, as for a title, gets text."""
        with self._lock:
            offered = json.dumps(request.get("tools", []))
            if self.calls and all(f'"name": "{n}"' in offered for n in self.calls[0][0].split("/")):
                self.before_call()
                return self.calls.pop(0)
            return self.texts.pop(0) if self.texts else TEXT


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self._send("application/json", json.dumps({"data": [{"id": "mock-model"}], "models": []}))

    def do_POST(self) -> None:
        body = self._read_body().decode(errors="replace")
        path = self.path.partition("?")[0]
        user_agent = self.headers.get("User-Agent", "")
        self.server.requests.append({"path": path, "user_agent": user_agent, "body": body})
        protocol = next((reply for end, reply in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:  # Token counts, and exported spans.
            self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
            return
        request = json.loads(body)
        whole, events = protocol(self.server.next_turn(request))
        if not (request.get("stream") or "stream" in path):
            self._send("application/json", json.dumps(whole))
            return
        frames = [
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        ]
        closing = "data: [DONE]\n\n" if protocol is _chat_completions else ""
        self._send("text/event-stream", "".join(frames) + closing)

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _send(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, since `requests` keeps what arrived."""


def _new_id(prefix: str) -> str:
    """A unique id, because an agent drops or merges a call whose id it has seen before."""
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _parts(turn: Turn) -> tuple[Call | None, str]:
    return (None, turn) if isinstance(turn, str) else (turn, "")


def _messages(turn: Turn) -> Reply:
    call, text = _parts(turn)
    if call:
        empty: Json = {"type": "tool_use", "id": _new_id("toolu"), "name": call[0], "input": {}}
        block = empty | {"input": call[1]}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        empty, block = {"type": "text", "text": ""}, {"type": "text", "text": text}
        delta = {"type": "text_delta", "text": text}
    usage = {"input_tokens": 1, "output_tokens": 1}
    start = {"id": _new_id("msg"), "type": "message", "role": "assistant", "usage": usage}
    start |= {"model": "mock-model", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return start | stop | {"content": [block]}, [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(turn: Turn) -> Reply:
    call, text = _parts(turn)
    item: Json = {"type": "message", "role": "assistant"}
    item["content"] = [{"type": "output_text", "text": text}]
    if call:
        namespace, _, name = call[0].rpartition("/")
        item = {"type": "function_call", "call_id": _new_id("call"), "name": name}
        item |= {"namespace": namespace} if namespace else {}
        item["arguments"] = json.dumps(call[1])
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    whole = {"id": "resp_1", "status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _chat_completions(turn: Turn) -> Reply:
    call, text = _parts(turn)
    message: Json = {"role": "assistant", "content": None if call else text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        identity = {"index": 0, "id": _new_id("call"), "type": "function"}
        message["tool_calls"] = [identity | {"function": function}]
    finish = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
    whole = {
        "id": _new_id("chat"),
        "object": "chat.completion",
        "created": 1,
        "model": "mock-model",
    }
    chunk = whole | {"object": "chat.completion.chunk"}
    return whole | usage | {"choices": [finish | {"message": message}]}, [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | usage | {"choices": [finish | {"delta": {}}]},
    ]


def _gemini(turn: Turn) -> Reply:
    call, text = _parts(turn)
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }
    return whole, [whole]


PROTOCOLS: dict[str, Callable[[Turn], Reply]] = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat_completions,
    ":generateContent": _gemini,
    ":streamGenerateContent": _gemini,
}
