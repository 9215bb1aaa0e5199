"""`bind_caller`, which sets the current caller for a `with` block or a decorated function."""

from __future__ import annotations

import functools
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextvars import Token
from typing import Any, TypeVar, cast

from .._detection import state
from .._records import OTHER
from .._text import parse_version
from .caller import OPERATORS, Binding, Caller, in_conversation, serving, unbind
from .labels import remember_failure

Function = Callable[..., Any]
_Function = TypeVar("_Function", bound=Function)


def bind_caller(caller: Caller | None) -> CallerBlock:
    """Set the current caller where no middleware does, as in a task queue's worker.

    Args:
        caller: The caller, or None to drop the current one. An alias becomes its agent's name, and
            an unregistered name becomes `other`.

    Returns:
        A `with` block in which `current_caller()` returns the caller. The result also works as a
        decorator on a function or a generator, async or not. A decorated generator has the caller
        while it runs, and the generator's consumer does not.

    Raises:
        TypeError: If `caller` is neither a Caller nor None.
        ValueError: If the caller's operator is not known.
    """
    return CallerBlock(sanitize(caller))


def sanitize(caller: Caller | None) -> Caller | None:
    """Return a copy of a hand-built Caller that holds only known values.

    A program may build a Caller from a message's text, and that text must not reach logs or
    headers. An unregistered name becomes `other`, and a malformed version or conversation id is
    dropped.
    """
    if not isinstance(caller, Caller | None):
        raise TypeError(f"caller must be a Caller or None, not {type(caller).__name__}")
    if caller is None:
        return None
    if caller.operator not in OPERATORS:
        raise ValueError(f"a caller's operator must be one of: {', '.join(OPERATORS)}")
    name, version = _registered_name(caller.agent), caller.version
    is_numeric = isinstance(version, str) and version == parse_version(version)
    known = Caller(name, caller.operator, version if name and is_numeric else None, None)
    return in_conversation(known, caller.conversation)


def _registered_name(name: object) -> str | None:
    """Return the registry's name for an agent or alias, or `other` if the name is unknown."""
    if name is None:
        return None
    agent = state.registry.find(name) if isinstance(name, str) else None
    return agent.name if agent else OTHER


# `contextlib.contextmanager` would not do: it sets `__traceback__` on an exception that passes
# through, which fails if the exception is a frozen dataclass.
class CallerBlock:
    """What `bind_caller` returns: a `with` block that gives the bound caller, or a decorator."""

    def __init__(self, caller: Caller | None) -> None:
        self._caller = caller
        # A block may be open several times at once. This maps each entry's binding to the outer
        # binding and to the token that restores the outer binding.
        self._open: dict[Binding, tuple[Binding, Token[Binding]]] = {}

    def __call__(self, function: _Function) -> _Function:
        return cast(_Function, _decorate(function, self._caller))

    def __enter__(self) -> Caller | None:
        binding, outer = Binding(self._caller), serving.get()
        self._open[binding] = outer, serving.set(binding)
        return self._caller

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            remember_failure(error, self._caller)
        binding = serving.get()
        if binding not in self._open:  # A generator may end in another context, or out of turn.
            binding = list(self._open)[-1]
        outer, token = self._open.pop(binding)
        if not unbind(token):
            binding.replace(outer.caller())


def _decorate(function: Function, caller: Caller | None) -> Function:
    """Wrap a function so that the caller is bound whenever the function's own code runs.

    The wrapper is of the same kind as the function (plain, coroutine, generator or async
    generator), because frameworks inspect a function to decide how to call it.
    """
    import inspect  # This module is slow to load, and only the decorator needs it.

    kinds = {
        inspect.iscoroutinefunction: _bound_coroutine,
        inspect.isgeneratorfunction: _bound_generator,
        inspect.isasyncgenfunction: _bound_async_generator,
    }
    bind = next((each for is_kind, each in kinds.items() if is_kind(function)), _bound_function)
    return functools.wraps(function)(bind(function, caller))


class _Steps:
    """A context manager that binds the caller for one step of a decorated call.

    A generator enters it again each time it resumes. Between steps, the code that consumes the
    generator keeps its own caller.
    """

    def __init__(self, caller: Caller | None) -> None:
        self._caller, self._binding = caller, Binding(caller)

    def __enter__(self) -> None:
        self._token = serving.set(self._binding)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._binding = serving.get()  # A generator may yield inside a `bind_caller` of its own.
        unbind(self._token)
        if error is not None and not isinstance(error, StopIteration | StopAsyncIteration):
            remember_failure(error, self._caller)


def _bound_function(function: Function, caller: Caller | None) -> Function:
    """Wrap a plain function, so that the caller is bound during each call."""
    import inspect

    def call(*arguments: Any, **options: Any) -> Any:
        with _Steps(caller):
            result = function(*arguments, **options)
        # Another decorator can make a coroutine or generator function look like a plain function.
        # Its body has not run yet, so the result needs wrapping too.
        if inspect.iscoroutine(result):
            return _bound_coroutine(lambda: result, caller)()
        if inspect.isgenerator(result) and inspect.getgeneratorstate(result) == inspect.GEN_CREATED:
            return _bound_generator(lambda: result, caller)()
        if inspect.isasyncgen(result):
            return _bound_async_generator(lambda: result, caller)()
        return result

    return call


def _bound_coroutine(function: Function, caller: Caller | None) -> Function:
    """Wrap a coroutine function, so that the caller is bound until the coroutine ends."""

    async def call(*arguments: Any, **options: Any) -> Any:
        with _Steps(caller):
            return await function(*arguments, **options)

    return call


def _bound_generator(function: Function, caller: Caller | None) -> Function:
    """Wrap a generator function, so that the caller is bound from each resume to the next yield."""

    def call(*arguments: Any, **options: Any) -> Generator[Any, Any, Any]:
        steps, generator = _Steps(caller), function(*arguments, **options)
        step = functools.partial(generator.send, None)
        while True:
            try:
                with steps:
                    item = step()
            except StopIteration as end:
                return end.value
            finally:
                del step  # Avoids a cycle from this frame to a thrown exception and back.
            try:
                step = functools.partial(generator.send, (yield item))
            except BaseException as error:
                step = functools.partial(generator.throw, error)

    return call


def _bound_async_generator(function: Function, caller: Caller | None) -> Function:
    """Wrap an async generator function, binding the caller from each resume to the next yield."""

    async def call(*arguments: Any, **options: Any) -> AsyncGenerator[Any, Any]:
        steps, generator = _Steps(caller), function(*arguments, **options)
        step = _first_step(generator)
        while True:
            try:
                with steps:
                    item = await step
            except StopAsyncIteration:
                return
            finally:
                del step  # Avoids a cycle from this frame to a thrown exception and back.
            try:
                step = generator.asend((yield item))
            except BaseException as error:
                step = generator.athrow(error)

    return call


def _first_step(generator: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Start an async generator without registering it with the event loop.

    At shutdown, a loop closes every unfinished generator that it knows. The loop would race our
    wrapper, and run the generator's clean-up with no caller. This way, only the wrapper closes it.
    """
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
