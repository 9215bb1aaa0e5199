"""Compares the program's versions: what each one mended or broke for agents."""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from packaging.version import Version

from .database import Row

FEWEST_RUNS = 20
"""No conclusion is drawn from fewer runs than this."""

# A change counts if the rate halves or doubles, and chance would give it less than once in 100.
_LEAST_FACTOR, _LEAST_Z_SCORE = 2, 2.58
_ABOUT_NO_COMMAND = ("unknown_command", "missing_command", "unknown_tool")

Mistake = tuple[str, str, str]  # Its command, its kind and its name.


class Versions:
    """Agents' runs in each version, from the rows of `versions.sql`."""

    def __init__(self, rows: list[Row]) -> None:
        self._order = sorted({row["version"] for row in rows}, key=_sort_key)
        # Each of these counts by version. A command of None stands for all commands.
        self._runs: Counter[str] = Counter()
        self._seen_into: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        self._decided: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        self._failed: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        self._mistakes: defaultdict[Mistake, Counter[str]] = defaultdict(Counter)
        for row in rows:
            version, count = row["version"], row["count"]
            self._runs[version] += count
            for command in (row["command"], None):
                self._decided[command][version] += row["decided"]
                self._failed[command][version] += row["failed"]
                if row["mistake"] not in (None, "unknown"):
                    self._seen_into[command][version] += count
            if row["mistake"] not in (None, "unknown", "none"):
                self._mistakes[row["command"], row["mistake"], row["name"]][version] += count

    def summary(self) -> list[dict[str, Any]]:
        """Agents' runs, failures and mistakes in each version, the oldest first."""
        mistakes: Counter[str] = Counter()
        for counts in self._mistakes.values():
            mistakes.update(counts)
        return [
            {
                "version": version,
                "by_agents": self._runs[version],
                "failures": _rate(self._failed[None], self._decided[None], version),
                "mistakes": _rate(mistakes, self._seen_into[None], version),
            }
            for version in self._order
        ]

    def counts_of(self, mistake: Mistake) -> dict[str, int]:
        counts = self._mistakes.get(mistake, {})
        return {version: counts[version] for version in sorted(counts, key=_sort_key)}

    def not_seen_in(self, mistake: Mistake) -> dict[str, Any] | None:
        """The newest version with enough runs, if it is later than every one with the mistake."""
        seen, chances = list(self.counts_of(mistake)), self._chances_of(mistake)
        newest = _comparable(chances)[-1:]
        if seen and newest and _is_ordered(seen[0]) and _sort_key(newest[0]) > _sort_key(seen[-1]):
            return {"version": newest[0], "of": chances[newest[0]]}
        return None

    def changes(self) -> list[dict[str, Any]]:
        """Each mistake or failure that a version made much rarer or commoner, the newest first."""
        found = [
            {"command": mistake[0], "mistake": mistake[1], "name": mistake[2], **change}
            for mistake, counts in self._mistakes.items()
            for change in _changes(counts, self._chances_of(mistake))
        ]
        explained = {(each["command"], each["version"], each["change"]) for each in found}
        found += [
            {"command": command, "mistake": None, "name": None, **change}
            for command, failed in self._failed.items()
            for change in _changes(failed, self._decided[command])
            if command and (command, change["version"], change["change"]) not in explained
        ]
        found.sort(key=lambda each: (each["change"], each["command"], str(each["name"])))
        return sorted(found, key=lambda each: _sort_key(each["version"]), reverse=True)

    def _chances_of(self, mistake: Mistake) -> Counter[str]:
        """The runs in each version that could have had this mistake, and would have shown it."""
        return self._seen_into[None if mistake[1] in _ABOUT_NO_COMMAND else mistake[0]]


def _changes(counts: Counter[str], totals: Counter[str]) -> list[dict[str, Any]]:
    """The steps from one version to the next at which a rate clearly changed."""
    found = []
    for old, new in pairwise(_comparable(totals)):
        before, after = counts[old] / totals[old], counts[new] / totals[new]
        pooled = (counts[old] + counts[new]) / (totals[old] + totals[new])
        spread = math.sqrt(pooled * (1 - pooled) * (1 / totals[old] + 1 / totals[new]))
        is_large = max(before, after) >= _LEAST_FACTOR * min(before, after)
        if is_large and abs(after - before) > _LEAST_Z_SCORE * spread:
            found.append(
                {
                    "version": new,
                    "previous_version": old,
                    "change": "mended" if after < before else "broke",
                    "before": _rate(counts, totals, old),
                    "after": _rate(counts, totals, new),
                }
            )
    return found


def _rate(counts: Counter[str], totals: Counter[str], version: str) -> dict[str, int] | None:
    """A count and the total that it is of, or None if nothing was recorded."""
    return {"count": counts[version], "of": totals[version]} if totals[version] else None


def _comparable(totals: Counter[str]) -> list[str]:
    """The versions that have enough runs and a place in the order, the oldest first."""
    enough = (version for version, total in totals.items() if total >= FEWEST_RUNS)
    return sorted(filter(_is_ordered, enough), key=_sort_key)


def _is_ordered(version: str) -> bool:
    return _sort_key(version)[0]


def _sort_key(version: str) -> tuple[bool, Version, str]:
    """Sorts 1.10 after 1.9. A text that is no version, such as a commit's hash, comes first."""
    try:
        return True, Version(version), version
    except ValueError:  # That is no version, or its number is too long for Python to read.
        return False, Version("0"), version
