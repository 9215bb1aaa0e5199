"""One run of a command-line program, with its command and exit code, for events and spans."""

import os
import sys
from _thread import get_ident
from collections.abc import Callable, Iterable

from .._detection import state
from .._guard import debug, guard
from .._records import Any
from .command import asks_for_help, guess_command, parsed_command
from .exceptions import as_the_shell_sees, cause_of, exit_code_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from .parsers.watch import Watch

    _Main = TypeVar("_Main", bound=Callable[..., Any])
else:  # `typing` is costly to import.
    _Main = Callable

_KEYS_OF_MISTAKES = ("outcome", "options", "mistake", "mistake_name")


class Run:
    """The run in progress. Set its attributes where the program knows better than we do.

    Attributes:
        command: The command to record. It starts as our guess from the arguments. Unless you set
            it, the command that your parser chooses is recorded.
        exit_code: The code to record, or None for the one that the block's end implies. A 0 gives
            way to a later exception or exit.
    """

    # With slots, a misspelt name raises.
    __slots__ = ("_has_own_command", "_recording", "command", "exit_code")

    def __init__(self, command: str) -> None:
        self.command: str = command
        self.exit_code: int | None = None
        self._has_own_command = False  # Whether the program has set `command`.
        self._recording: Recording | None = None  # While the run is being recorded.

    if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

        def __setattr__(self, name: str, value: object) -> None:
            super().__setattr__(name, value)
            if name == "command":
                self._has_own_command = isinstance(value, str)

    def finish(self) -> None:
        """End the run now, for a program that is about to leave by `exec` or `os._exit`.

        It records `exit_code`, or 0. The end of the block then records nothing more.
        """
        if self._recording is not None:
            self._recording.end(None, is_early=True)


class RunBlock:
    """What `track_run` and `trace_run` return: a decorator, or a `with` block that gives a `Run`.

    Each call of the decorated function, and each entry of the block, is a new run.
    """

    def __init__(self, name: str, commands: Iterable[str], details: bool, mistakes: bool) -> None:
        if not (isinstance(details, bool) and isinstance(mistakes, bool)):
            raise TypeError("details and mistakes must be True or False")
        if not (isinstance(name, str) and name):
            raise ValueError("name must be the program's name, such as 'my-cli'")
        is_collection = isinstance(commands, Iterable) and not isinstance(commands, str)
        self._commands = tuple(commands) if is_collection else ()
        if not is_collection or not all(isinstance(each, str) for each in self._commands):
            raise TypeError("commands must be a list of names, such as ['build', 'db migrate']")
        self._name, self._details, self._mistakes = name, details or mistakes, mistakes
        self._module = _calling_module()
        self._open: list[Recording] = []

    def __call__(self, main: _Main) -> _Main:
        """Record each call of `main`. What it returns is the exit code, as for `sys.exit`."""
        from .decorator import recorded

        return recorded(main, self._new_recording)  # type: ignore[return-value]

    def __enter__(self) -> Run:
        recording = self._new_recording()
        recording.start()
        self._open.append(recording)
        return recording.run

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Threads may share a block, and a framework may end it on another thread.
        of_this_thread = [each for each in tuple(self._open) if each.thread == get_ident()]
        for recording in (of_this_thread or self._open)[-1:]:
            self._open.remove(recording)
            recording.leave(error)

    def _new_recording(self) -> "Recording":
        raise NotImplementedError


class Recording:
    """One run, from its start to its end. A subclass records it as events or as a span."""

    def __init__(self, block: RunBlock) -> None:
        self._block, self._pid, self.thread = block, os.getpid(), get_ident()
        self._words: list[str] = []  # The program's arguments.
        self._watch: Watch | None = None
        self._guess = "none"
        self.run = Run(self._guess)

    def start(self) -> None:
        if self._begin() and self._record_start():
            self.run._recording = self
            if self._block._commands or self._block._mistakes:
                with guard("watching the program's parser"):
                    from .parsers import start_watching
                    from .parsers.watch import Watch

                    self._watch = Watch(*self._block._module)
                    start_watching(self._watch)

    def leave(self, error: BaseException | None) -> None:
        """End the run as its block ends, unless the program has finished it already."""
        if self.run._recording is not None:
            self.end(error, is_early=False)

    def end(self, error: BaseException | None, is_early: bool) -> None:
        self.run._recording = None
        if self._watch:
            with guard("undoing our hooks in the program's parser"):
                self._watch.stop(error)
        # A forked child does not finish its parent's run.
        if os.getpid() == self._pid and not _has_opted_out():
            self._record_end(error, is_early)

    def _record_start(self) -> bool:
        """Record the start. Return False after an internal error."""
        raise NotImplementedError

    def _record_end(self, error: BaseException | None, is_early: bool) -> None:
        raise NotImplementedError

    def _begin(self) -> bool:
        """Guess the command, and say whether this is a run to record."""
        with guard("starting a run"):
            self._words = sys.argv[1:]
            self._guess = guess_command(self._words, self._block._commands)
            self.run = Run(self._guess)
            return not (_has_opted_out() or _is_tab_completion(self._block._name))
        return False

    def _keys_at_start(self, prefix: str) -> dict[str, str | bool]:
        """The run's command, and with `details` whether it asks for help."""
        keys: dict[str, str | bool] = {f"{prefix}command": self._guess}
        if self._block._details:
            keys[f"{prefix}help"] = asks_for_help(self._words)
        return keys

    def _keys_at_end(self, prefix: str, error: BaseException | None) -> dict[str, str]:
        """The run's command, and the keys that `details` and `mistakes` add at its end."""
        keys = {"command": self._guess}
        if self._block._details:
            keys["cause"] = "unknown"
            with guard("naming the cause of a run's exit"):
                keys["cause"] = cause_of(error)
        if self._block._mistakes:  # These values stay only after an internal error.
            keys |= dict.fromkeys(_KEYS_OF_MISTAKES, "unknown")
        with guard("naming a run's command and mistake"):
            keys |= self._keys_from_parser(error)
        if self.run._has_own_command:
            keys["command"] = self.run.command
        return {prefix + key: value for key, value in keys.items()}

    def _keys_from_parser(self, error: BaseException | None) -> dict[str, str]:
        if self._watch is None:
            return {}
        parse, commands = self._watch.parse, self._block._commands
        if not self._block._mistakes:
            return {"command": (parse and parsed_command(parse, commands)) or self._guess}
        from .names import ProgramNames
        from .outcome import outcome_keys

        names = ProgramNames(self._watch.packages, commands)
        command = (parse and parsed_command(parse, commands, names.declared)) or self._guess
        code, wants_help = self._exit_code(error), asks_for_help(self._words)
        return {"command": command, **outcome_keys(parse, names, error, code, wants_help)}

    def _exit_code(self, error: BaseException | None) -> int:
        """The run's exit code. A 0 that the program set does not hide a later failure."""
        own = self.run.exit_code if isinstance(self.run.exit_code, int) else 0
        return as_the_shell_sees(own) or as_the_shell_sees(exit_code_of(error))


def _calling_module() -> tuple[str, bool]:
    """The top-level package of the code that called us, and whether that code is a lone module."""
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith("agent_telemetry."):
        frame = frame.f_back
    package = frame.f_globals.get("__package__")
    return str(package or frame.f_globals.get("__name__")).partition(".")[0], not package


def _has_opted_out() -> bool:
    if opted_out := state.current().do_not_track:
        debug("leaving a run out", "DO_NOT_TRACK is set")
    return opted_out


def _is_tab_completion(name: str) -> bool:
    """Whether a shell started the program only to complete a command line after TAB."""
    # Click and Typer name their variable after the program. Only Click replaces a dot.
    command = os.path.basename(sys.argv[0]).removesuffix(".exe") if sys.argv else name
    variables = [f"_{each}_COMPLETE".upper().replace("-", "_") for each in (name, command)]
    variables += [variable.replace(".", "_") for variable in variables]
    return any(map(os.environ.get, ("_ARGCOMPLETE", *variables)))
