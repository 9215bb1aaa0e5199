"""Builds the test case that `--snapshot` prints for a bug report.

The case names variables and executables, and holds none of the user's own values.
"""

from __future__ import annotations

import datetime
import platform
import re
import sys
from itertools import chain

from .._detection.decision.declarations import DECLARATIONS, declared_clues
from .._detection.decision.evidence import Readings
from .._detection.decision.markers import matches, variable_of
from .._detection.decision.programs import family_of, program_of
from .._detection.registry.agents import ANY_AGENT
from .._detection.registry.ci import CI_PROVIDERS
from .._detection.registry.lookup import Registry
from .._records import Detection, Process
from .._text import FALSE_WORDS, TRUE_WORDS, base_name, npm_package_of
from .variables import markers_by_field, plain_variables, variable_parts

WARNING = "Read this before you post it: it names variables and programs on your machine."
REDACTED = "<redacted>"
# Words of agents' names that unrelated variables often hold.
_COMMON_WORDS = {"AMAZON", "ANDROID", "GITHUB"}
_SHORTEST_PREFIX = 3


def snapshot(readings: Readings, found: Detection, registry: Registry) -> dict[str, object]:
    """Describe this run in the format of the cases in tests/cases."""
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
        "env": shown_variables(readings, registry),
        "ancestors": [{"pid": None, "name": exe, "exe": exe, "argv": []} for exe in executables],
    }


def package_version() -> str | None:
    """Return this package's installed version, or None for a copy that was never installed."""
    from importlib.metadata import distributions  # Too costly for every run of the command.

    return next((each.version for each in distributions(name="agent-telemetry")), None)


def shown_variables(readings: Readings, registry: Registry) -> dict[str, str]:
    """Pick the variables that may belong to an agent, and redact all but flags and known values."""
    agents = (*registry.agents.values(), ANY_AGENT)
    markers = variable_parts(CI_PROVIDERS)
    known = {"CI", *DECLARATIONS}
    for agent in agents:
        markers += variable_parts(chain(*markers_by_field(agent).values()))
        known.update(plain_variables(agent))
    known.update(map(variable_of, markers))
    words = {"AGENT", *map(_first_word, registry.agents)} - _COMMON_WORDS
    stems = _program_stems(readings)

    shown = {}
    for name, value in readings.environ.items():
        has_word = words.intersection(name.upper().split("_"))
        if name.isidentifier() and (name in known or has_word or _starts_like(name, stems)):
            flag = value.strip().lower()
            shown[name] = flag if flag in TRUE_WORDS + FALSE_WORDS else REDACTED
    for marker in markers:
        if "=" in marker and matches(marker, readings.environ):
            shown[variable_of(marker)] = marker.partition("=")[2]
    for clue in declared_clues(readings.environ, registry):
        if clue.agent in registry.agents:
            shown[clue.signal] = f"{clue.agent}/{clue.version or ''}/{clue.mode or ''}".rstrip("/")
    return dict(sorted(shown.items()))


def _program_stems(readings: Readings) -> set[str]:
    """Return the first word of each ancestor's program name, except shells and interpreters."""
    names: list[str | None] = []
    for program in map(program_of, readings.ancestors):
        package, _ = npm_package_of(program.path)
        names += [*program.native_names, program.launcher, program.script, *package.split("/")]
        if program.interpreter:
            names.append(program.invoked_as)  # The module, after `python -m`.
    own = (name for name in names if name and family_of(Process(name=name)) == "other")
    return set(map(_first_word, own)) - {""}


def _first_word(name: str) -> str:
    """Return a name's first run of letters and digits, in capitals."""
    return re.split("[^A-Z0-9]", name.upper().lstrip("@._"))[0]


def _starts_like(variable: str, stems: set[str]) -> bool:
    """Whether a variable's first word resembles the first word of an ancestor program's name.

    The program `kilo` resembles KILOCODE_VERSION, and `kilocode` resembles KILO_PID. `pi` is too
    short to resemble PIP_USER.
    """
    word = _first_word(variable)
    pairs = (sorted((word, stem), key=len) for stem in stems)
    return word in stems or any(
        len(short) >= _SHORTEST_PREFIX and long.startswith(short) for short, long in pairs
    )
