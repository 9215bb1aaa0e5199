"""Follows argparse as it parses, and tells from where it raised which mistake it found.

Messages are translated and hold the user's words, so we read frames and never a message.
"""

import sys

from ..._guard import frames_of
from ..._records import Any
from ..exceptions import chain_of, class_names, drop_first_frame
from .watch import Parse, Watch, long_name

_SUBPARSERS, _REMAINDER = "A...", "..."  # Values of an action's `nargs`.
# If a release of Python lacks one of these methods, we do not watch it.
_RELIED_ON = (
    *("_parse_known_args", "_get_values", "exit"),
    *("_check_value", "_get_value", "_match_argument", "_parse_optional"),
)


class ArgparseWatcher:
    """Fills in a run's Parse from the argparse parsers that are given its command line."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._is_followed: list[bool] = []  # For each parser that is at work, outermost first.
        self._parse = Parse()
        self._earlier: Parse | None = None
        self._root: Any = None  # The parser that was given the line.
        self._subparser: Any = None  # The parser of the command that was last chosen.

    def hook(self, parser_class: Any) -> None:
        if not all(name in vars(parser_class) for name in _RELIED_ON):
            return
        observe = self._watch.observe
        parse, convert, leave = (vars(parser_class)[name] for name in _RELIED_ON[:3])

        def _parse_known_args(parser: Any, arg_strings: Any, *rest: Any, **named: Any) -> Any:
            observe(self._before_parsing, parser, arg_strings)
            try:
                result = parse(parser, arg_strings, *rest, **named)
            except BaseException as error:
                drop_first_frame(error)
                observe(self._after_error, parser, error)
                raise
            observe(self._after_parsing, result)
            return result

        def _get_values(parser: Any, action: Any, arg_strings: Any) -> Any:
            observe(self._note_action, parser, action, arg_strings)
            try:
                return convert(parser, action, arg_strings)
            except BaseException as error:
                drop_first_frame(error)
                raise

        # Programs replace `error`, but their own version usually ends in `exit`.
        def exit(parser: Any, status: Any = 0, message: Any = None) -> Any:
            observe(self._before_exit, status, sys._getframe(1).f_code.co_name)
            return leave(parser, status, message)

        self._watch.patch(parser_class, _parse_known_args, _get_values, exit)
        self._watch.on_failure.append(self._after_failed_run)

    def _before_parsing(self, parser: Any, words: list[str]) -> None:
        if self._is_followed:  # A converter or an action may run a parser of its own.
            self._is_followed.append(self._is_followed[-1] and parser is self._subparser)
        else:
            self._is_followed.append(self._start_parse(parser, list(words)))

    def _start_parse(self, parser: Any, words: list[str]) -> bool:
        """Follow this parser if it has the command line. Programs also parse other words."""
        watch, earlier = self._watch, self._watch.parse
        if watch.is_in_click:
            return False
        if earlier and earlier.hands_over(words):
            parse = Parse(after=earlier)
        elif watch.is_whole_line(words):
            parse = Parse()
        elif earlier is None and watch.is_end_of_line(words):
            parse = Parse(is_partial=True)
        else:
            return False
        parse.has_commands = bool(_command_actions(parser))
        self._root, self._earlier = parser, earlier
        self._parse = watch.parse = parse
        watch.packages |= watch.entry_package()
        return True

    def _note_action(self, parser: Any, action: Any, words: list[str]) -> None:
        if self._is_followed[-1:] != [True]:
            return
        if action.option_strings:
            self._parse.options.add(_spelling_of(action, self._watch.words))
        elif action.nargs == _REMAINDER:
            self._parse.remainder = list(words)
        elif words and action in _command_actions(parser):
            parsers = _subparsers_of(action)
            self._subparser = parsers.get(words[0])
            # An alias is a later key for the same parser.
            names = [name for name, each in parsers.items() if each is self._subparser]
            if names or words[0] in _commands_of(action):
                self._parse.path.append(((names or words)[0], words[0]))

    def _after_parsing(self, result: tuple[object, list[str]]) -> None:
        if not self._is_followed.pop() or self._is_followed:
            return
        namespace, leftovers = result
        of_subparsers = getattr(namespace, "__dict__", {}).get("_unrecognized_args", ())
        self._parse.leftovers = [*leftovers, *of_subparsers]
        # A library may look for its own option after the program has understood every word.
        if self._earlier and self._earlier.took_everything() and self._parse.leftovers:
            self._parse = self._watch.parse = self._earlier

    def _after_error(self, parser: Any, error: BaseException) -> None:
        if not self._is_followed.pop() or self._parse.mistake:
            return
        frames = frames_of(error.__traceback__)
        inside = {
            frame.f_code.co_name: frame.f_locals
            for frame in frames
            if frame.f_globals.get("__name__") == "argparse"
        }
        names = [frame.f_code.co_name for frame in frames]
        if "ArgumentError" in class_names(error) or "error" in names:
            raised_in = names[names.index("error") - 1] if "error" in names else names[-1]
            self._judge(parser, inside, raised_in)
        elif "_HelpAction" in class_names(inside.get("take_action", {}).get("action")):
            self._parse.is_help = True

    def _judge(self, parser: Any, inside: dict[str, Any], raised_in: str) -> None:
        """Note the mistake, from the locals of each of argparse's functions that was running."""
        note, top = self._parse.note_mistake, inside.get("_parse_known_args", {})
        actions = [each["action"] for each in inside.values() if each.get("action") is not None]
        if raised_in == "_parse_known_args":  # Every word was read, and something is missing.
            absent = [a for a in parser._actions if a.required and a not in top["seen_actions"]]
            if absent and absent[0] in _command_actions(parser):
                note("missing_command")
            else:
                note("missing_value", _name_of(absent[0]) if absent else "")
        elif raised_in == "_parse_optional":  # The word is the start of several options.
            self._note_unknown_option(inside[raised_in]["arg_string"])
        elif raised_in == "consume_optional":
            typed = top["arg_strings"][inside[raised_in]["start_index"]]
            is_ambiguous = len(inside[raised_in].get("option_tuples") or ()) > 1
            if "=" in typed and not is_ambiguous:  # A flag was given a value.
                note("bad_value", _name_of(inside[raised_in]["action"]))
            else:
                self._note_unknown_option(typed)
        elif raised_in == "_match_argument":
            note("missing_value", _name_of(actions[-1]))
        elif raised_in == "take_action":  # Two options exclude each other.
            note("other")
        elif raised_in == "_check_value" and actions[-1] in _command_actions(parser):
            # After an unknown option, the word may be that option's value.
            word = "" if top["extras"] else str(inside[raised_in]["value"])
            note("unknown_command", word, _declared_names(self._root))
        elif inside.keys() & {"_check_value", "_get_value", "take_action"}:
            note("bad_value", _name_of(actions[-1]))
        else:
            note("unknown")

    def _before_exit(self, status: object, caller: str) -> None:
        if status and not self._is_followed and (caller == "error" or self._parse.leftovers):
            self._note_refusal()

    def _after_failed_run(self, error: BaseException) -> None:
        """Notice a refusal by an `error` method that raised, and so never reached `exit`."""
        for each in chain_of(error):
            for frame in frames_of(each.__traceback__):
                is_refusal = frame.f_code.co_name == "error" or (
                    frame.f_code.co_name == "parse_args" and "ArgumentError" in class_names(each)
                )
                if is_refusal and "ArgumentParser" in class_names(frame.f_locals.get("self")):
                    self._note_refusal()

    def _note_refusal(self) -> None:
        """Note why the program refused a line that the parser had read to its end."""
        if self._parse.mistake:
            return
        words = self._watch.words
        values = words[words.index("--") :] if "--" in words else []
        for word in self._parse.leftovers:
            if word.startswith("-") and word.lstrip("-")[:1].isalpha() and word not in values:
                self._note_unknown_option(word)
                return
        self._parse.note_mistake("extra_argument" if self._parse.leftovers else "other")

    def _note_unknown_option(self, word: str) -> None:
        option = word.partition("=")[0]
        self._parse.note_mistake("unknown_option", option, _declared_names(self._root))


def _command_actions(parser: Any) -> list[Any]:
    """The actions that choose a command: subparsers, or a choice that a remainder follows."""
    positionals = [action for action in parser._actions if not action.option_strings]
    following = [*(action.nargs for action in positionals[1:]), None]
    return [
        action
        for action, next_nargs in zip(positionals, following, strict=False)
        if action.nargs == _SUBPARSERS or (next_nargs == _REMAINDER and _commands_of(action))
    ]


def _subparsers_of(action: Any) -> dict[str, Any]:
    # `dict.items`, since a program's lazy table would load its commands.
    parsers = vars(action).get("_name_parser_map")
    return dict(dict.items(parsers)) if isinstance(parsers, dict) else {}


def _commands_of(action: Any) -> list[str]:
    choices = vars(action).get("choices")
    is_plain = type(choices).__module__ == "builtins" and hasattr(choices, "__len__")
    return [each for each in choices if isinstance(each, str)] if choices and is_plain else []


def _declared_names(root: Any) -> set[str]:
    """The commands and options of a parser and of all its subparsers."""
    names: set[str] = set()
    parsers = [root]
    for parser in parsers:
        names.update(parser._option_string_actions)
        for action in _command_actions(parser):
            subparsers = _subparsers_of(action)
            names.update(subparsers, _commands_of(action))
            known = set(map(id, parsers))
            parsers += [
                each
                for each in subparsers.values()
                if id(each) not in known and hasattr(each, "_actions")
            ]
    return names


def _name_of(action: Any) -> str:
    return long_name(action.option_strings) if action.option_strings else str(action.dest)


def _spelling_of(action: Any, words: list[str]) -> str:
    """An option's name. Of `--color` and `--no-color`, which share an action, the one typed."""
    for word in words:
        if word.startswith("--no-") and word != "--no-":
            for spelling in action.option_strings:
                if spelling.startswith(word):
                    return str(spelling)
    return _name_of(action)
