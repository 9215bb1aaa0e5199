"""Connects real agents to an MCP server, prints a table, and exits 0 only if every row passed."""

import argparse
import sys
from collections.abc import Iterable

from ..install import InstallError, install
from ..recipes import Recipe
from ..runner import run
from ..scenarios import Scenario
from .judge import Sighting, faults
from .recipes import CONNECTED, TRANSPORTS, transports

COLUMNS = ("Agent", "Installed", "`clientInfo`", "User-Agent", "HTTP", "stdio", "Bare", "Result")
TIMEOUT_SECONDS = 120  # Kilo is slow to start. A run ends as soon as every server has been asked.


class _Connecting(Scenario):
    @property
    def commands(self) -> list[str]:
        """The agent's commands, which keep it running until the servers have been contacted.

        Some agents connect in the background, and would otherwise finish too soon.
        """
        return ["sleep 10"]


def row(recipe: Recipe, *, latest: bool) -> list[str]:
    try:
        installed = install(recipe, latest=latest)
    except InstallError as error:
        print(f"{recipe.agent}: {error}", file=sys.stderr)
        return [recipe.agent, *[""] * (len(COLUMNS) - 2), "NOT INSTALLED"]
    scenario = _Connecting("mcp-client", [recipe])
    done = run(scenario, {recipe.agent: installed}, {}, timeout=TIMEOUT_SECONDS)
    seen = {name: [s for s in done.events if s["transport"] == name] for name in TRANSPORTS}
    wrong = [fault for s in done.events for fault in faults(recipe.agent, installed.version, s)]
    if missing := [f"{name}: not connected" for name in transports(recipe.agent) if not seen[name]]:
        print(f"{recipe.agent}: {done.output[-2000:]}", file=sys.stderr)
    return [
        recipe.agent,
        installed.version,
        _distinct(sorted(f"`{s['client_name']}` {s['client_version']}" for s in done.events)),
        _distinct(f"`{s['user_agent']}`" for s in done.events if s["user_agent"]),
        *(_distinct(map(_label, seen[name])) for name in TRANSPORTS),
        f"FAIL: {_distinct(wrong + missing)}" if wrong or missing else "pass",
    ]


def _label(seen: Sighting) -> str:
    if seen["agent"] is None:
        return "none"
    return "both" if seen["version"] else "name"


def _distinct(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(texts)) or "-"


def main() -> int:
    parser = argparse.ArgumentParser(prog="probe.mcp_clients", description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=", ".join(CONNECTED))
    parser.add_argument("--latest", action="store_true", help="install the newest releases")
    args = parser.parse_args()
    if not set(args.agents) <= set(CONNECTED):
        parser.error(f"AGENT must be among: {', '.join(CONNECTED)}")

    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    results = []
    for agent in args.agents or CONNECTED:
        cells = row(CONNECTED[agent], latest=args.latest)
        results.append(cells[-1])
        print(f"| {' | '.join(cells)} |", flush=True)
    return 0 if set(results) == {"pass"} else 1


if __name__ == "__main__":
    sys.exit(main())
