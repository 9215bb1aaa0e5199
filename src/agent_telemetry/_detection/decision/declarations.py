"""What is said outright: an agent's name in `AI_AGENT` or `AGENT`, and our own switches."""

from ..._records import MODES, OTHER
from ..._text import TRUE_WORDS, is_name, is_set, is_slug, is_true, parse_version
from ..registry.entry import Agent
from ..registry.lookup import Registry, fold
from .evidence import Clue, Environment

SWITCHES = ("AGENT_TELEMETRY_AGENT", "FLY_INVOKED_BY")  # The first outranks the second.
DECLARATIONS = (*SWITCHES, "AI_AGENT", "AGENT")
# fmt: off
# Beside the false flags, these say that there is no agent. They are written without separators.
_WORDS_FOR_NO = (
    "n", "f", "na", "nil", "null", "none", "nope", "not", "never", "nobody", "noone", "nothing",
    "noagent", "noai", "disable", "disabled", "deactivate", "deactivated", "inactive", "notenabled",
    "turnedoff", "unset", "notset", "undefined", "empty", "absent", "unused", "unavailable", "skip",
    "deny", "denied", "blocked", "optout", "human", "person", "manual",
)
# fmt: on


def forces_no_agent(environ: Environment) -> bool:
    return environ.get("AGENT_TELEMETRY_AGENT", "").strip().lower() == "none"


def allows_tree(environ: Environment) -> bool:
    switch = environ.get("AGENT_TELEMETRY_PROCESS_TREE", "").strip()
    return not switch or is_set(switch)


def asks_for_declared_names(environ: Environment) -> bool:
    return is_true(environ.get("AGENT_TELEMETRY_DECLARED_NAMES"))


def declared_clues(environ: Environment, registry: Registry) -> list[Clue]:
    names_pass = asks_for_declared_names(environ)
    clues = (
        _clue_in(variable, environ[variable], names_pass, registry)
        for variable in DECLARATIONS
        if variable in environ
    )
    return [clue for clue in clues if clue is not None]


def _clue_in(variable: str, value: str, names_pass: bool, registry: Registry) -> Clue | None:
    # `lower` turns a few letters, such as the Kelvin sign, into ASCII: spoil those first.
    text = value.strip().encode("ascii", "replace").decode().lower()
    name, version, mode = split_declaration(text, registry)
    agent = registry.find(name) if is_name(name) else None
    if agent is None and not declares_an_agent(name):
        return None
    is_flag = name in TRUE_WORDS
    unregistered = name if names_pass and is_slug(name) and not is_flag else OTHER
    clue = Clue(
        agent=agent.name if agent else unregistered,
        confidence="high",
        source="environment",
        signal=variable,
        kind="switch" if variable in SWITCHES else "declaration",
        version=parse_version(version),
        mode=next((known for known in MODES if known == mode), None),
        is_flag=is_flag,
    )
    # A setting is low from the start, so that it neither confirms a process nor explains `CI`.
    if variable == "AGENT" and not (is_flag or names_pass or (agent and agent.sets_name)):
        reason = "programs use this variable for their own ends, and no agent sets it to this name"
        return clue._replace(confidence="low", lowered_because=reason)
    if variable == "AI_AGENT" and _names_a_model(agent, name, version, mode):
        reason = "this is a setting that names a model or its provider"
        return clue._replace(
            agent=OTHER, version=None, mode=None, confidence="low", lowered_because=reason
        )
    return clue


def _names_a_model(agent: Agent | None, name: str, version: str, mode: str) -> bool:
    """A registered name is an agent, unless it only starts a model's, as in `claude_3_opus`."""
    if agent and (mode in MODES or not (version or mode)):
        return False
    from ..registry.models import is_model_or_provider  # Most runs never need it.

    if agent is None:
        return is_model_or_provider(name)
    has_more_than_a_version = bool(mode) or is_model_or_provider(version)
    return has_more_than_a_version and is_model_or_provider(f"{name}/{version}/{mode}")


def split_declaration(text: str, registry: Registry) -> tuple[str, str, str]:
    """Name, version and mode, from `name@version`, `name/version/mode` or `name_version_mode`."""
    if "@" in text or "/" in text:
        name, version, mode, *_ = [*text.replace("@", "/").split("/", 3), ""]
        return name, version, mode
    if "_" not in text or text in registry.agents:
        return text, "", ""

    # Names hold underscores too, so a split needs a sign: a version, or a known name.
    words = text.split("_")
    for index, word in enumerate(words[1:], 1):
        if starts_like_version(word):
            version = word if "." in word else word.replace("-", ".", 2)
            return "_".join(words[:index]), version, "_".join(words[index + 1 :])
    if (words[-1] in MODES or "-" in words[0]) and not registry.find(text):
        for name in ("_".join(words[:-1]), "_".join(words[:-2])):
            if registry.find(name):
                return name, "", words[-1]
    return text, "", ""


def declares_an_agent(name: str) -> bool:
    return is_name(name) and is_set(fold(name)) and fold(name) not in _WORDS_FOR_NO


def starts_like_version(text: str) -> bool:
    return "0" <= text.removeprefix("v")[:1] <= "9"
