"""Reads the protocol's messages, which an SDK gives us either as dicts or as pydantic models."""

from collections.abc import Sequence
from typing import Any

# With this error code, a server asks the user to visit a URL, and the client then tries again.
_URL_ELICITATION_REQUIRED = -32042
# The fields that we read from a result: the protocol's name, which the models of mcp 1 use, and the
# Python name, which the models of mcp 2 use.
_PYTHON_NAMES = {
    "resultType": "result_type",
    "isError": "is_error",
    "content": "content",
    "task": "task",
    "code": "code",
}


def field(message: object, name: str) -> Any:
    """Return a field of a dict or a model, or None if the field is missing."""
    return message.get(name) if isinstance(message, dict) else getattr(message, name, None)


def client_name_and_version(params: object) -> tuple[object, object]:
    """Return the name and version in `clientInfo`, given the parameters of `initialize`."""
    if isinstance(params, dict):  # The SDK has not validated the parameters yet.
        client = params.get("clientInfo")
        return field(client, "name"), field(client, "version")
    client = getattr(params, "client_info", None) or getattr(params, "clientInfo", None)
    return getattr(client, "name", None), getattr(client, "version", None)


def listed_tools(result: object) -> Sequence[object]:
    """Return the tools in a `tools/list` result."""
    # In fastmcp's middleware, the result is a plain sequence of tools.
    tools = result if isinstance(result, list | tuple) else field(_unwrap(result), "tools")
    return tools or ()


def next_cursor(result: object) -> object:
    """Return the cursor for the next page of a listing, or None on the last page."""
    page = _unwrap(result)
    return field(page, "next_cursor") or field(page, "nextCursor")


def outcome_of_result(result: object) -> str | None:
    """Return `ok` or `error` for a tool's result, or None if the call is not over yet.

    A call is not over if the tool asks for more input, or has become a background task.
    """
    fields = result if isinstance(result, dict) else _as_dict(_unwrap(result))
    if fields.get("resultType") in ("input_required", "task"):
        return None
    if fields.get("content") is None:
        if fields.get("task") is not None:
            return None
        if fields.get("code") is not None:  # A handler may return a protocol error, not raise it.
            return _outcome_of_code(fields["code"])
    return "error" if fields.get("isError") else "ok"


def outcome_of_error(error: BaseException) -> str | None:
    """Return `error` or `cancelled` for a tool's exception, or None if the call is not over yet."""
    # asyncio and trio each cancel with their own class, and neither class is an Exception.
    if not isinstance(error, Exception | SystemExit):
        return "cancelled"
    return _outcome_of_code(field(getattr(error, "error", None), "code"))


def _as_dict(model: object) -> dict[str, Any]:
    """Return the fields that we read from a result's model, under the protocol's names."""
    return {
        wire_name: getattr(model, python_name, getattr(model, wire_name, None))
        for wire_name, python_name in _PYTHON_NAMES.items()
    }


def _unwrap(result: object) -> object:
    """Take a result out of the object that an SDK has wrapped it in, if there is one.

    mcp 1 wraps every result in a root model. fastmcp wraps a request for input in a tool result.
    """
    return getattr(result, "root", None) or getattr(result, "input_required", None) or result


def _outcome_of_code(code: object) -> str | None:
    """Return `error` for a protocol error's code, or None if the code only asks for input."""
    return None if code == _URL_ELICITATION_REQUIRED else "error"
