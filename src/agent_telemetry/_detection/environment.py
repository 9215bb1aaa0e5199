"""What the environment says: our switches, agents' declarations and markers, and CI."""

from . import MODES, OTHER, RANK, Clue, Source
from .registry import Marker, Markers, Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
else:
    Mapping = dict

Environment = Mapping[str, str]

TRUE_WORDS = ("1", "true", "yes", "on")
FALSE_WORDS = ("", "0", "false", "no", "off")
_SLUG_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-"
SWITCHES = ("AGENT_TELEMETRY_AGENT", "FLY_INVOKED_BY")  # The first outranks the second.
DECLARATIONS = (*SWITCHES, "AI_AGENT", "AGENT")
# Gitea and Forgejo set GitHub's variable too, so they come before it.
CI_PROVIDERS = {
    "FORGEJO_ACTIONS": "forgejo-actions",
    "GITEA_ACTIONS": "gitea-actions",
    "GITHUB_ACTIONS": "github-actions",
    "GITLAB_CI": "gitlab",
    "CIRCLECI": "circleci",
    "BUILDKITE": "buildkite",
    "JENKINS_URL": "jenkins",
    "TF_BUILD": "azure-pipelines",
    "TEAMCITY_VERSION": "teamcity",
    "TRAVIS": "travis",
    "BITBUCKET_BUILD_NUMBER": "bitbucket",
    "BITBUCKET_COMMIT": "bitbucket",
    "CODEBUILD_BUILD_ID": "aws-codebuild",
    "CODEBUILD_BUILD_ARN": "aws-codebuild",
    "BUILDER_OUTPUT": "google-cloud-build",
    "APPVEYOR": "appveyor",
    "CI=woodpecker": "woodpecker",
    "DRONE": "drone",
    "SEMAPHORE": "semaphore",
    "CIRRUS_CI": "cirrus",
    "BITRISE_IO": "bitrise",
    "bamboo_planKey": "bamboo",
    "BAMBOO_PLANKEY": "bamboo",  # On Windows, Python gives every name in capitals.
    "GO_PIPELINE_LABEL": "gocd",
    "CF_BUILD_ID": "codefresh",
    "CI_XCODE_PROJECT": "xcode-cloud",
    "CM_BUILD_ID": "codemagic",
    "HARNESS_BUILD_ID": "harness",
    "BUDDY_WORKSPACE_ID": "buddy",
    "PROW_JOB_ID": "prow",
    "CI_NAME=sourcehut": "sourcehut",
}


def is_set(value: str | None) -> bool:
    return value is not None and value.strip().lower() not in FALSE_WORDS


def matches(marker: Marker, environ: Environment) -> bool:
    """`NAME` is set, `NAME=text` equals, `NAME*=text` contains, and a tuple needs all its parts.

    `NAME/=a/b` holds those whole folders in a path or a list of paths.
    """
    if isinstance(marker, tuple):
        return all(matches(part, environ) for part in marker)
    if "=" not in marker:
        return marker in environ and is_set(environ[marker])
    name, _, text = marker.partition("=")
    value = environ.get(name.rstrip("*/"))
    if value is None:
        return False
    if name.endswith("*"):
        return text in value
    if name.endswith("/"):
        return f"/{text}/" in f"/{value}/".translate(str.maketrans("\\:;", "///"))
    return value.strip().lower() == text.lower()


def any_matches(markers: Markers, environ: Environment) -> bool:
    return any(matches(marker, environ) for marker in markers)


def variable_of(marker: Marker) -> str:
    """The name that stands for a marker: its first variable."""
    first = marker[0] if isinstance(marker, tuple) else marker
    return first.partition("=")[0].rstrip("*/")


def forces_no_agent(environ: Environment) -> bool:
    return environ.get("AGENT_TELEMETRY_AGENT", "").strip().lower() == "none"


def allows_tree(environ: Environment) -> bool:
    switch = environ.get("AGENT_TELEMETRY_PROCESS_TREE", "").strip()
    return not switch or is_set(switch)


def declared_clues(environ: Environment, registry: Registry) -> "Iterator[Clue]":
    names_pass = environ.get("AGENT_TELEMETRY_DECLARED_NAMES", "").strip().lower() in TRUE_WORDS
    for variable in DECLARATIONS:
        if variable not in environ:
            continue
        # `lower` turns a few other letters into ASCII ones, so those go first.
        text = environ[variable].strip().encode("ascii", "replace").decode().lower()
        name, version, mode = split_declaration(text, registry)
        if not declares_an_agent(name):
            continue
        is_flag = name in TRUE_WORDS
        unregistered = name if names_pass and is_slug(name) and not is_flag else OTHER
        agent = registry.find(name)
        yield Clue(
            agent=agent.name if agent else unregistered,
            confidence="high",
            source="environment",
            signal=variable,
            kind="switch" if variable in SWITCHES else "declaration",
            version=parse_version(version),
            mode=next((known for known in MODES if known == mode), None),
            is_flag=is_flag,
        )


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


def is_name(text: str) -> bool:
    """1 to 64 of `a-z0-9._-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS + "._")


def is_slug(text: str) -> bool:
    """1 to 64 of `a-z0-9-`, not starting with `-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS) and text[0] != "-"


def starts_like_version(text: str) -> bool:
    return "0" <= text.removeprefix("v")[:1] <= "9"


def parse_version(text: str) -> str | None:
    """One to three groups of 1 to 5 ASCII digits, less a leading `v` and any suffix."""
    version = text.strip().lower().removeprefix("v").partition("-")[0].partition("+")[0]
    groups = version.split(".", 3)
    numeric = version.isascii() and all(len(group) <= 5 and group.isdigit() for group in groups)
    return version if numeric and len(groups) <= 3 else None


def marker_clues(
    environ: Environment, files: tuple[str, ...], registry: Registry
) -> "Iterator[Clue]":
    agents = registry.agents.values()
    for confidence in reversed(RANK):
        for agent in agents:
            for marker in getattr(agent, confidence):
                if matches(marker, environ):
                    variable = variable_of(marker)
                    source: Source = "path" if variable == "PATH" else "environment"
                    yield Clue(agent.name, confidence, source, variable, "marker")
    for file in files:
        name = registry.by_file[file].name
        yield Clue(name, "low", "file", name, "marker")


def find_ci(environ: Environment, *, agent_sets_ci: bool) -> tuple[bool, str | None]:
    """Whether this is CI, and whose."""
    for marker, provider in CI_PROVIDERS.items():
        if matches(marker, environ):
            return True, provider
    return is_set(environ.get("CI")) and not agent_sets_ci, None
