"""Reading the protocol's messages, which an SDK hands over as dicts or as models."""

from typing import Any

_URL_ELICITATION_REQUIRED = -32042
# What we read of a result. The models of mcp 1.x use the wire's names, and those of 2.x Python's.
_PYTHON_NAMES = {
    "resultType": "result_type",
    "isError": "is_error",
    "content": "content",
    "task": "task",
    "code": "code",
}


def field(message: object, name: str) -> Any:
    return message.get(name) if isinstance(message, dict) else getattr(message, name, None)


def client_name_and_version(greeting: object) -> tuple[object, object]:
    """From the parameters of `initialize`."""
    if isinstance(greeting, dict):  # Nothing has checked it yet.
        client = greeting.get("clientInfo")
        return field(client, "name"), field(client, "version")
    client = getattr(greeting, "client_info", None) or getattr(greeting, "clientInfo", None)
    return getattr(client, "name", None), getattr(client, "version", None)


def listed_tool_names(result: object) -> list[str]:
    # fastmcp's middleware is handed the tools themselves.
    tools = result if isinstance(result, list | tuple) else field(_unwrapped(result), "tools")
    return [field(tool, "name") for tool in tools or ()]


def outcome_of_result(result: object) -> str | None:
    """None if the call goes on: it asks for more input, or has become a background task."""
    wire = result if isinstance(result, dict) else _as_on_the_wire(_unwrapped(result))
    if wire.get("resultType") in ("input_required", "task"):
        return None
    if wire.get("content") is None:
        if wire.get("task") is not None:
            return None
        if wire.get("code") is not None:  # A handler may return the protocol's error.
            return _outcome_of_code(wire["code"])
    return "error" if wire.get("isError") else "ok"


def outcome_of_error(error: BaseException) -> str | None:
    if not isinstance(error, Exception | SystemExit):  # asyncio and trio each have their own.
        return "cancelled"
    return _outcome_of_code(field(getattr(error, "error", None), "code"))


def _as_on_the_wire(model: object) -> dict[str, Any]:
    return {
        wire_name: getattr(model, python_name, getattr(model, wire_name, None))
        for wire_name, python_name in _PYTHON_NAMES.items()
    }


def _unwrapped(result: object) -> object:
    """mcp 1.x puts each result in a root model, and fastmcp a call for input in a tool's result."""
    return getattr(result, "root", None) or getattr(result, "input_required", None) or result


def _outcome_of_code(code: object) -> str | None:
    return None if code == _URL_ELICITATION_REQUIRED else "error"
