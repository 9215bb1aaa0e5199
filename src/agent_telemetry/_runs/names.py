"""Decides which names may leave the machine. Every other name becomes `other`.

A guessed name may be a secret that was typed in the wrong place. Even a declared name may be
private, since some programs build their commands from their user's data.
"""

import os
import sys
from collections.abc import Collection, Iterable, Iterator

from .._guard import ignoring
from .._records import OTHER

_LONGEST_NAME = 64
_MOST_WORDS_IN_A_GUESS = 3
# A program's names are most often in a module with one of these in its name, so we read it first.
_LIKELY_MODULES = ("arg", "cli", "command", "config", "main", "option")
_PLURAL_ENDINGS = (("", "s"), ("s", "ses"), ("x", "xes"), ("h", "hes"), ("y", "ies"))


class ProgramNames:
    """Checks names against our list of words, and against the source of the program."""

    def __init__(self, packages: Collection[str], commands: Iterable[str] = ()) -> None:
        """`packages` hold the program's own source. `commands` are names that it vouches for."""
        self._packages = packages
        self._commands = {word for command in commands for word in command.split()}
        self._is_written: dict[str, bool] = {}
        self._sources: dict[str, bytes] = {}

    def declared(self, name: str) -> str:
        """The name of a command, option or argument that the program declares, or `other`."""
        if name in self._commands or (name.startswith("-") and _is_one_letter(name)):
            return name
        words = _words_in(name)
        is_plain = words and name.islower()
        if not is_plain and name.isascii() and self._is_in_source(name.lstrip("-")):
            return name  # Such as `pageSize` or `--log.level`, which the source has as one piece.
        return name if words and all(map(self._may_be_declared, words)) else OTHER

    def guessed_command(self, name: str, declared: Collection[str]) -> str:
        """A command that the program lacks, or `other`.

        Only one word may leave, since a value such as `test-user` often lands in this place.
        """
        for form in _forms_of(name):
            if form in self._commands or (form in declared and self.declared(form) == form):
                return name
        return name if any(map(_is_listed, _forms_of(name))) else OTHER

    def guessed_option(self, name: str, declared: Collection[str]) -> str:
        """An option or a tool's argument that the program lacks, or `other`."""
        if _is_one_letter(name) or (name in declared and self.declared(name) == name):
            return name
        words = _words_in(name)
        # Any spelling but the usual ones could carry information of its own.
        dashes = name[: len(name) - len(name.lstrip("-"))][:2]
        camel_case = "".join([*words[:1], *map(str.capitalize, words[1:])])
        is_usual = name in (
            dashes + each for each in ("-".join(words), "_".join(words), camel_case)
        )
        if is_usual and 0 < len(words) <= _MOST_WORDS_IN_A_GUESS:
            return name if all(self._is_known_word(word, declared) for word in words) else OTHER
        return OTHER

    def _may_be_declared(self, word: str) -> bool:
        """Whether a word is on our list or in the source, perhaps as a class or a constant."""
        # The source comes first, so that a run with no mistake seldom loads the list.
        return (
            self._is_in_source(word)
            or _is_listed(word)
            or any(map(self._is_in_source, (word.capitalize(), word.upper())))
        )

    def _is_known_word(self, word: str, declared: Collection[str]) -> bool:
        """Whether a word or its plural is on our list, or in one of the program's names."""
        forms = _forms_of(word)
        return any(map(_is_listed, forms)) or any(
            forms.intersection(_words_in(name)) and self.declared(name) == name
            for name in (*self._commands, *declared)
        )

    def _is_in_source(self, word: str) -> bool:
        if word not in self._is_written:
            self._is_written[word] = any(_has_word(text, word) for text in self._read_sources())
        return self._is_written[word]

    def _read_sources(self) -> Iterator[bytes]:
        """The text of each loaded module of the program. A frozen program has none."""
        likely: list[str] = []
        others: list[str] = []
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in self._packages or name == "__main__":
                # Not `getattr`, which would make a lazy module load.
                attributes = object.__getattribute__(module, "__dict__") if module else {}
                package, path = attributes.get("__package__") or name, attributes.get("__file__")
                if path and package.partition(".")[0] in self._packages:
                    is_likely = any(map(name.__contains__, _LIKELY_MODULES))
                    (likely if is_likely else others).append(path)
        for path in likely + others:
            if path not in self._sources:
                self._sources[path] = b""
                with ignoring(OSError), open(_source_of(path), "rb", buffering=0) as file:
                    self._sources[path] = file.read()
            yield self._sources[path]


def _source_of(path: str) -> str:
    """The path of a module's source. A module that mypyc compiled has its source beside it."""
    folder, name = os.path.split(path)
    is_compiled = name.endswith((".so", ".pyd", ".pyc"))
    return os.path.join(folder, f"{name.partition('.')[0]}.py") if is_compiled else path


def _is_one_letter(name: str) -> bool:
    letter = name.removeprefix("-").removeprefix("-")
    return len(letter) == 1 and letter.isascii() and letter.isalpha()


def _words_in(name: str) -> list[str]:
    """The words of a name in kebab, snake or camel case. A name of any other shape has none.

    A path, a host, an address or a date can be private though each of its parts is common.
    """
    if len(name) > _LONGEST_NAME or not name.isascii():
        return []
    spaced = "".join(
        f" {character}" if character.isupper() and before.islower() else character
        for before, character in zip(f" {name}", name, strict=False)
    )
    words = spaced.lower().translate(dict.fromkeys(b"-_:", " ")).split()
    is_name = name.isprintable() and " " not in name and all(map(str.isalnum, words))
    return words if is_name and sum(map(str.isdigit, words)) <= 1 else []


def _forms_of(word: str) -> set[str]:
    """A word with its possible plurals and singulars."""
    forms = {word}
    for pair in _PLURAL_ENDINGS:
        for old, new in (pair, pair[::-1]):
            if word.endswith(old) and len(stem := word.removesuffix(old)) > 1:
                forms.add(stem + new)
    return forms


def _is_listed(word: str) -> bool:
    from .words import WORDS

    return word in WORDS


def _has_word(text: bytes, word: str) -> bool:
    """Whether the word stands in the text, with no letter or digit on either side."""
    start = text.find(needle := word.encode())
    while needle and start != -1:
        end = start + len(needle)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            return True
        start = text.find(needle, end)
    return False
