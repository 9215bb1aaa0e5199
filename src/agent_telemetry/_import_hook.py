"""Calls a function on a module as soon as the program has it, without importing it ourselves."""

import sys
from _thread import _count, get_ident
from collections.abc import Callable, Mapping

from ._guard import guard
from ._records import Any


class ImportHook:
    """An import finder that passes each watched module to its callback, once the module has run."""

    def __init__(self, callbacks: Mapping[str, Callable[[Any], object]]) -> None:
        self._callbacks = callbacks
        self._searches: set[tuple[int, str]] = set()  # The thread and module of each open search.

    def install(self) -> None:
        """Call back for the modules that are loaded already, and start to watch for the others."""
        sys.meta_path.insert(0, self)
        for name in self._callbacks:
            if (module := sys.modules.get(name)) is not None:
                self.call_back(name, module)

    def remove(self) -> None:
        self._callbacks = {}
        others = [each for each in sys.meta_path if each is not self]
        if _count():  # Another thread that is going through the list would skip a finder.
            sys.meta_path = others
        else:
            sys.meta_path[:] = others

    def call_back(self, name: str, module: object) -> None:
        with guard("hooking a library"):
            if callback := self._callbacks.get(name):
                callback(module)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """Find a watched module through the other finders, and put our loader around its own."""
        # Some finders ask every finder again, and we are one of those.
        if name not in self._callbacks or (search := (get_ident(), name)) in self._searches:
            return None
        self._searches.add(search)
        try:
            spec = _find_spec(name, path, target)
        finally:
            self._searches.discard(search)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(self, spec)
        return spec


def _find_spec(name: str, path: Any, target: Any) -> Any:
    for finder in tuple(sys.meta_path):
        if hasattr(finder, "find_spec"):
            if (spec := finder.find_spec(name, path, target)) is not None:
                return spec
        elif sys.version_info < (3, 12):  # Only Python knows how to ask this older kind.
            break
    return None


class _Loader:
    """Stands in for a module's loader until the module runs, and then calls back."""

    def __init__(self, hook: ImportHook, spec: Any) -> None:
        self._hook, self._spec, self._loader = hook, spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: Any) -> None:
        self._spec.loader = module.__loader__ = self._loader  # The module never sees ours.
        try:
            self._loader.exec_module(module)
        except BaseException as error:  # The module's traceback should not show this frame.
            BaseException.with_traceback(error, error.__traceback__ and error.__traceback__.tb_next)
            raise
        self._hook.call_back(self._spec.name, module)
