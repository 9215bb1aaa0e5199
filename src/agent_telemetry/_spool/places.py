"""Chooses the folders that hold a program's events, and checks that each folder is private."""

import os
import stat
import sys

from .._detection.machine.proc import read_start
from .._guard import ignoring, reraise_if_from_signal
from .._records import Record

# The temporary folders that agents' sandboxes let a command write to, where a later run looks too.
# `$NAME` at the start is a variable, and `{uid}` is the user's id. Codex keeps the user's TMPDIR.
_SANDBOX_FOLDERS = (
    # Claude Code: anthropics/claude-code, issues 48541 and 29329.
    "/tmp/claude-{uid}",
    "$TMPDIR/claude-{uid}",
    "$CLAUDE_CODE_TMPDIR/claude-{uid}",
    # Anthropic's sandbox-runtime 0.0.78.
    "$CLAUDE_CODE_TMPDIR",
    "$CLAUDE_TMPDIR",
    "/tmp/claude",
)


class Place(Record):
    """A folder for events, which holds nothing but the spool's files."""

    folder: str
    is_temporary: bool  # We never create the parent of a temporary folder.


def places_for(name: str, directory: str | None) -> list[Place]:
    """The places where a program's events may be stored, in the order in which to try them."""
    if directory is not None:
        places = [Place(os.path.join(directory, f"agent-telemetry-{name}"), False)]
    else:
        user = str(os.geteuid()) if hasattr(os, "geteuid") else "user"
        ours = f"agent-telemetry-{user}-{name}"
        places = [Place(os.path.join(_state_folder(), name, "agent-telemetry"), False)]
        places += [Place(os.path.join(root, ours), True) for root in _temporary_folders(user)]
    # A relative path would lead into the working folder, which is the user's repository.
    return [place for place in places if os.path.isabs(place.folder)]


def existing_folders(places: list[Place]) -> list[str]:
    """The real paths of the places that exist and are private, sorted and without repeats."""
    trusted = (place.folder for place in places if is_private(place.folder))
    return sorted({os.path.realpath(folder) for folder in trusted})


def prepare(place: Place) -> None:
    """Create a place's folder if the folder is missing. Raises OSError if it cannot be used."""
    if not os.path.lexists(place.folder) and _has_safe_parents(place.folder):
        if not place.is_temporary:
            _make_parents(place.folder)
        _make_folder(place.folder)
    if not is_private(place.folder):
        raise PermissionError


def _state_folder() -> str:
    """The folder in which this system keeps the state of a user's programs."""
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA", "")
    chosen = os.environ.get("XDG_STATE_HOME", "")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return chosen if os.path.isabs(chosen) else os.path.expanduser(usual)


def _temporary_folders(user: str) -> list[str]:
    """The temporary folders of the system and of the known sandboxes, without repeats."""
    folders = ["$TMPDIR", "$TEMP", "$TMP"]
    if sys.platform != "win32":
        folders += ["/tmp", *(each.format(uid=user) for each in _SANDBOX_FOLDERS)]
    return [*dict.fromkeys(map(_expanded, folders))]


def _expanded(folder: str) -> str:
    """A path with its leading `$VARIABLE` expanded, or an empty string if that is not set."""
    if not folder.startswith("$"):
        return folder
    variable, slash, rest = folder[1:].partition("/")
    return os.environ[variable] + slash + rest if os.environ.get(variable) else ""


def _make_parents(folder: str) -> None:
    """Create the missing folders above a folder, each of them private."""
    # `os.makedirs` would give the parents the umask's mode, which could let other users in.
    parent = os.path.dirname(folder)
    if parent != folder and not os.path.lexists(parent):
        _make_parents(parent)
        _make_folder(parent)


def _make_folder(folder: str) -> None:
    """Create a folder that only this user can open."""
    with ignoring(FileExistsError):  # Another run was quicker. `prepare` checks the owner.
        os.mkdir(folder, 0o777 if _is_in_windows_profile(folder) else 0o700)


def _is_in_windows_profile(folder: str) -> bool:
    """Whether a folder is inside the user's profile on Windows.

    A folder there inherits private permissions. Mode 0o700 would shut out Codex's sandbox.
    """
    profile = os.environ.get("USERPROFILE") if sys.platform == "win32" else None
    return bool(profile and folder.lower().startswith(os.path.join(profile, "").lower()))


def is_private(folder: str) -> bool:
    """Whether a path is a real folder, not a link, that only this user can change.

    On Windows, we rely on the permissions of the user's profile.
    """
    try:
        status = os.lstat(folder)
    except OSError as error:
        reraise_if_from_signal(error)
        return False
    if sys.platform == "win32":
        return stat.S_ISDIR(status.st_mode) and status.st_reparse_tag == 0  # Not a junction.
    is_ours = status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and is_ours and _has_safe_parents(folder)


def _has_safe_parents(folder: str) -> bool:
    """Whether no other user could replace the folder by changing a folder above it.

    This check also rules out another user's home under sudo.
    """
    while (parent := os.path.dirname(folder)) != folder:
        folder = parent
        try:
            status = os.lstat(folder)
            if not _is_safe(status):
                return False
            if stat.S_ISLNK(status.st_mode):  # A link's target must be safe too.
                target = os.path.realpath(folder)
                if not (_is_safe(os.stat(folder)) and _has_safe_parents(target)):
                    return False
        except FileNotFoundError:
            continue
        except OSError as error:
            reraise_if_from_signal(error)
            return False
    return True


def _is_safe(status: os.stat_result) -> bool:
    """Whether only this user or root could replace an entry of the folder with this status."""
    if sys.platform == "win32":
        return True
    if status.st_uid not in (os.geteuid(), 0) and not _is_outside_namespace(status.st_uid):
        return False
    if stat.S_ISLNK(status.st_mode) or status.st_mode & stat.S_ISVTX:
        return True  # In a sticky folder, such as /tmp, only an entry's owner can replace it.
    is_open_to_group = status.st_mode & stat.S_IWGRP and not _is_private_group(status.st_gid)
    return not (is_open_to_group or status.st_mode & stat.S_IWOTH)


def _is_private_group(group_id: int) -> bool:
    """Whether this user is the group's only member. The usual umask lets such a group write."""
    if sys.platform == "win32" or group_id != os.getegid():
        return False
    import grp  # Loaded on first use, since few users need these.
    import pwd

    with ignoring(KeyError):
        group, user = grp.getgrgid(group_id), pwd.getpwuid(os.geteuid()).pw_name
        return (group.gr_name == user or group_id == os.geteuid()) and set(group.gr_mem) <= {user}
    return group_id == os.geteuid()  # A container's user often has no name.


def _is_outside_namespace(owner: int) -> bool:
    """Whether a file's owner has no id in this Linux user namespace.

    Inside a sandbox, root's folders appear to have such an owner.
    """
    lines = map(bytes.split, read_start("/proc/self/uid_map").splitlines())
    mapped = [range(int(first), int(first) + int(count)) for first, _, count in lines]
    return bool(mapped) and not any(owner in users for users in mapped)
