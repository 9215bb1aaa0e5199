"""Hooks that see a call reach its tool, for `mistakes=True`.

An SDK turns a tool's exception into text before any middleware of ours sees the result. So we wrap
the method that runs a tool, on the one server. The host's middleware has run by then, so an
argument that the middleware adds or removes is no mistake.
"""

import functools
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any

from .._guard import frames_of, guard
from ._mistakes import Attempt, Mistakes
from ._observer import current_visit
from ._verdicts import (
    NO_MISTAKE,
    UNKNOWN,
    Parameters,
    Verdict,
    is_class,
    is_raised_by_sdk,
    judge_refusal,
    unwrapped,
)

# A judge gets the tool, the names of the arguments sent, and the call's result or exception.
_Judge = Callable[[Any, Collection[str], object], Verdict]


def add_tool_hooks(server: Any, low_level: Any, mistakes: Mistakes) -> None:
    """Wrap what this kind of server offers. A call that no hook can see into is `unknown`."""
    mistakes.is_high_level |= server is not low_level
    if hasattr(low_level, "request_handlers"):  # mcp 1
        mistakes.tool_cache = getattr(low_level, "_tool_cache", {})
        mistakes.sees_errors = _wrap(low_level, "_make_error_result", _on_error_result, mistakes)
    manager: Any = getattr(server, "_tool_manager", None)
    if hasattr(server, "_local_provider"):  # fastmcp, from version 3
        mistakes.registered = getattr(server._local_provider, "_components", {})
        _wrap(server, "get_tool", _on_fastmcp_look_up, mistakes)
        _wrap(server, "call_tool", _on_fastmcp_call, mistakes)
    elif hasattr(manager, "_tools") and not hasattr(server, "mount"):  # fastmcp 2 gets no hook.
        mistakes.registered = manager._tools
        _wrap(manager, "call_tool", _on_official_call, mistakes)


def _wrap(owner: Any, name: str, hook: Callable[..., Any], mistakes: Mistakes) -> bool:
    """Pass one object's method through a hook, once. Return whether the method exists."""
    if not hasattr(owner, name):
        return False
    if getattr(getattr(owner, name), "_agent_telemetry_mistakes", None) is mistakes:
        return True
    own = vars(owner).get(name)

    def call(*arguments: Any, **options: Any) -> Any:
        # The class is read at each call, since a monitoring library may patch the class later.
        method = own or getattr(type(owner), name).__get__(owner)
        visit = current_visit.get()
        if visit is None or visit.attempt is None or visit.attempt.mistakes is not mistakes:
            return method(*arguments, **options)
        return hook(visit.attempt, owner, method, arguments, options)

    async def call_async(*arguments: Any, **options: Any) -> Any:
        return await call(*arguments, **options)

    # A program can tell that a public method is no longer async. Elsewhere, we save a coroutine.
    wrapper = call_async if hasattr(owner, "_local_provider") else call
    functools.update_wrapper(wrapper, getattr(owner, name))
    vars(wrapper)["_agent_telemetry_mistakes"] = mistakes
    setattr(owner, name, wrapper)
    return True


def _on_error_result(
    attempt: Attempt, _server: Any, method: Any, arguments: Any, options: Any
) -> Any:
    """Note the exception that a low-level server of mcp 1 is turning into a result."""
    with guard("noting an MCP tool's error"):
        error: Any = sys.exc_info()[1]
        attempt.note_error(error)
        is_about_input = str(_given(arguments, options, 0, "error_message")).startswith("Input ")
        if is_about_input and is_class(error, "jsonschema", "ValidationError"):
            attempt.note_bad_value(error.absolute_path)
    return method(*arguments, **options)


def _on_official_call(
    attempt: Attempt, manager: Any, method: Any, arguments: Any, options: Any
) -> Any:
    """Watch the tool manager of the official SDK run a tool."""
    if attempt.is_running or arguments[:1] != (attempt.tool_name,):
        return method(*arguments, **options)  # The host is calling a tool itself.
    attempt.found_tools = (manager._tools.get(attempt.tool_name),)
    return _run_and_judge(attempt, _judge_official, method, arguments, options)


def _on_fastmcp_call(
    attempt: Attempt, _server: Any, method: Any, arguments: Any, options: Any
) -> Any:
    """Watch fastmcp run a tool. Its `call_tool` runs the middleware, and then calls itself."""
    is_the_clients = _given(arguments, options, 0, "name") == attempt.tool_name
    if attempt.is_running or not is_the_clients or options.get("run_middleware", True):
        return method(*arguments, **options)
    attempt.found_tools = ()
    return _run_and_judge(attempt, _judge_fastmcp, method, arguments, options)


async def _on_fastmcp_look_up(
    attempt: Attempt, _server: Any, method: Any, arguments: Any, options: Any
) -> Any:
    """Note the tool that fastmcp finds for a call, which may be mounted, renamed or remote."""
    tool = await method(*arguments, **options)
    if attempt.is_running and _given(arguments, options, 0, "name") == attempt.tool_name:
        attempt.found_tools += (tool,)
    return tool


def _given(arguments: tuple[Any, ...], options: dict[str, Any], position: int, name: str) -> Any:
    """Return what a method was given for one parameter, by position or by name."""
    return arguments[position] if position < len(arguments) else options.get(name)


async def _run_and_judge(
    attempt: Attempt, judge: _Judge, method: Any, arguments: Any, options: Any
) -> Any:
    """Await the SDK's `call_tool`, and give the attempt its verdict."""
    sent = _given(arguments, options, 1, "arguments")
    names = tuple(sent) if isinstance(sent, dict) else ()
    attempt.is_running, attempt.error = True, None  # The host's middleware may try a call again.
    try:
        result = await method(*arguments, **options)
    except BaseException as error:
        _conclude(attempt, judge, names, error)
        raise
    tool = attempt.found_tools[0] if attempt.found_tools else None
    if judge is _judge_official and _declares_all(tool, names):  # The usual case, kept short.
        attempt.is_running, attempt.verdict = False, NO_MISTAKE
    else:
        _conclude(attempt, judge, names, result)
    return result


def _declares_all(tool: Any, sent: Collection[str]) -> bool:
    try:
        return bool(tool.parameters["properties"].keys() >= {*sent})
    except (AttributeError, KeyError, TypeError):  # There is no tool, or no usual schema.
        return False


def _conclude(attempt: Attempt, judge: _Judge, sent: Collection[str], ending: object) -> None:
    """Give the attempt its verdict. `ending` is the call's result or exception."""
    error = ending if isinstance(ending, BaseException) else None
    attempt.is_running, attempt.verdict = False, UNKNOWN
    try:  # This runs for every call, and `try` costs less than `with guard`.
        attempt.note_error(error)
        if not attempt.found_tools:
            return
        if (tool := attempt.found_tools[0]) is not None:
            attempt.declared = tool.parameters.get("properties") or ()
            attempt.verdict = judge(tool, sent, ending)
        elif error is not None and error.__cause__ is None and is_raised_by_sdk(error):
            attempt.verdict = Verdict("unknown_tool", (attempt.tool_name,))
    except Exception as internal_error:
        guard.absorb(internal_error, "judging an MCP tool call")


def _judge_official(tool: Any, sent: Collection[str], ending: object) -> Verdict:
    """Judge a call in the official SDK, which drops an unknown argument without a word."""
    error = ending if isinstance(ending, BaseException) else None
    model = getattr(getattr(tool, "fn_metadata", None), "arg_model", None)
    if model is None:
        return UNKNOWN
    parameters = Parameters.of_schema(tool.parameters)
    parameters = parameters._replace(names=(*parameters.names, *_accepted_names(model)))
    verdict = parameters.judge_names(sent)
    # An error from the tool's body, or about the tool's result, has another model's title.
    cause: Any = error and error.__cause__
    if not verdict.names and _is_from_pydantic(cause) and cause.title == model.__name__:
        return judge_refusal(cause, sent, parameters.names)
    return verdict


def _accepted_names(model: Any) -> Iterator[str]:
    """Yield each key that a pydantic model reads. A schema shows only one alias of a field."""
    config = model.model_config
    for name, field in model.model_fields.items():
        alias = field.validation_alias or name
        for choice in getattr(alias, "choices", [alias]):
            yield choice if isinstance(choice, str) else choice.path[0]
        if config.get("populate_by_name") or config.get("validate_by_name"):
            yield name


def _judge_fastmcp(tool: Any, sent: Collection[str], ending: object) -> Verdict:
    """Judge a call in fastmcp, which refuses an unknown argument if the tool is a function."""
    error = ending if isinstance(ending, BaseException) else None
    is_function = is_class(tool, "fastmcp", "FunctionTool")
    if is_function and error is None:
        return NO_MISTAKE
    parameters = Parameters.of_schema(tool.parameters)
    functions_entered = 0 if error is None else _functions_entered(error)
    # A second function means that the tool's body called another tool, which refused that call.
    if error and _is_fastmcp_refusal(error) and functions_entered <= 1:
        if _is_from_pydantic(error.__cause__):
            return judge_refusal(error.__cause__, sent, parameters.names)
        return parameters.judge(sent, has_failed=True)
    if is_function or functions_entered:
        return NO_MISTAKE
    if tool.parameters.get("additionalProperties") is False:
        # A mounted function has such a schema, and may have taken an undeclared name as an alias.
        parameters = parameters._replace(takes_others=None)
    return parameters.judge(
        sent, has_failed=error is not None or getattr(ending, "is_error", False)
    )


def _is_fastmcp_refusal(error: BaseException) -> bool:
    return is_class(error, "fastmcp", "ValidationError") and is_raised_by_sdk(error)


def _is_from_pydantic(error: object) -> bool:
    return is_class(error, "pydantic_core", "ValidationError")


def _functions_entered(error: BaseException) -> int:
    """Count the function tools of fastmcp that an exception has passed out of."""
    links = [error] if _is_fastmcp_refusal(error) else [error, error.__cause__, unwrapped(error)]
    frames = {frame for link in links if link for frame in frames_of(link.__traceback__)}
    return sum(
        frame.f_code.co_name == "run"
        and frame.f_globals.get("__name__") == "fastmcp.tools.function_tool"
        for frame in frames
    )
