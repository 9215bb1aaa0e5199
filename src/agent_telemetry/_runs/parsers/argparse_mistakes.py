"""Tells which mistake argparse found, from the function that raised. It loads only after one.

Messages are translated and hold the user's words, so we read frames and never a message.
"""

from ..._records import Any
from .argparse_actions import command_actions, declared_names, name_of
from .watch import Parse


def note_mistake(
    parse: Parse, root: Any, parser: Any, inside: dict[str, Any], raised_in: str
) -> bool:
    """Note the mistake, from the locals of each of argparse's functions that was running.

    Return False, and note nothing, if the chosen command's own parser refused the rest of the line.
    """
    note, top = parse.note_mistake, inside.get("_parse_known_args", {})
    here = inside.get(raised_in, {})
    actions = [each["action"] for each in inside.values() if each.get("action") is not None]
    is_command = bool(actions) and actions[-1] in command_actions(parser)
    if "seen_actions" in here and raised_in == "_parse_known_args":  # Something is missing.
        absent = [a for a in parser._actions if a.required and a not in top["seen_actions"]]
        if absent and absent[0] in command_actions(parser):
            note("missing_command")
        else:
            note("missing_value", name_of(absent[0]) if absent else "")
    elif raised_in == "_read_args_from_files":
        note("bad_value", "")
    elif raised_in == "_parse_optional":  # The word is the start of several options.
        note_unknown_option(parse, root, here.get("arg_string", ""))
    elif raised_in == "consume_optional":
        _note_option(parse, root, top["arg_strings"][here["start_index"]], here)
    elif raised_in == "_match_argument":
        note("missing_value", name_of(actions[-1]))
    elif raised_in == "take_action":  # Two options exclude each other.
        note("other")
    elif is_command and "_get_values" in inside:
        # After an unknown option, the word may be that option's value.
        word = "" if top["extras"] else inside["_get_values"]["arg_strings"][0]
        note("unknown_command", word, declared_names(root))
    elif is_command and "take_action" in inside:  # The command's own parser refused the rest.
        return False
    elif inside.keys() & {"_get_value", "take_action"}:
        note("bad_value", name_of(actions[-1]))
    else:
        note("unknown")
    return True


def _note_option(parse: Parse, root: Any, typed: str, consuming: dict[str, Any]) -> None:
    """Note what is wrong with a word that begins like a declared option."""
    option, equals, _ = typed.partition("=")
    action, rest = consuming.get("action"), consuming.get("explicit_arg") or ""
    if equals and action and any(each.startswith(option) for each in action.option_strings):
        parse.note_mistake("bad_value", name_of(action))  # A flag was given a value.
    else:  # A cluster such as `-vx` may end in one unknown letter.
        is_one_letter = len(rest) == 1 and not equals
        note_unknown_option(parse, root, typed[0] + rest if is_one_letter else typed)


def note_unknown_option(parse: Parse, root: Any, word: str) -> None:
    parse.note_mistake("unknown_option", word.partition("=")[0], declared_names(root))
