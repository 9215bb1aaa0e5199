"""Runs real agents against the library, prints a table, and exits 0 only if every row passed."""

import argparse
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import agent_telemetry

from . import sentinels
from .conversations import Conversations
from .example import judge_delivery
from .guesses import guess_faults
from .hops import hop_faults
from .install import Installed, InstallError, install
from .judge import faults
from .recipes import RECIPES, Recipe
from .recorder import record
from .runner import Run, run
from .scenarios import Scenario, choose

COLUMNS = (
    "Agent",
    "Run",
    "Installed",
    "Detected",
    "Mode",
    "Headless",
    "Surface",
    "Confidence",
    "Id",
    "Files",
    "Result",
)


@dataclass(frozen=True)
class Probe:
    latest: bool
    record_to: Path | None
    verbose: bool
    _installs: dict[str, Installed] = field(default_factory=dict)
    _conversations: Conversations = field(default_factory=Conversations)

    def installed(self, recipe: Recipe) -> Installed:
        if recipe.name not in self._installs:
            self._installs[recipe.name] = install(recipe, latest=self.latest)
        return self._installs[recipe.name]

    def row(self, scenario: Scenario) -> list[str]:
        start = [scenario.agent, scenario.name]
        try:
            installs = {r.agent: self.installed(r) for r in scenario.chain}
            done = run(scenario, installs, _planted(scenario))
        except InstallError as error:
            print(f"{scenario.id}: {error}", file=sys.stderr)
            return [*start, *[""] * (len(COLUMNS) - 3), "NOT INSTALLED"]
        version = installs[scenario.agent].version
        if done.report is None:
            print(f"{scenario.id}: {done.output[-2000:]}", file=sys.stderr)
            return [*start, version, *[""] * (len(COLUMNS) - 4), "NOT STARTED"]

        if self.verbose:
            print(f"{scenario.id}: {done.report['log_line']}", file=sys.stderr)
            user_agents = sorted({request["user_agent"] for request in done.requests})
            print(f"{scenario.id}: User-Agents: {user_agents}", file=sys.stderr)
        if self.record_to:
            self.record_to.mkdir(parents=True, exist_ok=True)
            case = json.dumps(record(scenario, installs, done), indent=1)
            (self.record_to / f"{scenario.id}.json").write_text(case + "\n")
        found, wrong = done.report["detection"], faults(scenario, version, done)
        meaning, wrong_ids = self._conversations.judge(scenario, done.report)
        wrong += wrong_ids
        if scenario.drives_example:
            wrong += _delivery_faults(scenario, done)
        if scenario.drives_hops:
            wrong += _hop_faults(scenario, done)
        if scenario.guesses:
            wrong += _guess_faults(scenario, done)
        return [
            *start,
            version,
            f"{' > '.join(found['stack']) or 'none'} {found['version'] or ''}".strip(),
            *(
                str("-" if found[k] is None else found[k])
                for k in ("mode", "headless", "surface", "confidence")
            ),
            meaning,
            _confirmed_files(scenario, installs, done) if scenario.plants else "",
            f"FAIL: {'; '.join(wrong)}" if wrong else "pass",
        ]


def _delivery_faults(scenario: Scenario, done: Run) -> list[str]:
    assert done.report is not None
    if done.delivery is None:
        print(f"{scenario.id}: {done.output[-2000:]}", file=sys.stderr)
        return ["the later run failed"]
    truth = scenario.agent, done.report["conversations"][0]
    how, wrong = judge_delivery(done.delivery, *truth, sandboxed=scenario.sandboxed)
    print(f"{scenario.id}: {how}", file=sys.stderr)
    return wrong


def _hop_faults(scenario: Scenario, done: Run) -> list[str]:
    assert done.report is not None
    assert done.hops is not None
    lines, keys = done.hops["lines"], done.hops["meta_keys"]
    print(f"{scenario.id}: {len(lines)} log lines; keys in _meta: {keys}", file=sys.stderr)
    wrong = hop_faults(lines, scenario.agent, done.report["conversations"][0])
    if wrong:
        print(f"{scenario.id}: {done.output[-2000:]}", file=sys.stderr)
    return wrong


def _guess_faults(scenario: Scenario, done: Run) -> list[str]:
    assert done.report is not None
    delivered = done.delivery["events"] if done.delivery else []
    truth = scenario.agent, done.report["conversations"][0]
    wrong = guess_faults(delivered, done.server_log, *truth)
    if wrong:
        print(f"{scenario.id}: {done.output[-2000:]}\n{done.server_log[-2000:]}", file=sys.stderr)
    return wrong


def _planted(scenario: Scenario) -> dict[str, str]:
    if not scenario.plants:
        return {}
    claimed = agent_telemetry.capabilities(scenario.agent)
    if claimed.context_files or claimed.skill_dirs:
        return sentinels.plant(claimed.context_files, claimed.skill_dirs)
    return sentinels.plant(sentinels.USUAL_FILES, sentinels.USUAL_FOLDERS)


def _confirmed_files(scenario: Scenario, installs: dict[str, Installed], done: Run) -> str:
    """Checks which context files and skill folders the agent reads.

    Some agents read only the first file that they find, so unread files get another run.
    """
    claimed = agent_telemetry.capabilities(scenario.agent)
    files, folders = set(claimed.context_files), set(claimed.skill_dirs)
    total = len(files | folders)
    if not total:  # There is nothing to confirm, and so no reason for another run.
        if found := sentinels.seen(sentinels.USUAL_FILES + sentinels.USUAL_FOLDERS, done):
            print(f"{scenario.id}: seen, not listed: {', '.join(sorted(found))}", file=sys.stderr)
        return ""
    while found := sentinels.seen(files | folders, done):
        files, folders = files - found, folders - found
        if files or folders:
            done = run(scenario, installs, sentinels.plant(files, folders))
    if files or folders:
        print(f"{scenario.id}: not seen: {', '.join(sorted(files | folders))}", file=sys.stderr)
    return f"{total - len(files | folders)}/{total}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="probe", description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=", ".join(RECIPES))
    parser.add_argument(
        "--run",
        action="append",
        default=[],
        metavar="NAME",
        help="only the runs whose names start with these words, such as headless, sdk or nested",
    )
    parser.add_argument("--latest", action="store_true", help="install the newest releases")
    parser.add_argument(
        "--verbose", action="store_true", help="show each run's log line and User-Agents"
    )
    parser.add_argument(
        "--record",
        nargs="?",
        type=Path,
        const=Path(__file__).resolve().parents[2] / "tests" / "cases" / "probed",
        metavar="FOLDER",
        help="write each run as a test case (default: tests/cases/probed)",
    )
    args = parser.parse_args()
    if not set(args.agents) <= set(RECIPES):
        parser.error(f"AGENT must be among: {', '.join(RECIPES)}")
    for name in args.run:
        if not choose(args.agents, [name]):
            names = dict.fromkeys(scenario.name for scenario in choose(args.agents, []))
            parser.error(f"NAME must be among: {', '.join(names)}")

    probe = Probe(args.latest, args.record, args.verbose)
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    results = []
    for scenario in choose(args.agents, args.run):
        row = probe.row(scenario)
        results.append(row[-1])
        print(f"| {' | '.join(row)} |", flush=True)
    return 0 if set(results) == {"pass"} else 1


if __name__ == "__main__":
    sys.exit(main())
