"""The small grammars that reading and deciding share: flags, names, versions and paths."""

TRUE_WORDS = ("1", "true", "yes", "on")
FALSE_WORDS = ("", "0", "false", "no", "off")
_SLUG_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-"
_PYTHON_SUFFIXES = (".dev", ".post", "rc", "a", "b")  # Each has a number. The last comes first.
# npm ships a native program as one package for each platform, such as `codex-linux-x64`.
_PLATFORMS = ("-linux-", "-darwin-", "-win32-", "-windows-")


def is_set(value: str | None) -> bool:
    return value is not None and value.strip().lower() not in FALSE_WORDS


def is_true(value: str | None) -> bool:
    return value is not None and value.strip().lower() in TRUE_WORDS


def is_name(text: str) -> bool:
    """1 to 64 of `a-z0-9._-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS + "._")


def is_slug(text: str) -> bool:
    """1 to 64 of `a-z0-9-`, not starting with `-`."""
    return 0 < len(text) <= 64 and not text.strip(_SLUG_CHARACTERS) and text[0] != "-"


def parse_version(text: str) -> str | None:
    """One to three groups of 1 to 5 ASCII digits, less a leading `v` and any suffix."""
    version = text.strip().lower().removeprefix("v").partition("-")[0].partition("+")[0]
    for word in _PYTHON_SUFFIXES:
        release, _, number = version.rpartition(word)
        if "." in release and number.isdigit():
            version = release
    groups = version.split(".", 3)
    numeric = version.isascii() and all(len(group) <= 5 and group.isdigit() for group in groups)
    return version if numeric and len(groups) <= 3 else None


def base_name(path: str) -> str:
    """The last part of a path of any system, in lowercase and without `.exe`."""
    return path.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def npm_package_of(path: str) -> tuple[str, str]:
    """The innermost npm package that holds a path, less any platform suffix, and its folder."""
    before, separator, inside = f"/{path}".rpartition("/node_modules/")
    if not separator:
        return "", ""
    package = "/".join(inside.split("/", 2)[: 2 if inside.startswith("@") else 1])
    folder = (before + separator + package)[1:]
    for platform in _PLATFORMS:
        package = package.partition(platform)[0]
    return package.lower(), folder
