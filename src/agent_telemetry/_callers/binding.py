"""Binding a caller by hand, where no middleware does."""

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
    """Serve a caller where no middleware does, as in a task queue's worker.

    Args:
        caller: The caller, or None to drop the current one. An alias becomes its agent's name, and
            an unregistered name becomes `other`.

    Returns:
        A block in which `current_caller()` gives it. It also decorates a function or a generator,
        async or not. A generator has the caller while it runs, and its consumer does not.

    Raises:
        TypeError: If `caller` is neither a Caller nor None.
        ValueError: If its operator is not known.
    """
    return CallerBlock(sanitize(caller))


def sanitize(caller: Caller | None) -> Caller | None:
    """A caller that the host has built, with no value left that could be a message's own text."""
    if not isinstance(caller, Caller | None):
        raise TypeError(f"caller must be a Caller or None, not {type(caller).__name__}")
    if caller is None:
        return None
    if caller.operator not in OPERATORS:
        raise ValueError(f"a caller's operator must be one of: {', '.join(OPERATORS)}")
    name, version = _bounded_name(caller.agent), caller.version
    is_numeric = isinstance(version, str) and version == parse_version(version)
    known = Caller(name, caller.operator, version if name and is_numeric else None, None)
    return in_conversation(known, caller.conversation)


def _bounded_name(name: object) -> str | None:
    if name is None:
        return None
    agent = state.registry.find(name) if isinstance(name, str) else None
    return agent.name if agent else OTHER


# Not `contextmanager`, which assigns to a passing exception and so fails on a frozen one.
class CallerBlock:
    """What `bind_caller` returns: a `with` block that gives the bound caller, or a decorator."""

    def __init__(self, caller: Caller | None) -> None:
        self._caller = caller
        # One block may be open several times. For each: the binding that it hid, and its token.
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
    """Wrap a function in one of the same kind, since frameworks choose how to call it by that."""
    import inspect  # Slow to load, and only the decorator needs it.

    kinds = {
        inspect.iscoroutinefunction: _bound_coroutine,
        inspect.isgeneratorfunction: _bound_generator,
        inspect.isasyncgenfunction: _bound_async_generator,
    }
    bind = next((each for is_kind, each in kinds.items() if is_kind(function)), _bound_function)
    return functools.wraps(function)(bind(function, caller))


class _Steps:
    """`with steps:` runs one step of a call. Whoever resumes the call keeps their own caller."""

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
    import inspect

    def call(*arguments: Any, **options: Any) -> Any:
        with _Steps(caller):
            result = function(*arguments, **options)
        # Another decorator may hide a function's kind, and then its body has yet to run.
        if inspect.iscoroutine(result):
            return _bound_coroutine(lambda: result, caller)()
        if inspect.isgenerator(result) and inspect.getgeneratorstate(result) == inspect.GEN_CREATED:
            return _bound_generator(lambda: result, caller)()
        if inspect.isasyncgen(result):
            return _bound_async_generator(lambda: result, caller)()
        return result

    return call


def _bound_coroutine(function: Function, caller: Caller | None) -> Function:
    async def call(*arguments: Any, **options: Any) -> Any:
        with _Steps(caller):
            return await function(*arguments, **options)

    return call


def _bound_generator(function: Function, caller: Caller | None) -> Function:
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
                del step  # It may hold an exception, whose traceback holds this frame.
            try:
                step = functools.partial(generator.send, (yield item))
            except BaseException as error:
                step = functools.partial(generator.throw, error)

    return call


def _bound_async_generator(function: Function, caller: Caller | None) -> Function:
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
                del step  # It may hold an exception, whose traceback holds this frame.
            try:
                step = generator.asend((yield item))
            except BaseException as error:
                step = generator.athrow(error)

    return call


def _first_step(generator: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Start a generator without the event loop's knowledge, so that only its wrapper closes it.

    A loop closes all the unfinished generators that it knows at once. It would race the wrapper,
    and run this one's clean-up with no caller.
    """
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
