"""The small grammars of environment values: flags, names, versions and markers."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
else:
    Mapping = dict

Environment = Mapping[str, str]
Marker = str | tuple[str, ...]

TRUE_WORDS = ("1", "true", "yes", "on")
FALSE_WORDS = ("", "0", "false", "no", "off")
_SLUG_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-"


def is_set(value: str | None) -> bool:
    return value is not None and value.strip().lower() not in FALSE_WORDS


def is_name(text: str) -> bool:
    """1 to 64 of `a-z0-9._-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS + "._")


def is_slug(text: str) -> bool:
    """1 to 64 of `a-z0-9-`, not starting with `-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS) and text[0] != "-"


def fold(name: str) -> str:
    return name.strip().lower().replace("-", "").replace("_", "").replace(".", "")


def starts_like_version(text: str) -> bool:
    return "0" <= text.removeprefix("v")[:1] <= "9"


def parse_version(text: str) -> str | None:
    """One to three groups of 1 to 5 ASCII digits, less a leading `v` and any suffix."""
    version = text.strip().lower().removeprefix("v").partition("-")[0].partition("+")[0]
    groups = version.split(".", 3)
    numeric = version.isascii() and all(len(group) <= 5 and group.isdigit() for group in groups)
    return version if numeric and len(groups) <= 3 else None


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


def any_matches(markers: tuple[Marker, ...], environ: Environment) -> bool:
    return any(matches(marker, environ) for marker in markers)


def variable_of(marker: Marker) -> str:
    """The name that stands for a marker: its first variable."""
    first = marker[0] if isinstance(marker, tuple) else marker
    return first.partition("=")[0].rstrip("*/")
