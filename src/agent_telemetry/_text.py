"""Small parsers for flags, names, versions and paths, which the whole package shares."""

TRUE_WORDS = ("1", "true", "yes", "on")
FALSE_WORDS = ("", "0", "false", "no", "off")
_SLUG_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-"
# The suffixes of a Python version such as `1.0rc1.dev2`, in the order that they are stripped.
_PYTHON_SUFFIXES = (".dev", ".post", "rc", "a", "b")
# npm ships a native program as one package for each platform, such as `codex-linux-x64`.
_PLATFORMS = ("-linux-", "-darwin-", "-win32-", "-windows-")


def is_set(value: str | None) -> bool:
    """Whether a variable has a value other than empty, `0`, `false`, `no` or `off`."""
    return value is not None and value.strip().lower() not in FALSE_WORDS


def is_true(value: str | None) -> bool:
    """Whether a variable's value is `1`, `true`, `yes` or `on`."""
    return value is not None and value.strip().lower() in TRUE_WORDS


def is_name(text: str) -> bool:
    """Whether the text can be an agent's name: 1 to 64 characters of `a-z0-9._-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS + "._")


def is_slug(text: str) -> bool:
    """Whether the text is 1 to 64 characters of `a-z0-9-`, and does not start with `-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS) and text[0] != "-"


def is_conversation_id(text: object) -> bool:
    """Whether a value is a string of 16 lowercase hex digits."""
    return isinstance(text, str) and len(text) == 16 and not text.strip("0123456789abcdef")


def parse_version(text: str) -> str | None:
    """Return the numbers of a version, such as `1.2.3` for `v1.2.3-beta`, or else None.

    A version has one to three groups of 1 to 5 ASCII digits.
    """
    version = text.strip().lower().removeprefix("v").partition("-")[0].partition("+")[0]
    for word in _PYTHON_SUFFIXES:
        release, _, number = version.rpartition(word)
        if "." in release and number.isdigit():
            version = release
    groups = version.split(".", 3)
    numeric = version.isascii() and all(len(group) <= 5 and group.isdigit() for group in groups)
    return version if numeric and len(groups) <= 3 else None


def base_name(path: str) -> str:
    """Return the last part of a POSIX or Windows path, in lowercase and without `.exe`."""
    return path.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def npm_package_of(path: str) -> tuple[str, str]:
    """Return the name and the folder of the innermost npm package that holds a path.

    The name loses any platform suffix. Both strings are empty for a path outside `node_modules`.
    """
    before, separator, inside = f"/{path}".rpartition("/node_modules/")
    if not separator:
        return "", ""
    package = "/".join(inside.split("/", 2)[: 2 if inside.startswith("@") else 1])
    folder = (before + separator + package)[1:]
    for platform in _PLATFORMS:
        package = package.partition(platform)[0]
    return package.lower(), folder
