"""The package's names that load on first use, since every run pays for the import."""

import sys

_MODULES = {
    "AgentFilter": "logging",
    "conversation_id": "_outputs.conversation",
    "detect": "_api",
    "log_fields": "_outputs.fields",
    "register": "_register",
    "track_run": "_outputs.run_events",
}
_package = sys.modules[__name__.rpartition(".")[0]]


def load_name(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {_package.__name__!r} has no attribute {name!r}")
    module = __import__(f"{_package.__name__}.{_MODULES[name]}", fromlist=[name])
    return vars(_package).setdefault(name, getattr(module, name))


def list_names() -> list[str]:
    return sorted({*vars(_package), *_MODULES})
