"""Follows the contexts of Click and Typer, to learn which command was chosen and how it ended.

Click makes a context for each command on the line. It enters the context once to parse the
command's words, and again to run the command, so every exception passes `Context.__exit__`.
"""

import sys
from _weakref import ref

from ..._guard import frames_of
from ..._records import Any
from ..exceptions import (
    chain_of,
    class_names,
    drop_first_frame,
    is_interruption,
    is_unanswered_prompt,
)
from .click_commands import commands_of, declared_name, is_group, options_taken, owner_of
from .watch import Parse, Watch

_METHODS_THAT_WE_NEED = {"__enter__", "__exit__", "get_help", "get_parameter_source"}


class ClickWatcher:
    """Fills in a run's Parse from the Click command that is given its command line."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._parse = Parse()
        self._base: list[tuple[str, str]] = []  # The commands that an earlier parser chose.
        # References to contexts are weak, so that no context's file stays open.
        self._followed: list[Any] = []  # The root context, and those that parse the rest.
        self._root: Any = lambda: None
        self._chosen: Any = lambda: None  # The context of the command that the run is named for.
        self._root_entries = 0  # How many `with` blocks the root context is in.
        self._parsing: list[int] = []  # The ids of the contexts that are reading their words.
        self._judged = 0  # The id of the last exception, which passes every context above it.

    def hook(self, context_class: Any) -> None:
        if not vars(context_class).keys() >= _METHODS_THAT_WE_NEED:
            return
        observe, enter, leave = self._watch.observe, context_class.__enter__, context_class.__exit__
        make_help = context_class.get_help
        self._source_of = context_class.get_parameter_source  # A subclass's is the program's code.

        def __enter__(context: Any) -> Any:  # noqa: N807
            observe(self._on_enter, context, sys._getframe(1))
            return enter(context)

        def __exit__(context: Any, kind: Any, error: Any, traceback: Any) -> Any:  # noqa: N807
            observe(self._on_exit, context, error)
            try:
                return leave(context, kind, error, traceback)
            except BaseException as from_a_closing_callback:
                drop_first_frame(from_a_closing_callback)
                raise

        def get_help(context: Any) -> Any:
            observe(self._on_help, context)
            try:
                return make_help(context)
            except BaseException as error:
                drop_first_frame(error)
                raise

        self._watch.patch(context_class, __enter__, __exit__, get_help)

    def _on_help(self, context: Any) -> None:
        """Click or the program is about to show a command's help."""
        self._parse.is_help |= self._follows(context)

    def _on_enter(self, context: Any, frame: Any) -> None:
        if context.resilient_parsing:  # Click is completing a word, or the program is peeking.
            return
        words = _words_to_parse(frame)
        if words is not None and self._takes_up(context, words):
            self._followed.append(ref(context))
            self._parsing.append(id(context))
        if context is self._root():
            self._root_entries += 1
            self._watch.is_in_click = True

    def _takes_up(self, context: Any, words: list[str]) -> bool:
        """Whether a context parses the user's words. Programs also call commands by themselves."""
        if (parent := context.parent) is None:
            return not self._watch.is_in_click and self._start_parse(context, words)
        is_next = is_group(parent.command) or self._parse.hands_over(words)
        return is_next and self._follows(parent)

    def _follows(self, context: Any) -> bool:
        return any(each() is context for each in self._followed)

    def _start_parse(self, root: Any, words: list[str]) -> bool:
        """Start a new Parse if this root command has the command line, and say whether it has."""
        watch, earlier, owner = self._watch, self._watch.parse, owner_of(root.command)
        own_packages = watch.packages | watch.entry_package()
        is_own = bool(owner & own_packages)
        if earlier and earlier.hands_over(words):
            parse = Parse(after=earlier)
        elif watch.is_whole_line(words) and (is_own or not (earlier and earlier.took_everything())):
            parse = Parse()
        elif earlier is None and watch.is_end_of_line(words):
            parse = Parse(is_partial=True)
        elif earlier is None and is_own:  # The program has rewritten the line, as for an alias.
            parse = Parse()
        else:
            return False
        parse.has_commands = is_group(root.command)
        self._parse = watch.parse = parse
        self._root, self._followed, self._base = ref(root), [], list(parse.path)
        watch.packages = own_packages | owner
        return True

    def _on_exit(self, context: Any, error: BaseException | None) -> None:
        if not self._follows(context):
            return
        if context is self._root():
            self._root_entries -= 1
            self._watch.is_in_click = self._root_entries > 0
        is_new, self._judged = id(error) != self._judged, id(error)
        if self._parsing[-1:] == [id(context)]:
            self._parsing.pop()
            self._end_parsing(context)
        if error is None:
            return
        if is_new:
            self._judge(error, context)
        if context is self._chosen() and context.invoked_subcommand not in (None, "*"):
            # The group's own code has ended the run, before its subcommand got a context.
            self._parse.path = [*self._path_of(context), _subcommand_of(context, error)]

    def _end_parsing(self, context: Any) -> None:
        # Of chained commands the first is chosen, unless another one fails.
        if not _is_chained(context) or context.parent is self._chosen():
            self._choose(context)
        has_successor = _is_chained(context) or is_group(context.command)
        self._parse.leftovers = [] if has_successor else list(context.args)
        self._parse.options |= options_taken(context, self._watch.words, self._source_of)
        self._parse.mistake = None  # A group may have forgiven one, and tried another command.

    def _choose(self, context: Any) -> None:
        self._chosen, self._parse.path = ref(context), self._path_of(context)

    def _path_of(self, context: Any) -> list[tuple[str, str]]:
        """The declared and the typed name of each command down to this context's."""
        if (parent := context.parent) is None:
            return list(self._base)
        name = declared_name(parent.command, context.command, context.info_name)
        return [*self._path_of(parent), (name, context.info_name)]

    def _judge(self, error: BaseException, context: Any) -> None:
        """Note what an exception says of the run, in the first context that it passes."""
        if _is_chained(context):
            self._choose(context)
        if misuses := [each for each in chain_of(error) if self._is_misuse(each, error)]:
            from .click_mistakes import note_misuse

            note_misuse(self._parse, misuses, context, self._watch.words)
            if self._parse.mistake == "unknown_command" and context.invoked_subcommand == "*":
                self._choose(context)  # The chain's earlier commands have not run.
        elif class_names(error) & {"Exit", "SystemExit"}:
            self._parse.is_help |= _is_from_help_option(error, context)
        # Click turns the next two into an exit that does not show its cause.
        if is_interruption(error):
            self._parse.is_interrupted = True
        elif is_unanswered_prompt(error):
            self._parse.note_mistake("no_input")

    def _is_misuse(self, error: Any, last: Any) -> bool:
        """Whether this is a usage error about the user's words, and the reason for `last`.

        A program may catch Click's error, and then exit or raise an error with its own wording.
        """
        if "UsageError" not in class_names(error):
            return False
        if error is last:
            return error.ctx is None or _root_of(error.ctx) is self._root()
        is_deliberate = bool(class_names(last) & {"ClickException", "Exit", "SystemExit"})
        return is_deliberate and error.ctx is not None and self._follows(error.ctx)


def _words_to_parse(frame: Any) -> list[str] | None:
    """The words that a context is about to parse, or None if it is entered for another reason."""
    while frame.f_code.co_name == "__enter__" and frame.f_globals.get("__name__") != "contextlib":
        frame = frame.f_back  # That was a subclass's method, or the hook of another run.
    if frame.f_code.co_name != "scope":
        return None
    maker = frame.f_back.f_back  # Between the two is `contextlib`.
    return list(maker.f_locals["args"]) if maker.f_code.co_name == "make_context" else None


def _is_chained(context: Any) -> bool:
    """Whether the context's group runs several commands from one line."""
    return context.parent is not None and context.parent.invoked_subcommand == "*"


def _root_of(context: Any) -> Any:
    return context if context.parent is None else _root_of(context.parent)


def _subcommand_of(context: Any, error: BaseException) -> tuple[str, str]:
    """The declared and the typed name of the command that a group was about to run."""
    typed = context.invoked_subcommand
    command = commands_of(context.command).get(typed)
    # For a prefix or an alias, only a local of the group's `invoke` holds the command.
    for frame in frames_of(error.__traceback__):
        if frame.f_code.co_name == "invoke" and frame.f_locals.get("ctx") is context:
            command = frame.f_locals.get("cmd", command)
    return declared_name(context.command, command, typed), typed


def _is_from_help_option(error: BaseException, context: Any) -> bool:
    """Whether the help option raised this exit. A program's own one may not call `get_help`."""
    names = {"--help", *context.help_option_names}
    return any(
        names.intersection(frame.f_locals["self"].opts)
        for frame in frames_of(error.__traceback__)
        if frame.f_code.co_name == "handle_parse_result" and "self" in frame.f_locals
    )
