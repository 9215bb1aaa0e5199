"""A case for a bug report: names of variables and executables, and no value of the user's."""

from __future__ import annotations

import datetime
import platform
import sys

from .._decision.declarations import DECLARATIONS, declared_clues
from .._decision.evidence import Readings
from .._decision.markers import matches, variable_of
from .._records import Detection
from .._registry.agents import ANY_AGENT
from .._registry.ci import CI_PROVIDERS
from .._registry.lookup import Registry
from .._text import FALSE_WORDS, TRUE_WORDS, base_name

WARNING = "Read this before you post it: it names variables and programs on your machine."
REDACTED = "<redacted>"
# Words of agents' names that unrelated variables often hold.
_COMMON_WORDS = {"AMAZON", "ANDROID", "GITHUB"}


def snapshot(readings: Readings, found: Detection, registry: Registry) -> dict[str, object]:
    executables = [base_name(process.exe or "") for process in readings.ancestors]
    return {
        "id": "snapshot",
        "recorded": {
            "date": datetime.date.today().isoformat(),
            "platform": f"{sys.platform}-{platform.machine()}",
            "python": platform.python_version(),
            "agent-telemetry": package_version(),
        },
        "expect": {"agent": found.agent, "stack": found.stack, "operator": found.operator},
        "tty": readings.tty,
        "stderr_tty": readings.stderr_tty,
        "env": _variables(readings, registry),
        "ancestors": [{"pid": None, "name": exe, "exe": exe, "argv": []} for exe in executables],
    }


def package_version() -> str | None:
    """None for a copy that was not installed, such as one inside another project."""
    from importlib.metadata import distributions  # Too costly for every run of the command.

    return next((each.version for each in distributions(name="agent-telemetry")), None)


def _variables(readings: Readings, registry: Registry) -> dict[str, str]:
    markers = _single_markers(registry)
    # A marker such as TERM_PROGRAM=kiro says nothing of that variable's other values.
    known = {marker for marker in markers if "=" not in marker} | {"CI", *DECLARATIONS}
    words = {"AGENT", *(name.partition("-")[0].upper() for name in registry.agents)} - _COMMON_WORDS
    shown = {}
    for name, value in readings.environ.items():
        if name.isidentifier() and (name in known or words.intersection(name.upper().split("_"))):
            flag = value.strip().lower()
            shown[name] = flag if flag in TRUE_WORDS + FALSE_WORDS else REDACTED
    for marker in markers:
        if "=" in marker and matches(marker, readings.environ):
            shown[variable_of(marker)] = marker.partition("=")[2]
    for clue in declared_clues(readings.environ, registry):
        if clue.agent in registry.agents:
            shown[clue.signal] = f"{clue.agent}/{clue.version or ''}/{clue.mode or ''}".rstrip("/")
    return dict(sorted(shown.items()))


def _single_markers(registry: Registry) -> list[str]:
    """Every marker that we know, with those that must hold together taken apart."""
    markers: list[str | tuple[str, ...]] = [*CI_PROVIDERS]
    for agent in (*registry.agents.values(), ANY_AGENT):
        markers += agent.high + agent.medium + agent.low + agent.hints + agent.person_markers
        facts = [field for field in agent._asdict().values() if isinstance(field, dict)]
        markers += [marker for fact in facts for each in fact.values() for marker in each]
    return [
        part for marker in markers for part in ([marker] if isinstance(marker, str) else marker)
    ]
