"""Tells from a usage error of Click or Typer which mistake was made.

Typer may have its own copy of Click's classes, so we know an exception by its classes' names.
Messages are translated and hold the user's words, so we never read one.
"""

from ..._guard import frames_of
from ..._records import Any
from ..exceptions import class_names
from .click_commands import declared_names, is_group, name_of, parameters_of, spellings_of
from .watch import Parse, package_of

# Click raises a plain UsageError for these mistakes, so we go by the function that raised it.
_RAISED_IN = {
    "resolve_command": "unknown_command",
    "_click_resolve_command": "unknown_command",
    "parse_args": "extra_argument",
    "invoke": "missing_command",
}


def note_misuse(parse: Parse, errors: list[Any], context: Any, words: list[str]) -> None:
    """Note the mistake behind a usage error. `errors` has that error first, and then its causes."""
    for error in errors:
        failed = context if error.ctx is None else error.ctx
        kind, name = _mistake_of(error, failed.command, words)
        if kind != "other":  # Otherwise the program may only have reworded an error of Click's.
            break
    while context.parent is not None:
        context = context.parent
    is_guess = kind in ("unknown_command", "unknown_option")
    parse.note_mistake(kind, name, declared_names(context.command) if is_guess else ())


def _mistake_of(error: Any, command: Any, words: list[str]) -> tuple[str, str | None]:
    """The kind of a mistake and its raw name. The name is empty if we cannot tell it."""
    kinds, parameters = class_names(error), parameters_of(command)
    frames = [each for each in frames_of(error.__traceback__) if each.f_code.co_name != "fail"]
    if "NoSuchCommand" in kinds:
        return "unknown_command", error.command_name
    if "NoSuchOption" in kinds:
        return "unknown_option", _guessed_option(error, frames)
    if "NoArgsIsHelpError" in kinds:
        required = next((name_of(each) for each in parameters if each.required), "")
        return ("missing_command", None) if is_group(command) else ("missing_value", required)
    if "BadParameter" in kinds:
        name = "" if error.param is None else name_of(error.param)  # `param_hint` is free text.
        return "missing_value" if "MissingParameter" in kinds else "bad_value", name
    if not frames or package_of(frames[-1].f_globals) not in ("click", "typer"):
        return "other", None
    if "BadOptionUsage" in kinds:
        names = (name_of(each) for each in parameters if error.option_name in spellings_of(each))
        has_value = any(word.startswith(f"{error.option_name}=") for word in words)
        return "bad_value" if has_value else "missing_value", next(names, "")
    if "BadArgumentUsage" in kinds:
        return "missing_value", getattr(frames[-1].f_locals.get("self"), "dest", "")
    kind = _RAISED_IN.get(frames[-1].f_code.co_name, "unknown")
    return kind, _guessed_command(frames[-1]) if kind == "unknown_command" else None


def _guessed_command(frame: Any) -> str:
    return str(frame.f_locals.get("original_cmd_name", ""))


def _guessed_option(error: Any, frames: list[Any]) -> str:
    """The whole option. For `-secret` the error names only `-s`, a letter of a possible value."""
    for frame in frames:
        if frame.f_code.co_name == "_process_opts":
            return str(frame.f_locals["arg"]).partition("=")[0]
    return str(error.option_name) if error.option_name.startswith("--") else ""
