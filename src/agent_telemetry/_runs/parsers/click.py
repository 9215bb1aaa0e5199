"""Follows the contexts of Click and Typer, and tells from their exceptions which mistake was made.

Typer may have its own copy of Click's classes, so we know an exception by its classes' names.
Messages are translated and hold the user's words, so we never read one.
"""

import sys
from _weakref import ref

from ..._guard import frames_of
from ..._records import Any
from ..exceptions import class_names, drop_first_frame, is_interruption, is_unanswered_prompt
from .watch import Parse, Watch, is_library, long_name, package_of

# Click raises a plain UsageError for these mistakes, so we go by the function that raised it.
_RAISED_IN = {
    "resolve_command": "unknown_command",
    "_click_resolve_command": "unknown_command",
    "parse_args": "extra_argument",
    "invoke": "missing_command",
}
_FILE_COMMAND_NAMES = ("cli", "main")  # What a command is often called when a file's name is its.


class ClickWatcher:
    """Fills in a run's Parse from the Click command that is given its command line."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._parse = Parse()
        self._root: Any = lambda: None  # A weak reference, so that no context's file stays open.
        self._root_entries = 0  # How many `with` blocks the root context is in.
        self._base: list[tuple[str, str]] = []  # The commands that an earlier parser chose.
        self._parsing: list[int] = []  # The ids of the contexts that are reading their words.
        self._judged = 0  # The id of the last exception, which passes every context above it.

    def hook(self, context_class: Any) -> None:
        if not vars(context_class).keys() >= {"__enter__", "__exit__", "get_parameter_source"}:
            return
        observe, enter, leave = self._watch.observe, context_class.__enter__, context_class.__exit__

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

        self._watch.patch(context_class, __enter__, __exit__)

    def _on_enter(self, context: Any, frame: Any) -> None:
        if context.resilient_parsing:  # Click is completing a word, or the program is peeking.
            return
        words = _words_to_parse(frame)
        if words is not None and context.parent is None and not self._watch.is_in_click:
            self._start_parse(context, words)
        if context is self._root():
            self._root_entries += 1
            self._watch.is_in_click = True
        if words is not None and _lineage(context)[0] is self._root():
            self._parsing.append(id(context))

    def _start_parse(self, root: Any, words: list[str]) -> None:
        """Follow this command if it has the command line. Programs also call others' commands."""
        watch, earlier, owner = self._watch, self._watch.parse, _owner_of(root.command)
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
            return
        parse.has_commands = _is_group(root.command)
        self._parse = watch.parse = parse
        self._root, self._base, self._judged = ref(root), list(parse.path), 0
        watch.packages = own_packages | owner

    def _on_exit(self, context: Any, error: BaseException | None) -> None:
        if context.resilient_parsing or _lineage(context)[0] is not self._root():
            return
        if context is self._root():
            self._root_entries -= 1
            self._watch.is_in_click = self._root_entries > 0
        path = self._base + [
            _step(each.parent, each.command, each.info_name) for each in _lineage(context)[1:]
        ]
        if self._parsing[-1:] == [id(context)]:
            self._parsing.pop()
            # Of chained commands the first counts, unless a later one cannot be parsed.
            if error is not None or path[: len(self._parse.path)] == self._parse.path:
                self._parse.path = path
                self._parse.leftovers = [] if _is_group(context.command) else list(context.args)
            self._parse.options |= _options_taken(context, self._watch.words)
        elif path == self._parse.path and (chosen := context.invoked_subcommand) not in (None, "*"):
            # The group's own code has ended the run, before the chosen command got a context.
            command = _commands_of(context.command).get(chosen)
            self._parse.path = [*path, _step(context, command, chosen)]
        if error is not None and id(error) != self._judged:
            self._judged = id(error)
            self._judge(error, context)

    def _judge(self, error: Any, context: Any) -> None:
        kinds, frames = class_names(error), frames_of(error.__traceback__)
        if "UsageError" in kinds:
            if error.ctx is None or _lineage(error.ctx)[0] is self._root():
                self._judge_misuse(error, kinds, error.ctx or context)
        elif kinds & {"Exit", "SystemExit"}:
            self._parse.is_help |= _is_help(frames, context)
        # Click turns the next two into an exit that does not show its cause.
        if is_interruption(error):
            self._parse.is_interrupted = True
        elif is_unanswered_prompt(error):
            self._parse.note_mistake("no_input")

    def _judge_misuse(self, error: Any, kinds: set[str], context: Any) -> None:
        note, parameters = self._parse.note_mistake, _parameters_of(context.command)
        frames = [each for each in frames_of(error.__traceback__) if each.f_code.co_name != "fail"]
        is_clicks = package_of(frames[-1].f_globals) in ("click", "typer")
        raised_in = frames[-1].f_code.co_name if is_clicks else None
        kind = "unknown_command" if "NoSuchCommand" in kinds else _RAISED_IN.get(raised_in or "")
        if "NoSuchOption" in kinds:
            # For `-secret`, the error names only `-s`, a letter of what may be a value.
            whole = [
                each.f_locals["arg"] for each in frames if each.f_code.co_name == "_process_opts"
            ]
            typed = [*whole, error.option_name if error.option_name.startswith("--") else ""][0]
            note("unknown_option", typed.partition("=")[0], _declared_names(self._root().command))
        elif "NoArgsIsHelpError" in kinds:
            required = [_name_of(each) for each in parameters if each.required]
            is_group = _is_group(context.command)
            note("missing_command") if is_group else note("missing_value", [*required, ""][0])
        elif "BadParameter" in kinds:
            name = _name_of(error.param) if error.param else ""  # `param_hint` is free text.
            note("missing_value" if "MissingParameter" in kinds else "bad_value", name)
        elif "BadOptionUsage" in kinds and is_clicks:
            names = [_name_of(p) for p in parameters if error.option_name in _spellings_of(p)]
            has_value = any(word.startswith(f"{error.option_name}=") for word in self._watch.words)
            note("bad_value" if has_value else "missing_value", [*names, ""][0])
        elif "BadArgumentUsage" in kinds and is_clicks:
            argument = frames[-1].f_locals.get("self")
            note("missing_value", getattr(argument, "dest", ""))
        elif kind == "unknown_command":
            word = getattr(error, "command_name", None) or frames[-1].f_locals["original_cmd_name"]
            note(kind, word, _declared_names(self._root().command))
        else:
            note(kind or ("unknown" if is_clicks else "other"))


def _words_to_parse(frame: Any) -> list[str] | None:
    """The words that a context is about to parse, or None if it is entered for another reason."""
    if frame.f_code.co_name != "scope":
        return None
    maker = frame.f_back.f_back  # Between the two is `contextlib`.
    return list(maker.f_locals["args"]) if maker.f_code.co_name == "make_context" else None


def _lineage(context: Any) -> list[Any]:
    """A context and its parents, the root first."""
    return [*_lineage(context.parent), context] if context.parent else [context]


def _step(parent: Any, command: Any, typed: str) -> tuple[str, str]:
    """The declared and the typed name of a subcommand."""
    name = vars(command).get("name") if command else None
    keys = [key for key, each in _commands_of(parent.command).items() if each is command]
    if keys:
        return _aliases_in(name if name in keys else keys[0])[0], typed
    # A lazy group has a table of its own, or a folder with a file for each command.
    tables = [each for each in vars(parent.command).values() if type(each) in (dict, list, tuple)]
    listed = [each for each in (name, typed) if any(each in table for table in tables)]
    declared = [*listed, typed if name in (None, *_FILE_COMMAND_NAMES) else name][0]
    return str(declared), typed


def _aliases_in(key: str) -> list[str]:
    """The names in a key such as `list | ls`, by which some programs declare aliases."""
    return key.replace(",", " ").replace("|", " ").split() or [key]


# The next two read attributes directly, since a property or a lazy table is the program's code.
def _commands_of(command: Any) -> dict[str, Any]:
    table = vars(command).get("commands")
    return dict(dict.items(table)) if isinstance(table, dict) else {}


def _parameters_of(command: Any) -> list[Any]:
    return list(vars(command).get("params", ()))


def _is_group(command: Any) -> bool:
    return hasattr(type(command), "resolve_command")


def _spellings_of(parameter: Any) -> list[str]:
    is_option = parameter.param_type_name == "option"
    return [*parameter.opts, *parameter.secondary_opts] if is_option else []


def _name_of(parameter: Any) -> str:
    return long_name(parameter.opts) if _spellings_of(parameter) else str(parameter.name)


def _options_taken(context: Any, words: list[str]) -> set[str]:
    """The names of the options that a context found on the command line."""
    sides: dict[str, list[list[str]]] = {}  # `--fast/--slow`, or two flags, may set one value.
    for parameter in filter(_spellings_of, _parameters_of(context.command)):
        source = context.get_parameter_source(parameter.name)
        if source is not None and source.name == "COMMANDLINE":
            spellings = [parameter.opts, parameter.secondary_opts]
            sides.setdefault(parameter.name, []).extend(filter(None, spellings))
    typed = {word.partition("=")[0] for word in words}
    typed |= {f"-{letter}" for word in words if word[:1] == "-" != word[1:2] for letter in word}
    return {
        long_name(side)
        for each in sides.values()
        for side in each
        if len(each) == 1 or typed.intersection(side)
    }


def _is_help(frames: list[Any], context: Any) -> bool:
    """Whether an exit came from the help option, or from a command that had no words to parse."""
    names = {"--help", *context.help_option_names}
    running = [frame.f_code.co_name for frame in frames]
    return running[-2:] == ["parse_args", "exit"] or any(
        names.intersection(frame.f_locals["self"].opts)
        for frame in frames
        if frame.f_code.co_name == "handle_parse_result" and "self" in frame.f_locals
    )


def _all_commands(root: Any) -> list[Any]:
    """A command and those below it, as far as they are loaded."""
    commands, seen = [root], {id(root)}
    for command in commands:
        below = {id(each): each for each in _commands_of(command).values()}
        commands += [
            each for key, each in below.items() if key not in seen and hasattr(each, "__dict__")
        ]
        seen.update(below)
    return commands


def _declared_names(root: Any) -> set[str]:
    """The names of all the commands and options that are loaded."""
    names: set[str] = set()
    for command in _all_commands(root):
        names.update(*map(_aliases_in, _commands_of(command)))
        names.update(*map(_spellings_of, _parameters_of(command)))
    return names


def _owner_of(root: Any) -> set[str]:
    """The package that defines a command, or its first subcommand. It is empty if not known."""
    for command in (root, *list(_commands_of(root).values())[:1]):
        for part in (getattr(command, "__dict__", {}).get("callback"), type(command)):
            module = sys.modules.get(getattr(part, "__module__", ""))
            if module and not is_library(package := package_of(vars(module))):
                return {package}
    return set()
