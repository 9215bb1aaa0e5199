"""Compares the program's versions: what each one mended or broke for agents."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from itertools import pairwise
from operator import itemgetter
from typing import Any

from packaging.version import Version

from .database import Row

FEWEST_RUNS = 20
"""No conclusion is drawn from fewer runs than this."""

_FEWEST_CASES = 5  # Fewer mistakes or failures than this, in two versions, are not compared.
_CHANCE_OF_ALL = 0.025  # How often chance may show a mend in a report, and how often a break.
_LEAP, _CHANCE_OF_A_LEAP = 0.5, 1 / 4000
_ORDER_OF_CHANGES = ("change", "command", "name", "mistake")
# A commit's hash can look like a version, as 1234567 and 12345b6 do. A date is a version.
_HASH = re.compile(r"(?!20\d{6,12}$)[0-9a-f]{7,}")
_ABOUT_NO_COMMAND = ("unknown_command", "missing_command", "unknown_tool")

Mistake = tuple[str, str, str]  # Its command, its kind and its name.
Rate = dict[str, int]  # A `count`, and the total that the count is `of`.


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
        counts = self._mistakes.get(mistake, Counter())
        return {version: counts[version] for version in sorted(counts, key=_sort_key)}

    def not_seen_in(self, mistake: Mistake) -> dict[str, Any] | None:
        """The newest version with enough runs, if it is later than every one with the mistake.

        If each later version has too few runs, all of them count together, as in "1.5 to 1.7".
        """
        seen, chances = list(self.counts_of(mistake)), self._chances_of(mistake)
        if not seen or not _is_ordered(seen[0]):
            return None
        later = [each for each in self._order[self._order.index(seen[-1]) + 1 :] if chances[each]]
        versions = [each for each in later if chances[each] >= FEWEST_RUNS][-1:] or later
        runs = sum(chances[each] for each in versions)
        if runs < FEWEST_RUNS:
            return None
        return {"version": " to ".join(dict.fromkeys([versions[0], versions[-1]])), "of": runs}

    def changes(self) -> list[dict[str, Any]]:
        """Each mistake or failure that a version made much rarer or commoner, the newest first."""
        steps = [
            {"command": mistake[0], "mistake": mistake[1], "name": mistake[2], **step}
            for mistake, counts in self._mistakes.items()
            for step in _steps(counts, self._chances_of(mistake))
        ] + [
            {"command": command, "mistake": None, "name": None, **step}
            for command, failed in self._failed.items()
            if command
            for step in _steps(failed, self._decided[command])
        ]
        clear = [each for each in steps if _is_clear(each["before"], each["after"], len(steps))]
        # A change in a command's failures says nothing new if a change in a mistake explains it.
        place_of = itemgetter("command", "version", "change")
        explained = {place_of(each) for each in clear if each["mistake"]}
        found = [each for each in clear if each["mistake"] or place_of(each) not in explained]
        found.sort(key=lambda each: [str(each[key]) for key in _ORDER_OF_CHANGES])
        return sorted(found, key=lambda each: _sort_key(each["version"]), reverse=True)

    def _chances_of(self, mistake: Mistake) -> Counter[str]:
        """The runs in each version that could have had this mistake, and would have shown it."""
        return self._seen_into[None if mistake[1] in _ABOUT_NO_COMMAND else mistake[0]]


def _steps(counts: Counter[str], totals: Counter[str]) -> list[dict[str, Any]]:
    """A rate before and after each version, where there is enough to compare."""
    return [
        {
            "version": new,
            "previous_version": old,
            "change": "mended"
            if counts[new] * totals[old] < counts[old] * totals[new]
            else "broke",
            "before": _rate(counts, totals, old),
            "after": _rate(counts, totals, new),
        }
        for old, new in pairwise(_comparable(totals))
        if counts[old] + counts[new] >= _FEWEST_CASES
    ]


def _is_clear(before: Rate, after: Rate, comparisons: int) -> bool:
    """Whether a rate at least halved or doubled, and by more than chance would give.

    Many comparisons give chance many tries, so they share one allowance (Bonferroni's rule).
    A leap, as from 10 of 20 runs to none, has an allowance of its own, however many there are.
    """
    low, high = sorted([before, after], key=_fraction)
    if _fraction(high) < 2 * _fraction(low):
        return False
    is_leap = _fraction(high) - _fraction(low) >= _LEAP
    allowance = max(_CHANCE_OF_ALL / comparisons, _CHANCE_OF_A_LEAP if is_leap else 0)
    return _chance_of_so_few(low, high) <= allowance


def _chance_of_so_few(low: Rate, high: Rate) -> float:
    """How often two equal versions would leave so few cases to one of them (Fisher's test)."""
    cases = low["count"] + high["count"]
    all_ways = _log_of_ways(low["of"] + high["of"], cases)
    return sum(
        math.exp(_log_of_ways(low["of"], few) + _log_of_ways(high["of"], cases - few) - all_ways)
        for few in range(max(0, cases - high["of"]), low["count"] + 1)
    )


def _log_of_ways(total: int, chosen: int) -> float:
    """The logarithm of `math.comb(total, chosen)`, which itself is slow for a million runs."""
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _fraction(rate: Rate) -> float:
    return rate["count"] / rate["of"]


def _rate(counts: Counter[str], totals: Counter[str], version: str) -> Rate | None:
    """A count and the total that it is of, or None if nothing was recorded."""
    return {"count": counts[version], "of": totals[version]} if totals[version] else None


def _comparable(totals: Counter[str]) -> list[str]:
    """The versions that have enough runs and a place in the order, the oldest first."""
    enough = (version for version, total in totals.items() if total >= FEWEST_RUNS)
    return sorted(filter(_is_ordered, enough), key=_sort_key)


def _is_ordered(version: str) -> bool:
    return _sort_key(version)[0]


@cache
def _sort_key(version: str) -> tuple[bool, Version, str]:
    """Sorts 1.10 after 1.9. A text that is no version, such as a commit's hash, comes first."""
    if not _HASH.fullmatch(version):
        with suppress(ValueError):  # That is no version, or its number is too long to read.
            return True, Version(version), version
    return False, Version("0"), version
