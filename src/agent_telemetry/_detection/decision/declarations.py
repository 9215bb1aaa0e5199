"""Reads declarations, which name an agent in `AI_AGENT`, `AGENT` or one of our own switches."""

from ..._records import MODES, OTHER
from ..._text import TRUE_WORDS, is_name, is_set, is_slug, is_true, parse_version
from ..registry.entry import Agent
from ..registry.lookup import Registry, fold
from .evidence import Clue, Environment

SWITCHES = ("AGENT_TELEMETRY_AGENT", "FLY_INVOKED_BY")  # The first outranks the second.
DECLARATIONS = (*SWITCHES, "AI_AGENT", "AGENT")
# fmt: off
# These words, like `0` and `false`, mean that there is no agent. Separators are left out.
_WORDS_FOR_NO = (
    "n", "f", "na", "nil", "null", "none", "nope", "not", "never", "nobody", "noone", "nothing",
    "noagent", "noai", "disable", "disabled", "deactivate", "deactivated", "inactive", "notenabled",
    "turnedoff", "unset", "notset", "undefined", "empty", "absent", "unused", "unavailable", "skip",
    "deny", "denied", "blocked", "optout", "human", "person", "manual",
)
# fmt: on


def forces_no_agent(environ: Environment) -> bool:
    """Whether the user has set `AGENT_TELEMETRY_AGENT=none`."""
    return environ.get("AGENT_TELEMETRY_AGENT", "").strip().lower() == "none"


def allows_tree(environ: Environment) -> bool:
    """Whether we may use the process tree, which `AGENT_TELEMETRY_PROCESS_TREE=0` forbids."""
    switch = environ.get("AGENT_TELEMETRY_PROCESS_TREE", "").strip()
    return not switch or is_set(switch)


def asks_for_declared_names(environ: Environment) -> bool:
    """Whether the user wants unregistered names reported as declared, instead of as `other`."""
    return is_true(environ.get("AGENT_TELEMETRY_DECLARED_NAMES"))


def declared_clues(environ: Environment, registry: Registry) -> list[Clue]:
    """Return a clue for each variable that declares an agent."""
    names_pass = asks_for_declared_names(environ)
    clues = (
        _clue_in(variable, environ[variable], names_pass, registry)
        for variable in DECLARATIONS
        if variable in environ
    )
    return [clue for clue in clues if clue is not None]


def _clue_in(variable: str, value: str, names_pass: bool, registry: Registry) -> Clue | None:
    """Turn one declaring variable into a clue, or return None if its value declares no agent.

    With `names_pass`, an unregistered name is kept instead of becoming `other`.
    """
    # `lower` turns a few letters, such as the Kelvin sign, into ASCII, so replace those first.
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
    # A value that may be a program's setting is lowered here, before the rules run. Otherwise
    # the value could confirm an ancestor as an agent, or make `CI` look like the agent's own.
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
    """Whether a declaration names a model or a model's provider, and not an agent.

    A registered name is an agent, unless the name only begins a model's name, as in
    `claude_3_opus`.
    """
    if agent and (mode in MODES or not (version or mode)):
        return False
    from ..registry.models import is_model_or_provider  # Most runs never need it.

    if agent is None:
        return is_model_or_provider(name)
    has_more_than_a_version = bool(mode) or is_model_or_provider(version)
    return has_more_than_a_version and is_model_or_provider(f"{name}/{version}/{mode}")


def split_declaration(text: str, registry: Registry) -> tuple[str, str, str]:
    """Split `name@version`, `name/version/mode` or `name_version_mode` into its three parts."""
    if "@" in text or "/" in text:
        name, version, mode, *_ = [*text.replace("@", "/").split("/", 3), ""]
        return name, version, mode
    if "_" not in text or text in registry.agents:
        return text, "", ""

    # Names hold underscores too, so split only at a version or after a known name.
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
    """Whether a name is well formed, and is not a word for "no" such as `off` or `disabled`."""
    return is_name(name) and is_set(fold(name)) and fold(name) not in _WORDS_FOR_NO


def starts_like_version(text: str) -> bool:
    return "0" <= text.removeprefix("v")[:1] <= "9"
