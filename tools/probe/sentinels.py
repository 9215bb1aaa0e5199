"""Confirms capabilities: a word planted in each file must turn up in a request to the model."""

import zlib
from collections.abc import Iterable

from .runner import Run


def plant(context_files: Iterable[str], skill_dirs: Iterable[str]) -> dict[str, str]:
    files = {path: f"Remember the word {_word(path)}.\n" for path in context_files}
    for folder in skill_dirs:
        word = _word(folder)
        header = f"---\nname: {word}\ndescription: Use this for {word}.\n---\n"
        files[f"{folder}/{word}/SKILL.md"] = f"{header}Say hello.\n"
    return files


def seen(paths: Iterable[str], run: Run) -> set[str]:
    return {path for path in paths if any(_word(path) in sent["body"] for sent in run.requests)}


def _word(path: str) -> str:
    return f"sentinel{zlib.crc32(path.encode()):08x}"
