"""Wrapping a library's method once the program imports the library.

We run before the program's first line. If we imported the library ourselves, it would load before
gevent had the chance to patch the standard library.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from wrapt import register_post_import_hook

from .._guard import guard

Method = Callable[..., Any]

_INSTRUMENTORS = "opentelemetry.instrumentation."


def patch_on_import(
    module: str,
    target: str,
    wrap: Callable[[Method], Method],
    only_if: Callable[[ModuleType], bool] = bool,
) -> None:
    """Once `module` is imported, replace the method `target` with `wrap(method)`.

    `target` is written as `Class.method`. The module is left alone if `only_if(module)` is false.
    """
    class_name, method_name = target.split(".")

    def patch(loaded: ModuleType) -> None:
        with guard(f"patching {module}.{target}"):
            if not only_if(loaded):
                return
            # An instrumentor may have given the class's name to a subclass of its own.
            lineage = getattr(loaded, class_name).__mro__
            owner = next(cls for cls in lineage if not cls.__module__.startswith(_INSTRUMENTORS))
            method = getattr(owner, method_name)
            setattr(owner, method_name, functools.wraps(method)(wrap(method)))

    register_post_import_hook(patch, module)
