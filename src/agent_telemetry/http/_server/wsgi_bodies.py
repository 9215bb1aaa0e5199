"""A WSGI response's body, which must look to the server as it would without us."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from typing import Any

from .exchange import Chunks, Exchange, Stream


class FileWatch:
    """Tells whether a body that was made inside the block is the server's `wsgi.file_wrapper`."""

    def __init__(self, environ: dict[str, Any]) -> None:
        self._environ = environ
        self._wrapper: Any = environ.get("wsgi.file_wrapper")
        # uWSGI's wrapper is no class but a function, whose result it knows again by identity.
        self._is_function = callable(self._wrapper) and not isinstance(self._wrapper, type)
        self._results: list[object] = []

    def __enter__(self) -> FileWatch:
        if self._is_function:
            self._environ["wsgi.file_wrapper"] = self._wrap
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_function:
            self._environ["wsgi.file_wrapper"] = self._wrapper

    def _wrap(self, *args: Any, **kwargs: Any) -> object:
        self._results.append(self._wrapper(*args, **kwargs))
        return self._results[-1]

    def is_file(self, body: object) -> bool:
        if isinstance(self._wrapper, type):
            return isinstance(body, self._wrapper)
        return any(body is result for result in self._results)


def wrap_body(body: Iterable[bytes], exchange: Exchange) -> Iterable[bytes]:
    """Servers and middleware choose their way by a body's methods, so ours has the same ones."""
    if isinstance(body, Sized):
        return _SizedBody(body, exchange)
    return (_IteratorBody if isinstance(body, Iterator) else _Body)(body, exchange)


class _Body(Stream):
    def __iter__(self) -> Iterator[bytes]:
        with self._exchange:
            return Chunks(iter(self._chunks), self._exchange)


class _SizedBody(_Body):
    def __len__(self) -> int:
        return len(self._chunks)


class _IteratorBody(_Body, Chunks):
    """A body that is its own iterator, as a generator is."""
