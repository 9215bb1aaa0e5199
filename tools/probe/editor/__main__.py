"""`python -m probe.editor [RUN ...]`: prints a table, and exits 0 only if every row passed."""

import argparse
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from ..install import Installed, InstallError, install
from ..recipes import RECIPES
from ..runner import TOOLS
from .install import install_editor
from .recorder import record_scene
from .runner import play
from .scenes import CLI_AGENT, SCENES, Scene
from .settings import EDITOR

DETAILS = ("operator", "mode", "headless", "confidence")
COLUMNS = ("Run", "Truth", "Detected", *map(str.capitalize, DETAILS), "Result")


def faults(scene: Scene, cli_version: str, report: dict[str, Any]) -> list[str]:
    found, truth = report["detection"], scene.truth(cli_version)
    known = {key: v for key, v in truth.get("if_known", {}).items() if found[key] is not None}
    wanted = truth["expect"] | known
    wrong = [f"{key} is {found[key]}, not {v}" for key, v in wanted.items() if found[key] != v]
    # A person's pass proves nothing unless the agent's markers did reach the terminal.
    if scene.opened_by_agent and "CLAUDECODE" not in report["env"]:
        wrong.append("the terminal did not inherit the agent's markers")
    return wrong


def row(
    scene: Scene, installs: dict[str, Installed], chromium: str, cases: Path | None
) -> list[str]:
    start = [scene.name, scene.agent or "a person"]
    run = play(scene, installs, chromium)
    if run.report is None:
        print(f"{scene.id}: {run.output[-4000:]}", file=sys.stderr)
        return [*start, "", *[""] * len(DETAILS), "NOT STARTED"]
    if cases:
        cases.mkdir(parents=True, exist_ok=True)
        case = json.dumps(record_scene(scene, installs, run), indent=1)
        (cases / f"{scene.id}.json").write_text(case + "\n")
    found, wrong = run.report["detection"], faults(scene, installs[CLI_AGENT].version, run.report)
    return [
        *start,
        f"{' > '.join(found['stack']) or 'none'} {found['version'] or ''}".strip(),
        *("-" if found[key] is None else str(found[key]) for key in DETAILS),
        f"FAIL: {'; '.join(wrong)}" if wrong else "pass",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="probe.editor", description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(SCENES))
    parser.add_argument(
        "--record",
        nargs="?",
        type=Path,
        const=TOOLS.parent / "tests" / "cases" / "probed",
        metavar="FOLDER",
        help="write each run as a test case (default: tests/cases/probed)",
    )
    args = parser.parse_args()
    if not set(args.runs) <= set(SCENES):
        parser.error(f"RUN must be among: {', '.join(SCENES)}")
    chromium = shutil.which("chromium")
    if chromium is None:
        parser.error("`chromium` is not on PATH. On Debian: apt-get install chromium")
    try:
        installs = {
            EDITOR.agent: install_editor(),
            CLI_AGENT: install(RECIPES[CLI_AGENT], latest=False),
        }
    except InstallError as error:
        sys.exit(f"An install failed: {error}")

    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    results = []
    for name in args.runs or SCENES:
        cells = row(SCENES[name], installs, chromium, args.record)
        results.append(cells[-1])
        print(f"| {' | '.join(cells)} |", flush=True)
    return 0 if set(results) == {"pass"} else 1


if __name__ == "__main__":
    sys.exit(main())
