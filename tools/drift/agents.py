"""Runs the newest release of an agent, and compares the run with its recording."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from probe.install import install
from probe.judge import faults
from probe.recorder import record
from probe.runner import run
from probe.scenarios import Scenario, choose

import agent_telemetry

from . import ours, releases
from .finding import REGISTRY, REJECTED, Finding

Case = dict[str, Any]

RECORDINGS = Path(__file__).resolve().parents[2] / "tests" / "cases" / "probed"
ANSWER = (
    *("agent", "stack", "operator", "confidence", "mode", "headless", "surface"),
    *("sandboxed", "network_blocked", "ci"),
)


def plainest_runs(agents: Collection[str]) -> list[Scenario]:
    """The first scenario of each package. An agent can have several packages, such as SDKs."""
    runs: dict[tuple[str, str], Scenario] = {}
    for scenario in choose(agents, []):
        recipe = scenario.chain[-1]
        runs.setdefault((recipe.registry, recipe.package), scenario)
    return list(runs.values())


def check(pinned: Scenario, release: releases.Release, kept: Collection[str]) -> Iterator[Finding]:
    """Checks an agent's newest release for drift.

    `kept` names the packages that we go on probing although they are deprecated.
    """
    # The cache is by version, so a release that is already there is not installed again.
    recipe = replace(pinned.chain[-1], version=release.version)
    scenario = replace(pinned, chain=[recipe])
    if release.deprecation and recipe.package not in kept:
        yield _deprecated(recipe.package, release.deprecation)
    installed = install(recipe, latest=False)
    for folder in installed.prefix.glob("lib/python*/site-packages"):
        if (why := releases.inactivity(recipe.package, folder)) and recipe.package not in kept:
            yield _deprecated(recipe.package, why)

    rerecord = f'`make probe AGENT={scenario.agent} ARGS="--run {scenario.name} --record"`'
    if scenario != pinned:
        rerecord = f"{rerecord}, with {recipe.version} pinned in tools/probe/recipes"
    recording = RECORDINGS / f"{scenario.id}.json"
    if not recording.exists():
        yield Finding("It has no recording.", f"Run {rerecord}.")
        return
    installs = {scenario.agent: installed}
    done = run(scenario, installs, {})
    if done.report is None:
        remedy = f"Mend its recipe. Then run {rerecord}."
        yield Finding(f"It ran no command. Its output ends: {done.output[-800:]}", remedy)
        return
    then, now = json.loads(recording.read_text("utf-8")), record(scenario, installs, done)
    wrong = faults(scenario, installed.version, done) + _changed_answers(then, now)
    hides_version = scenario != pinned and done.report["detection"]["version"] is None
    if not wrong and hides_version and _shows_version(pinned):
        wrong = ["version was known and is unknown"]
    if wrong:
        remedy = f"Correct its entry in {REGISTRY}/agents.py. Then run {rerecord}."
        yield Finding(f"The answer has changed: {'; '.join(wrong)}.", remedy)
    yield from _changed_variables(scenario.agent, then, now, rerecord)


def _deprecated(package: str, why: str) -> Finding:
    return Finding(
        f"{package} is deprecated: {why}",
        "Find the package or release that follows it, and give that a recipe in tools/probe/"
        f"recipes. To go on probing this one, say why under [deprecated] in {REJECTED}.",
    )


def _shows_version(scenario: Scenario) -> bool:
    """Runs the pinned release, and says whether the library detects its version.

    A recording cannot show this when the version is read from the package's files.
    """
    done = run(scenario, {scenario.agent: install(scenario.chain[-1], latest=False)}, {})
    return done.report is not None and done.report["detection"]["version"] is not None


def _changed_answers(then: Case, now: Case) -> list[str]:
    """Finds the detected facts that differ between the recording and the new run.

    Unlike in the probe, a known fact that has become unknown counts as a change.
    """
    old, new = _answer(then), _answer(now)
    return [f"{key} was {old[key]} and is {new[key]}" for key in old if old[key] != new[key]]


def _answer(case: Case) -> dict[str, Any]:
    ancestors = [
        agent_telemetry.Process(**each | {"argv": tuple(each["argv"])})
        for each in case["ancestors"]
    ]
    found = agent_telemetry.detect(
        case["env"], ancestors=ancestors, tty=case["tty"], stderr_tty=case["stderr_tty"]
    )
    version = "known" if found.version else "unknown"
    return {key: getattr(found, key) for key in ANSWER} | {"version": version}


def _changed_variables(agent: str, then: Case, now: Case, rerecord: str) -> Iterator[Finding]:
    old, new = set(then["env"]), set(now["env"])
    if added := sorted(new - old):
        shown = ", ".join(f"{name}={now['env'][name]!r}" for name in added)
        yield Finding(
            f"It sets variables that its recording lacks: {shown}.",
            f"If one shows the agent, its version or its conversation, add it to {REGISTRY}"
            f"/agents.py. In any case, run {rerecord}.",
        )
    if dropped := sorted((old - new) & ours.variables_relied_on(agent)):
        yield Finding(
            f"It no longer sets variables that we rely on: {', '.join(dropped)}.",
            f"Add what replaces them to {REGISTRY}/agents.py, and keep the old ones for older "
            f"releases. Then run {rerecord}.",
        )
