"""Reads the commands and options that an argparse parser declares, and runs none of its code."""

from ..._records import Any
from .watch import long_name

_SUBPARSERS, REMAINDER = "A...", "..."  # Values of an action's `nargs`.
_PLAIN_COLLECTIONS: tuple[type, ...] = (list, tuple, set, frozenset, dict, type({}.keys()))


def command_actions(parser: Any) -> list[Any]:
    """The actions that choose a command: subparsers, or a choice that a remainder follows."""
    positionals = [action for action in parser._actions if not action.option_strings]
    following = [*(action.nargs for action in positionals[1:]), None]
    return [
        action
        for action, next_nargs in zip(positionals, following, strict=False)
        if action.nargs == _SUBPARSERS or (next_nargs == REMAINDER and commands_of(action))
    ]


def subparsers_of(action: Any) -> dict[str, Any]:
    # `dict.items`, since a program's lazy table would load its commands.
    parsers = vars(action).get("_name_parser_map")
    return dict(dict.items(parsers)) if isinstance(parsers, dict) else {}


def commands_of(action: Any) -> list[str]:
    choices: Any = vars(action).get("choices")
    is_plain = type(choices) in _PLAIN_COLLECTIONS  # Reading any other kind may run its code.
    return [each for each in choices if isinstance(each, str)] if is_plain else []


def declared_names(root: Any) -> set[str]:
    """The commands and options of a parser and of all its subparsers."""
    names: set[str] = set()
    parsers = [root]
    for parser in parsers:
        names.update(parser._option_string_actions)
        for action in command_actions(parser):
            subparsers = subparsers_of(action)
            names.update(subparsers, commands_of(action))
            known = set(map(id, parsers))
            parsers += [
                each
                for each in subparsers.values()
                if id(each) not in known and hasattr(each, "_actions")
            ]
    return names


def name_of(action: Any) -> str:
    return long_name(action.option_strings) if action.option_strings else str(action.dest)


def spelling_of(action: Any, words: list[str]) -> str:
    """An option's name. Of `--color` and `--no-color`, which share an action, the one typed."""
    name = name_of(action)
    if (negative := f"--no-{name[2:]}") not in action.option_strings:
        return name
    is_typed = any(negative.startswith(word) and not name.startswith(word) for word in words)
    return negative if is_typed else name
