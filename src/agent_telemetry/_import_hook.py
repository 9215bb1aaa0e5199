"""Calls a function on a module as soon as the program has it, without importing it ourselves."""

import sys
from _thread import get_ident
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
            if module := sys.modules.get(name):
                self.call_back(name, module)

    def remove(self) -> None:
        self._callbacks = {}
        if self in sys.meta_path:
            sys.meta_path.remove(self)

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
            finders = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            spec = next(
                filter(None, (each.find_spec(name, path, target) for each in finders)), None
            )
        finally:
            self._searches.discard(search)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(self, spec)  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for a module's loader until the module runs, and then calls back."""

    def __init__(self, hook: ImportHook, spec: Any) -> None:
        self._hook, self._spec, self._loader = hook, spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: Any) -> None:
        self._spec.loader = module.__loader__ = self._loader  # The module never sees ours.
        self._loader.exec_module(module)
        self._hook.call_back(self._spec.name, module)
