"""Follows argparse as it parses, to learn which command was chosen and whether it was refused."""

import sys
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from types import FrameType, FunctionType

from ..._guard import frames_of
from ..._records import Any
from ..exceptions import chain_of, class_names, drop_first_frame, exit_code_of
from .argparse_actions import (
    REMAINDER,
    command_actions,
    commands_of,
    spelling_of,
    subparsers_of,
)
from .watch import Parse, Watch, package_of

_HOOKED = ("_parse_known_args", "_get_values", "exit")
# If a release of Python lacks one of these methods, we do not watch it.
_RELIED_ON = (*_HOOKED, "_check_value", "_get_value", "_match_argument", "_parse_optional")
_STRICT_METHODS = {"parse_args", "parse_intermixed_args"}  # They refuse a word that is left over.


class ArgparseWatcher:
    """Fills in a run's Parse from the argparse parsers that are given its command line."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._is_followed: list[bool] = []  # For each parser that is at work, outermost first.
        self._parses: dict[int, Parse | None] = {}  # By a parser's id. None if it had other words.
        # The rest describes the last parse that we followed.
        self._parse = Parse()
        self._earlier: Parse | None = None
        self._root: Any = None  # The parser that was given the line.
        self._subparser: Any = None  # The parser of the command that was last chosen.
        self._awaits_command = False  # Whether the innermost parser has commands and chose none.
        self._is_strict = self._is_own = self._may_hand_over = False

    def hook(self, parser_class: Any) -> None:
        if not all(name in vars(parser_class) for name in _RELIED_ON):
            return
        observe = self._watch.observe
        parse, convert, leave = (vars(parser_class)[name] for name in _HOOKED)
        watcher = self  # The hooks take argparse's own parameter names, for calls by keyword.

        def _parse_known_args(self: Any, arg_strings: Any, *rest: Any, **named: Any) -> Any:
            observe(watcher._before_parsing, self, arg_strings)
            try:
                result = parse(self, arg_strings, *rest, **named)
            except BaseException as error:
                drop_first_frame(error)
                observe(watcher._after_error, self, error)
                raise
            observe(watcher._after_parsing, result)
            return result

        def _get_values(self: Any, action: Any, arg_strings: Any, *rest: Any, **named: Any) -> Any:
            observe(watcher._note_action, self, action, arg_strings)
            try:
                return convert(self, action, arg_strings, *rest, **named)
            except BaseException as error:
                drop_first_frame(error)
                raise

        # Programs replace `error`, but their own version usually ends in `exit`.
        def exit(self: Any, *given: Any, **named: Any) -> Any:
            observe(watcher._before_exit, self, given[0] if given else named.get("status"))
            try:
                return leave(self, *given, **named)
            except BaseException as error:
                drop_first_frame(error)
                raise

        self._watch.patch(parser_class, _parse_known_args, _get_values, exit)
        self._watch.on_failure.append(self._after_failed_run)

    def _before_parsing(self, parser: Any, words: list[str]) -> None:
        if self._is_followed:  # A converter or an action may run a parser of its own.
            is_followed = self._is_followed[-1] and parser is self._subparser
        else:
            is_followed = self._start_parse(parser, list(words))
        self._is_followed.append(is_followed)
        self._parses[id(parser)] = self._parse if is_followed else None
        if is_followed:
            self._awaits_command = bool(command_actions(parser))

    def _start_parse(self, parser: Any, words: list[str]) -> bool:
        """Follow this parser if it has the command line. Programs also parse other words."""
        watch, earlier = self._watch, self._watch.parse
        if watch.is_in_click:
            return False
        caller, methods = _describe_call()
        packages = watch.packages if earlier else watch.packages | watch.entry_package()
        parse = self._parse_for(words, is_own=caller in packages)
        if parse is None:
            return False
        parse.has_commands = bool(command_actions(parser))
        self._root, self._earlier = parser, earlier
        self._is_strict, self._is_own = bool(methods & _STRICT_METHODS), caller in packages
        # Older Pythons parse intermixed arguments in two passes.
        self._may_hand_over = "parse_args" not in methods
        self._parse = watch.parse = parse
        watch.packages = packages
        return True

    def _parse_for(self, words: list[str], is_own: bool) -> Parse | None:
        """A new Parse if the words are the command line or its rest, and otherwise None."""
        watch, earlier = self._watch, self._watch.parse
        if earlier and earlier.hands_over(words):
            return Parse(after=earlier)
        if watch.is_whole_line(words):
            if earlier is None or not earlier.took_everything():
                return Parse()
            # Every word was understood, so only the program's own second look at them counts.
            return Parse() if is_own and (words == sys.argv[1:] or not earlier.path) else None
        if earlier and not (words or earlier.leftovers or earlier.remainder):  # The rest is empty.
            is_next = self._may_hand_over and (is_own or earlier.mistake == "unknown")
            return Parse(after=earlier) if is_next else None
        if watch.is_end_of_line(words) and not (earlier and _is_understood(earlier)):
            return Parse(is_partial=True)
        return None

    def _note_action(self, parser: Any, action: Any, words: list[str]) -> None:
        if self._is_followed[-1:] != [True]:
            return
        if action.nargs == REMAINDER:
            self._parse.remainder, self._may_hand_over = list(words), True
        if action.option_strings:
            self._parse.options.add(spelling_of(action, self._watch.words))
        elif words and action in command_actions(parser):
            parsers = subparsers_of(action)
            self._subparser, self._awaits_command = parsers.get(words[0]), False
            # An alias is a later key for the same parser.
            names = [name for name, each in parsers.items() if each is self._subparser]
            if self._subparser is not None and names:
                self._parse.path.append((names[0], words[0]))
            elif words[0] in parsers or words[0] in commands_of(action):
                self._parse.path.append((words[0], words[0]))

    def _after_parsing(self, result: tuple[object, list[str]]) -> None:
        if not self._is_followed.pop():
            return
        parse, (namespace, leftovers) = self._parse, result
        of_subparsers = getattr(namespace, "__dict__", {}).get("_unrecognized_args", ())
        parse.leftovers = [*leftovers, *of_subparsers]
        if self._is_followed:
            return
        if self._is_strict and parse.leftovers:  # argparse is about to call `error`.
            self._note_refusal(self._root)
            return
        is_pre_parser = not (self._is_strict or parse.path) and (
            parse.is_partial or not (self._is_own and vars(self._root).get("add_help"))
        )
        if is_pre_parser or self._lacks_command():  # Code that we cannot see has the last word.
            parse.note_mistake("unknown")
        # A library may look for its own option after the program has understood the line.
        is_worse = not parse.path and (parse.leftovers or is_pre_parser)
        if is_worse and self._earlier and _is_understood(self._earlier):
            self._watch.parse = self._earlier

    def _lacks_command(self) -> bool:
        """Whether the line stops where a command could follow, and has no option to act on."""
        return self._awaits_command and not (self._parse.options or self._parse.leftovers)

    def _after_error(self, parser: Any, error: BaseException) -> None:
        if not self._is_followed.pop() or self._parse.mistake:
            return
        frames = frames_of(error.__traceback__)
        names = [frame.f_code.co_name for frame in frames]
        # The frames from `error` or from another parser on say nothing of this parser's work.
        ends = [at for at, name in enumerate(names) if name in ("error", "parse_known_args")]
        end = ends[0] if ends else len(frames)
        inside = {each.f_code.co_name: each.f_locals for each in frames[:end] if _is_argparse(each)}
        if "ArgumentError" in class_names(error) or any(map(_is_refusing, frames)):
            from .argparse_mistakes import note_mistake

            if not note_mistake(self._parse, self._root, parser, inside, names[end - 1]):
                self._note_refusal(self._subparser)
        elif exit_code_of(error):  # A converter or an action crashed, or gave up by itself.
            self._parse.note_mistake("unknown")
        elif "_HelpAction" in class_names(inside.get("take_action", {}).get("action")):
            self._parse.is_help = True

    def _before_exit(self, parser: Any, status: object) -> None:
        if self._is_followed or not status:
            return
        # Above our own frames, there may be the `exit` of a subclass or of another run's hook.
        caller = next(
            frame
            for frame in _stack()
            if frame.f_code.co_name != "exit" and frame.f_globals.get("__package__") != __package__
        )
        if _is_refusing(caller) or self._parse.leftovers:
            self._note_refusal(parser)

    def _after_failed_run(self, error: BaseException) -> None:
        """Notice a refusal that was raised as an exception, and so never reached `exit`."""
        for each in chain_of(error):
            for frame in frames_of(each.__traceback__):
                if _is_refusing(frame):
                    self._note_refusal(frame.f_locals["self"])
        # A compiled `error`, such as mypy's, has no frame to show whether it ran.
        is_compiled = not isinstance(getattr(type(self._root), "error", None), FunctionType)
        if is_compiled and exit_code_of(error) and not self._parse.mistake:
            self._parse.note_mistake("unknown")

    def _note_refusal(self, parser: Any) -> None:
        """Note why the program refused a line that a parser had read to its end."""
        if self._parses.get(id(parser)) is self._parse and not self._watch.is_in_click:
            self._watch.parse = self._parse
        parse = self._watch.parse
        if parse is None or parse.mistake not in (None, "unknown"):
            return
        # A parser that was never run refuses the line only if no other parser left words over.
        if self._parses.get(id(parser), None if parse.leftovers else parse) is not parse:
            parse.note_mistake("unknown")
        elif parse is not self._parse:
            parse.note_mistake("unknown" if parse.leftovers else "other")
        elif options := self._leftover_options():
            from .argparse_mistakes import note_unknown_option

            note_unknown_option(parse, self._root, options[0])
        elif parse.leftovers:
            parse.note_mistake("extra_argument")
        else:
            parse.note_mistake("missing_command" if self._lacks_command() else "other")

    def _leftover_options(self) -> list[str]:
        words, prefixes = self._watch.words, f"-{self._root.prefix_chars}"
        values = words[words.index("--") :] if "--" in words else []
        return [
            # Newer Pythons leave the end of `-vSecret` over, which nobody typed as an option.
            word if word in words or word[1] in prefixes or len(word) == 2 else ""
            for word in self._parse.leftovers
            if word not in values and word[:1] in prefixes and word.lstrip(prefixes)[:1].isalpha()
        ]


def _is_understood(parse: Parse) -> bool:
    return bool(parse.path) or parse.took_everything()


def _stack() -> Iterator[FrameType]:
    """The running frames, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _is_argparse(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == "argparse"


def _describe_call() -> tuple[str, set[str]]:
    """The package that has called argparse, and the methods of argparse that it set running.

    The methods above a subclass's own are left out, since the subclass may change their result.
    """
    above_hooks = dropwhile(lambda frame: not _is_argparse(frame), _stack())
    frames = list(takewhile(_is_argparse, above_hooks))
    caller = frames[-1].f_back if frames else None
    return package_of(caller.f_globals) if caller else "", {each.f_code.co_name for each in frames}


def _is_refusing(frame: FrameType) -> bool:
    """Whether the frame runs a parser's `error` method."""
    is_named = frame.f_code.co_name == "error"
    return is_named and "ArgumentParser" in class_names(frame.f_locals.get("self"))
