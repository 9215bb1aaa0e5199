"""Stand-ins for the modules that have moved, since the pickles of earlier releases name them."""

import pkgutil
import sys
from types import ModuleType

# A middleware's pickle holds these as a cache, which it drops as it loads.
_CACHED = "http._server.counting:TimedHeaders"
_MOVED = {
    "_compatible": {
        "Classification": "_callers.compatible:Classification",
        "LlmClient": "_callers.compatible:LlmClient",
    },
    "_counting": {"IdentifiedHeaders": _CACHED},
    "_host_rules": {"HostRules": "http._client.hosts:HostRules"},
    "_requests_session": {"rebuild_session": "http._client.requests_session:rebuild_session"},
    "_serving": {
        "Reception": "http._server.reception:Reception",
        "RequestReader": "http._server.reception:Reception",
        "Visit": _CACHED,
    },
    "_urllib_opener": {"IdentityHandler": "http._client.urllib_opener:IdentityHandler"},
    "_wire": dict.fromkeys(("HeaderValues", "Signals"), "_callers.wire:HeaderValues"),
}


class _FormerModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        package, _, module = self.__name__.rsplit(".", 2)
        if name not in _MOVED[module]:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{package}.{_MOVED[module][name]}")


for _module in _MOVED:
    _name = f"{__name__.rpartition('.')[0]}.{_module}"
    sys.modules[_name] = _FormerModule(_name)
