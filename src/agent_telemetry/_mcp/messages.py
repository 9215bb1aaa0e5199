"""Reading the protocol's messages, which an SDK hands over as dicts or as models."""

from typing import Any

_URL_ELICITATION_REQUIRED = -32042


def field(message: object, wire_name: str, python_name: str | None = None) -> Any:
    """The models of mcp 1.x use the wire's names, and those of 2.x use Python's."""
    if isinstance(message, dict):
        return message.get(wire_name)
    value = getattr(message, python_name, None) if python_name else None
    return getattr(message, wire_name, None) if value is None else value


def listed_tool_names(result: object) -> list[str]:
    return [field(tool, "name") for tool in field(_unwrapped(result), "tools") or ()]


def outcome_of_result(result: object) -> str | None:
    """None if the call goes on: it asks for more input, or has become a background task."""
    result = _unwrapped(result)
    if field(result, "resultType", "result_type") in ("input_required", "task"):
        return None
    if field(result, "content") is None:
        if field(result, "task") is not None:
            return None
        if field(result, "code") is not None:  # A handler may return the protocol's error.
            return _outcome_of_code(field(result, "code"))
    return "error" if field(result, "isError", "is_error") else "ok"


def outcome_of_error(error: BaseException) -> str | None:
    if not isinstance(error, Exception | SystemExit):  # asyncio and trio each have their own.
        return "cancelled"
    return _outcome_of_code(field(getattr(error, "error", None), "code"))


def _unwrapped(result: object) -> object:
    """mcp 1.x puts each result in a root model."""
    return getattr(result, "root", result)


def _outcome_of_code(code: object) -> str | None:
    return None if code == _URL_ELICITATION_REQUIRED else "error"
