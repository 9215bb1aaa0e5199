"""Hooks into the program's parser for the length of one run, and keeps what the parser found."""

import sys
from _thread import get_ident
from collections.abc import Callable, Iterable
from types import FrameType, FunctionType

from ..._guard import guard
from ..._import_hook import ImportHook
from ..._records import Any
from ..exceptions import chain_of

# A frame of one of these packages is never the program's own.
_LIBRARIES = {"agent_telemetry", "click", "cloup", "rich_click", "typer", *sys.stdlib_module_names}
_EXPANDED_ON_WINDOWS = frozenset("*?[~$%")  # Click replaces a word with one of these there.


class Parse:
    """What a parser made of the command line. Its names are raw, and must be checked to leave."""

    def __init__(self, after: "Parse | None" = None, *, is_partial: bool = False) -> None:
        """Start a parse, which goes on from `after` if that parser handed the rest over."""
        self.path: list[tuple[str, str]] = []  # The declared and the typed name of each command.
        self.options: set[str] = set()
        self.is_partial = is_partial  # The program took the first words itself.
        if after:
            self.path, self.options = list(after.path), set(after.options)
            self.is_partial = after.is_partial
        self.has_commands = self.is_help = self.is_interrupted = False
        self.leftovers: list[str] = []  # The words that the parser did not know.
        self.remainder: list[str] = []  # The words that the parser was told to pass on.
        self.mistake: str | None = None
        self.mistake_name: str | None = None  # A declared name, or the word that was guessed.
        self.declared: set[str] = set()  # After a guess, all the program's commands and options.

    def note_mistake(self, kind: str, name: str | None = None, known: Iterable[str] = ()) -> None:
        self.mistake, self.mistake_name, self.declared = kind, name, set(known)

    def took_everything(self) -> bool:
        return not (self.leftovers or self.remainder or self.mistake)

    def hands_over(self, words: list[str]) -> bool:
        """Whether these words are the ones that this parser left for another."""
        return bool(words) and words in (self.leftovers, self.remainder)


class Watch:
    """The hooks of one run. They observe one thread, and call none of the program's code."""

    def __init__(self, package: str, is_script: bool) -> None:
        """`package` asked for the run to be recorded. A script may only wrap the real program."""
        self.words = sys.argv[1:]
        self.parse: Parse | None = None
        self.packages = {package}  # Those whose source is the program's own.
        self.is_in_click = False  # Whether a Click command has the command line right now.
        self.on_failure: list[Callable[[BaseException], None]] = []  # Called with the run's error.
        self._package, self._is_script = package, is_script
        self._thread: int | None = get_ident()
        self._patched: list[tuple[type, Callable[..., Any]]] = []
        self._imports = ImportHook({})

    def start(self, hooks: "dict[str, Callable[[Any], None]]") -> None:
        """Call each hook with the module of its name, now or when the program imports it."""
        self._imports = ImportHook(hooks)
        self._imports.install()

    def stop(self, error: BaseException | None) -> None:
        """Undo the hooks, and take their frames out of the traceback that the user may see."""
        try:
            if error is not None:
                for callback in self.on_failure:
                    self.observe(callback, error)
        finally:  # Ctrl-C may arrive at any moment.
            self._thread = None
            self._imports.remove()
            for owner, hook in self._patched:
                _retire(owner, hook)
        for each in chain_of(error):
            _drop_our_frames(each)

    def patch(self, owner: type, *hooks: Callable[..., Any]) -> None:
        """Replace methods of a class with the hooks of the same names."""
        for hook in hooks:
            vars(hook).update(__wrapped__=vars(owner)[hook.__name__])
            self._patched.append((owner, hook))
            setattr(owner, hook.__name__, hook)

    def observe(self, observer: Callable[..., object], *arguments: object) -> None:
        """Call an observer on the run's thread. After an internal error, we know nothing."""
        if self._thread == get_ident():
            with guard("watching the program's parser"):
                observer(*arguments)
                return
            self.parse, self._thread = None, 0  # No thread has that id.

    def is_whole_line(self, words: list[str]) -> bool:
        """Whether a parser was given the command line, perhaps with words added to it."""
        if words == sys.argv[1:]:
            return True
        plain = {word for word in self.words if not _EXPANDED_ON_WINDOWS.intersection(word)}
        return bool(plain) and plain <= set(words)

    def is_end_of_line(self, words: list[str]) -> bool:
        return bool(words) and self.words[-len(words) :] == words

    def entry_package(self) -> set[str]:
        """The package that a wrapping script has called, found on the stack. It may be empty."""
        called: set[str] = set()
        frame: FrameType | None = sys._getframe()
        while self._is_script and frame:
            package = package_of(frame.f_globals)
            if package == self._package or frame.f_code.co_name == "recorded_main":
                return called - _LIBRARIES
            called, frame = {package}, frame.f_back
        return set()


def package_of(module: "dict[str, Any]") -> str:
    """The top-level package of a module, given its globals. A lone module is its own package."""
    return str(module.get("__package__") or module.get("__name__")).partition(".")[0]


def is_library(package: str) -> bool:
    return package in _LIBRARIES


def long_name(spellings: list[str]) -> str:
    """An option's first long spelling, or else its first one."""
    return next((each for each in spellings if each.startswith("--")), spellings[0])


def _retire(owner: type, hook: Callable[..., Any]) -> None:
    """Take a hook off its class. A hook under another patch stays, and only passes calls on.

    A later run takes such a hook off once it is on top.
    """
    # The mark is the hook itself, since `functools.wraps` copies attributes to others' patches.
    vars(hook)["retired"] = hook
    top = vars(owner).get(hook.__name__)
    while isinstance(top, FunctionType) and vars(top).get("retired") is top:
        top = vars(top)["__wrapped__"]
        setattr(owner, hook.__name__, top)


def _drop_our_frames(error: BaseException) -> None:
    """Unlink the hooks' frames from a traceback. Before Python 3.11, a hook cannot do so itself."""
    place = error.__traceback__
    while place and place.tb_next:
        if place.tb_next.tb_frame.f_globals.get("__package__") == __package__:
            place.tb_next = place.tb_next.tb_next
        else:
            place = place.tb_next
