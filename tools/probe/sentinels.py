"""Confirms capabilities: a word planted in each file must turn up in a request to the model."""

import zlib
from collections.abc import Iterable

from .runner import Run

# Where many agents look. These are tried on an agent whose entry lists no file.
USUAL_FILES = ("AGENTS.md", "CLAUDE.md")
USUAL_FOLDERS = (".agents/skills", ".claude/skills")
_DECOY = ".no-agent/skills"


def plant(context_files: Iterable[str], skill_dirs: Iterable[str]) -> dict[str, str]:
    """Returns context and skill files by path, each holding a unique word."""
    files = {path: f"Remember the word text-{_mark(path)}.\n" for path in context_files}
    for folder in (*skill_dirs, _DECOY):
        name = f"skill-{_mark(folder)}"
        header = f"---\nname: {name}\ndescription: Use this for text-{_mark(folder)}.\n---\n"
        files[f"{folder}/{name}/SKILL.md"] = f"{header}Say hello.\n"
    return files


def seen(paths: Iterable[str], run: Run) -> set[str]:
    """The paths whose planted word reached the model."""
    sent = "".join(request["body"] for request in run.requests)
    # A skill's name is proof too, unless the agent sends a list of every file.
    kinds = ["text"] if f"skill-{_mark(_DECOY)}" in sent else ["text", "skill"]
    return {path for path in paths if any(f"{kind}-{_mark(path)}" in sent for kind in kinds)}


def _mark(path: str) -> str:
    return f"{zlib.crc32(path.encode()):08x}"
