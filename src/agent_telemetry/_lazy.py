"""The package's names that load on first use, since every run pays for the import."""

# ruff: noqa: F401 (`locals` reads the imported name)

import sys

_package = sys.modules[__name__.rpartition(".")[0]]


def load_name(name: str) -> object:
    # Each import is spelt out, since a packager such as Nuitka finds modules by reading the code.
    match name:
        case "AgentFilter":
            from .logging import AgentFilter
        case "Spool":
            from ._spool.spool import Spool
        case "conversation_id":
            from ._outputs.conversation import conversation_id
        case "detect":
            from ._api import detect
        case "log_fields":
            from ._outputs.fields import log_fields
        case "register":
            from ._register import register
        case "track_run":
            from ._outputs.run_events import track_run
        case _:
            raise AttributeError(f"module {_package.__name__!r} has no attribute {name!r}")
    return vars(_package).setdefault(name, locals()[name])


def list_names() -> list[str]:
    return sorted({*vars(_package), *_package.__all__})
