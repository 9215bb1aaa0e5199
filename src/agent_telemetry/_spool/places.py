"""The folders in which a program's events may lie, and whether one can be trusted."""

import os
import stat
import sys

from .._detection.machine.proc import read_start
from .._detection.registry.sandboxes import TEMPORARY_FOLDERS
from .._guard import ignoring, reraise_if_from_signal
from .._records import Record


class Place(Record):
    """A folder that holds nothing but our files."""

    folder: str
    is_temporary: bool  # Its parent is then the system's or a sandbox's, and not ours to make.


def places_for(name: str, directory: str | None) -> list[Place]:
    """In the order in which to try them."""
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
    """Each one once, however many links lead to it."""
    trusted = (place.folder for place in places if is_private(place.folder))
    return sorted({os.path.realpath(folder) for folder in trusted})


def prepare(place: Place) -> None:
    """Make the folder if it is missing. Raises OSError if it cannot be used."""
    if not os.path.lexists(place.folder) and _has_safe_parents(place.folder):
        if not place.is_temporary:
            _make_parents(place.folder)
        _make_folder(place.folder)
    if not is_private(place.folder):
        raise PermissionError


def _state_folder() -> str:
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA", "")
    chosen = os.environ.get("XDG_STATE_HOME", "")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return chosen if os.path.isabs(chosen) else os.path.expanduser(usual)


def _temporary_folders(user: str) -> list[str]:
    folders = ["$TMPDIR", "$TEMP", "$TMP"]
    if sys.platform != "win32":
        folders += ["/tmp", *(each.format(uid=user) for each in TEMPORARY_FOLDERS)]
    return [*dict.fromkeys(map(_expanded, folders))]


def _expanded(folder: str) -> str:
    """Empty if it starts with a variable that is not set."""
    if not folder.startswith("$"):
        return folder
    variable, slash, rest = folder[1:].partition("/")
    return os.environ[variable] + slash + rest if os.environ.get(variable) else ""


def _make_parents(folder: str) -> None:
    # Not `os.makedirs`, whose parents follow the umask, and could be open to others.
    parent = os.path.dirname(folder)
    if parent != folder and not os.path.lexists(parent):
        _make_parents(parent)
        _make_folder(parent)


def _make_folder(folder: str) -> None:
    with ignoring(FileExistsError):  # Another run was quicker. Whose it is gets checked afterwards.
        os.mkdir(folder, 0o777 if _is_in_windows_profile(folder) else 0o700)


def _is_in_windows_profile(folder: str) -> bool:
    """A folder there inherits private permissions. Mode 0o700 would shut out Codex's sandbox."""
    profile = os.environ.get("USERPROFILE") if sys.platform == "win32" else None
    return bool(profile and folder.lower().startswith(os.path.join(profile, "").lower()))


def is_private(folder: str) -> bool:
    """A real folder, which only this user can change. Windows has the profile's own permissions."""
    try:
        status = os.lstat(folder)
    except OSError as error:
        reraise_if_from_signal(error)
        return False
    if sys.platform == "win32":
        return stat.S_ISDIR(status.st_mode) and status.st_reparse_tag == 0  # No junction.
    is_ours = status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and is_ours and _has_safe_parents(folder)


def _has_safe_parents(folder: str) -> bool:
    """Nobody else could swap the folder. That also rules out another user's home, under sudo."""
    while (parent := os.path.dirname(folder)) != folder:
        folder = parent
        try:
            status = os.lstat(folder)
            if not _is_safe(status):
                return False
            if stat.S_ISLNK(status.st_mode):  # Whoever can swap its target can swap our folder.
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
    if sys.platform == "win32":
        return True
    if status.st_uid not in (os.geteuid(), 0) and not _is_outside_namespace(status.st_uid):
        return False
    if stat.S_ISLNK(status.st_mode) or status.st_mode & stat.S_ISVTX:
        return True  # In a sticky folder, such as /tmp, only an entry's owner can replace it.
    is_open_to_group = status.st_mode & stat.S_IWGRP and not _is_private_group(status.st_gid)
    return not (is_open_to_group or status.st_mode & stat.S_IWOTH)


def _is_private_group(group_id: int) -> bool:
    """Whether the user has this group to themselves. The usual umask then lets it write."""
    if sys.platform == "win32" or group_id != os.getegid():
        return False
    import grp  # Loaded on first use, since few users need these.
    import pwd

    with ignoring(KeyError):
        group, user = grp.getgrgid(group_id), pwd.getpwuid(os.geteuid()).pw_name
        return (group.gr_name == user or group_id == os.geteuid()) and set(group.gr_mem) <= {user}
    return group_id == os.geteuid()  # A container's user often has no name.


def _is_outside_namespace(owner: int) -> bool:
    """In a Linux sandbox, root's folders seem to belong to a user who does not exist there."""
    lines = map(bytes.split, read_start("/proc/self/uid_map").splitlines())
    mapped = [range(int(first), int(first) + int(count)) for first, _, count in lines]
    return bool(mapped) and not any(owner in users for users in mapped)
