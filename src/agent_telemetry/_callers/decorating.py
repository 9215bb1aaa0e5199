"""`bind_caller` as a decorator, which binds the caller whenever the function's own code runs."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any

from .caller import Caller
from .failures import remember_failure
from .serving import Binding, serving, unbind

Function = Callable[..., Any]


def decorated(function: Function, caller: Caller | None) -> Function:
    """Wrap a function in one of the same kind, since frameworks choose how to call it by that."""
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
