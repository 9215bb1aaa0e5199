"""What is said outright: an agent's name in `AI_AGENT` or `AGENT`, and our own switches."""

from .._records import MODES, OTHER
from .._registry.lookup import Registry
from .._text import TRUE_WORDS, is_name, is_set, is_slug, is_true, parse_version
from .evidence import Clue, Environment

SWITCHES = ("AGENT_TELEMETRY_AGENT", "FLY_INVOKED_BY")  # The first outranks the second.
DECLARATIONS = (*SWITCHES, "AI_AGENT", "AGENT")


def forces_no_agent(environ: Environment) -> bool:
    return environ.get("AGENT_TELEMETRY_AGENT", "").strip().lower() == "none"


def allows_tree(environ: Environment) -> bool:
    switch = environ.get("AGENT_TELEMETRY_PROCESS_TREE", "").strip()
    return not switch or is_set(switch)


def asks_for_declared_names(environ: Environment) -> bool:
    return is_true(environ.get("AGENT_TELEMETRY_DECLARED_NAMES"))


def declared_clues(environ: Environment, registry: Registry) -> list[Clue]:
    clues = []
    names_pass = asks_for_declared_names(environ)
    for variable in DECLARATIONS:
        if variable not in environ:
            continue
        # `lower` turns a few letters, such as the Kelvin sign, into ASCII: spoil those first.
        text = environ[variable].strip().encode("ascii", "replace").decode().lower()
        name, version, mode = split_declaration(text, registry)
        if not declares_an_agent(name):
            continue
        is_flag = name in TRUE_WORDS
        unregistered = name if names_pass and is_slug(name) and not is_flag else OTHER
        agent = registry.find(name)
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
        clues.append(clue)
    return clues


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
    return is_name(name) and is_set(name) and name != "none"


def starts_like_version(text: str) -> bool:
    return "0" <= text.removeprefix("v")[:1] <= "9"
