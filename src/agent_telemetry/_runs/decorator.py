"""Records each call of a program's main function as a run."""

import functools
import sys
from collections.abc import Callable

from .._records import Any
from .exceptions import drop_first_frame

# Flags of a function's code. `inspect` names them, but is costly to import.
_COROUTINE, _GENERATORS = 0x80, 0x20 | 0x200


def recorded(main: Any, new_recording: Callable[[], Any]) -> Callable[..., Any]:
    """Wrap a function, or a callable such as a Click group, so that its result is an exit code."""
    flags = getattr(getattr(main, "__code__", None), "co_flags", 0)
    if not callable(main) or flags & _GENERATORS:
        raise TypeError("a run decorates the function that starts your program, and no generator")

    # The parsers' hooks know these two functions by their name.
    if flags & _COROUTINE:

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

    # A function's attributes belong to its other decorators. A callable object's are its state.
    return functools.update_wrapper(recorded_main, main, updated=["__dict__"] if flags else [])


class _Call:
    """One call of the decorated function. Making one starts the run."""

    def __init__(self, recording: Any) -> None:
        self._recording = recording
        # Under a Click command's own decorator, Click decides the exit code, and not `sys.exit`.
        modules = filter(None, map(sys.modules.get, ("click.globals", "typer._click.globals")))
        self._is_in_click = any(each.get_current_context(silent=True) for each in modules)
        recording.start()

    def end_with_result(self, result: Any) -> Any:
        self._recording.leave(None if self._is_in_click else SystemExit(result))
        return result

    def end_with_error(self, error: BaseException) -> None:
        drop_first_frame(error)
        if self._is_in_click and isinstance(code := getattr(error, "exit_code", None), int):
            ending = SystemExit(code)
            ending.__cause__ = error
            self._recording.leave(ending)
        else:
            self._recording.leave(error)
