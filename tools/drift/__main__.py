"""Checks the newest release of each agent, peer and library, and exits 0 if none has drifted."""

import argparse
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import tomllib
from probe.install import InstallError
from probe.recipes import Recipe

from . import agents, libraries, peers, releases
from .finding import REJECTED, Finding

REJECTIONS = Path(__file__).with_name("rejected.toml")
KINDS = ("agents", "markers", "deprecated", "uninstallable")


def load_rejections() -> dict[str, dict[str, str]]:
    tables = tomllib.loads(REJECTIONS.read_text("utf-8"))
    rejected = {kind: tables.pop(kind, {}) for kind in KINDS}
    if tables:
        raise ValueError(f"{next(iter(tables))} is not among: {', '.join(rejected)}")
    for table in rejected.values():
        for name, reason in table.items():
            if not isinstance(reason, str) or not reason.strip():
                raise ValueError(f"{name} has no reason")
    for spec in rejected["uninstallable"]:
        if "@" not in spec[1:]:
            raise ValueError(f"{spec} has no version, as in {spec}@1.2.3")
    return rejected


def examine(
    title: str,
    source: Recipe | peers.Peer | libraries.Library,
    check: Callable[[releases.Release], Iterator[Finding]],
    uninstallable: dict[str, str],
) -> str:
    """Checks one package, and returns the result.

    The result is also printed as a Markdown list item, for the workflow's summary.
    """
    pinned = source.version if isinstance(source, Recipe) else None
    series = source.series if isinstance(source, libraries.Library) else ""
    findings, spec, note, excuse = [], source.package, "", None
    try:
        release = releases.newest(source.registry, source.package, pinned, series)
        spec += f"@{release.version}"
        note = "" if pinned in (None, release.version) else f" (pinned: {pinned})"
        for finding in check(release):  # One at a time, so that an error loses none.
            findings.append(finding)
    except InstallError as error:
        if not (excuse := uninstallable.get(spec)):
            remedy = (
                "See whether the package has moved, or its recipe needs a newer runtime. To wait "
                f"for its next release, say why under [uninstallable] in {REJECTED}."
            )
            findings.append(Finding(f"It cannot be installed: {error}", remedy))
    result = "DRIFT" if findings else "NOT CHECKED" if excuse else "pass"
    details = [f"{finding.what.strip()}\nTo do: {finding.remedy}" for finding in findings]
    print(f"- {title}, {spec}{note}: {result}", flush=True)
    for text in filter(None, [excuse, *details]):
        print(f"  - {textwrap.indent(text, '    ').lstrip()}", flush=True)
    return result


def main(arguments: list[str] | None = None) -> int:
    known = dict.fromkeys(scenario.agent for scenario in agents.plainest_runs([]))
    parser = argparse.ArgumentParser(prog="drift", description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help="check these agents")
    parser.add_argument("--peers", action="store_true", help="check the other detectors")
    parser.add_argument("--libraries", action="store_true", help="check the libraries that we hook")
    parser.epilog = "With no arguments, it checks everything."
    args = parser.parse_args(arguments)
    if not set(args.agents) <= set(known):
        parser.error(f"AGENT must be among: {', '.join(known)}")
    try:
        rejected = load_rejections()
    except ValueError as error:
        parser.error(f"{REJECTIONS}: {error}")

    results: Counter[str] = Counter()
    uninstallable = rejected["uninstallable"]
    everything = not (args.agents or args.peers or args.libraries)
    if args.libraries or everything:
        for library in libraries.LIBRARIES:
            check = partial(libraries.check, library)
            results[examine("library", library, check, uninstallable)] += 1
    if args.peers or everything:
        for peer in peers.PEERS:
            check = partial(peers.check, peer, rejected=rejected)
            results[examine("peer", peer, check, uninstallable)] += 1
    if args.agents or everything:
        for scenario in agents.plainest_runs(args.agents):
            check = partial(agents.check, scenario, kept=rejected["deprecated"])
            results[examine(scenario.id, scenario.chain[-1], check, uninstallable)] += 1
    print(f"\nPackages: {', '.join(f'{count} {result}' for result, count in results.items())}.")
    return 1 if results["DRIFT"] else 0


if __name__ == "__main__":
    sys.exit(main())
