"""Records each call of a program's main function as a run."""

import functools
import sys
from collections.abc import Callable

from .._guard import guard
from .._records import Any
from .exceptions import class_names, drop_first_frame
from .sink import COROUTINE, GENERATORS, code_flags

# Click and Typer turn an exception of one of these classes into an exit with its `exit_code`.
_CLICKS_EXITS = {"ClickException", "Exit", "TyperException"}


def recorded(main: Any, new_recording: Callable[[], Any]) -> Callable[..., Any]:
    """Wrap a function, or a callable such as a Click group, so that its result is an exit code."""
    if not callable(main) or (flags := code_flags(main)) & GENERATORS:
        raise TypeError("a run decorates the function that starts your program, and no generator")

    # The parsers' hooks know these two functions by their name.
    if flags & COROUTINE:

        async def recorded_main(*arguments: Any, **options: Any) -> Any:
            call = _Call(new_recording())
            try:
                result = await main(*arguments, **options)
            except BaseException as error:
                call.end_with_error(error)
                raise
            return call.end_with_result(result)

    else:

        def recorded_main(*arguments: Any, **options: Any) -> Any:  # type: ignore[misc]
            call = _Call(new_recording())
            try:
                result = main(*arguments, **options)
            except BaseException as error:
                call.end_with_error(error)
                raise
            return call.end_with_result(result)

    if hasattr(main, "__code__"):
        return functools.update_wrapper(recorded_main, main)
    return _RecordedObject(functools.update_wrapper(recorded_main, main, updated=()))


class _RecordedObject(functools.partial):  # type: ignore[type-arg]
    """Stands in for a callable object, so that `@group.command()` works on a decorated group.

    It is a `partial` because a call through one adds no frame to a traceback.
    """

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self.func)["__wrapped__"], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(vars(self.func)["__wrapped__"], name, value)


class _Call:
    """One call of the decorated function. Making one starts the run."""

    def __init__(self, recording: Any) -> None:
        self._recording = recording
        # Under a Click command's own decorator, Click decides the exit code, and not `sys.exit`.
        self._is_in_click = False
        with guard("starting a run"):
            modules = filter(None, map(sys.modules.get, ("click.globals", "typer._click.globals")))
            self._is_in_click = any(each.get_current_context(silent=True) for each in modules)
        recording.start()

    def end_with_result(self, result: Any) -> Any:
        self._recording.leave(None if self._is_in_click else SystemExit(result))
        return result

    def end_with_error(self, error: BaseException) -> None:
        drop_first_frame(error)
        if self._is_in_click and class_names(error) & _CLICKS_EXITS:
            ending = SystemExit(getattr(error, "exit_code", 1))
            ending.__cause__ = error
            self._recording.leave(ending)
        else:
            self._recording.leave(error)
