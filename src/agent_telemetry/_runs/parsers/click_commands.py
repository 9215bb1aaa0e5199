"""Reads what the commands of Click and Typer declare: their names, subcommands and options.

A property, a lazy table or a comparison may be the program's code. So we read attributes with
`vars`, and compare objects by their identity.
"""

import sys
from collections.abc import Callable

from ..._records import Any
from .watch import is_library, long_name, package_of

_FILE_COMMAND_NAMES = ("cli", "main")  # A command that is named by its file often has one of these.


def is_group(command: Any) -> bool:
    return hasattr(type(command), "resolve_command")


def commands_of(group: Any) -> dict[str, Any]:
    """The subcommands that are loaded, with those of the groups in a CommandCollection."""
    commands: dict[str, Any] = {}
    sources = vars(group).get("sources")
    for source in filter(is_group, reversed(sources) if type(sources) is list else ()):
        commands |= commands_of(source)
    if issubclass(type(table := vars(group).get("commands")), dict):
        commands.update(dict.items(table))
    return commands


def parameters_of(command: Any) -> list[Any]:
    return list(vars(command).get("params", ()))


def spellings_of(parameter: Any) -> list[str]:
    """The ways to write an option. An argument has none."""
    is_option = parameter.param_type_name == "option"
    return [*parameter.opts, *parameter.secondary_opts] if is_option else []


def name_of(parameter: Any) -> str:
    return long_name(parameter.opts) if spellings_of(parameter) else str(parameter.name)


def declared_name(group: Any, command: Any, typed: str) -> str:
    """The name under which a group declares a command. The user may have typed an alias."""
    name = None if command is None else vars(command).get("name")
    if keys := [key for key, each in commands_of(group).items() if each is command]:
        return _aliases_in(name if name in keys else keys[0])[0]
    # A lazy group has a table of its own, or a folder with a file for each command.
    tables = [each for each in vars(group).values() if type(each) in (dict, list, tuple)]
    listed = {each for table in tables for each in table if type(each) is str}
    if name not in listed and (typed in listed or name in (None, *_FILE_COMMAND_NAMES)):
        return typed
    return str(name)


def declared_names(root: Any) -> set[str]:
    """The names of all the commands and options that are loaded."""
    names: set[str] = set()
    waiting, seen = [root], set()
    while waiting:
        if id(command := waiting.pop()) not in seen and hasattr(command, "__dict__"):
            seen.add(id(command))
            names.update(*map(_aliases_in, commands_of(command)))
            names.update(*map(spellings_of, parameters_of(command)))
            waiting += commands_of(command).values()
    return names


def owner_of(root: Any) -> set[str]:
    """The package that defines a command, or its first subcommand. It is empty if not known."""
    for command in (root, *list(commands_of(root).values())[:1]):
        for part in (getattr(command, "__dict__", {}).get("callback"), type(command)):
            module = sys.modules.get(getattr(part, "__module__", ""))
            if module and not is_library(package := package_of(vars(module))):
                return {package}
    return set()


def options_taken(context: Any, words: list[str], source_of: Callable[..., Any]) -> set[str]:
    """The names of the options that a context found on the command line."""
    options = list(filter(spellings_of, parameters_of(context.command)))
    sides: dict[str, list[list[str]]] = {}  # `--fast/--slow`, or two flags, may set one value.
    for option in options:
        source = source_of(context, option.name)
        if source is not None and source.name == "COMMANDLINE":
            spellings = [option.opts, option.secondary_opts]
            sides.setdefault(option.name, []).extend(filter(None, spellings))
    return {
        long_name(side)
        for each in sides.values()
        for side in each
        if len(each) == 1 or _typed_options(words, options).intersection(side)
    }


def _typed_options(words: list[str], options: list[Any]) -> set[str]:
    """The words that may be options, with each letter of a cluster such as `-vf` on its own."""
    flags = {name for each in options if each.is_flag or each.count for name in spellings_of(each)}
    typed = {word.partition("=")[0] for word in words}
    for cluster in (word[1:] for word in words if word.startswith("-")):
        for letter in cluster:
            typed.add(f"-{letter}")
            if f"-{letter}" not in flags:  # The rest of the word is a value.
                break
    return typed


def _aliases_in(key: str) -> list[str]:
    """The names in a key such as `list | ls`, by which some programs declare aliases."""
    return key.replace(",", " ").replace("|", " ").split() or [key]
