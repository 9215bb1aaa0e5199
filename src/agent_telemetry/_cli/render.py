"""Formats the command's output as text or JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence

from .._detection.conversation import CARRIED_VARIABLE, conversation_id
from .._detection.decision.declarations import forces_no_agent
from .._detection.decision.evidence import Clue
from .._detection.decision.markers import variable_of
from .._detection.decision.resolve import Verdict
from .._detection.registry.entry import Agent
from .._labels.fields import resource_values
from .._records import RANK, Detection
from ..http import client_headers
from .variables import condition, variable_parts


def line(found: Detection) -> str:
    """Summarise a Detection in one line, which is the command's default output."""
    if found:
        mode = f"({found.mode})" if found.mode else None
        name = " ".join(filter(None, (found.agent, found.version, mode)))
        text = f"{name} via {found.source}:{found.signal}, {found.confidence} confidence"
    else:
        text = "no agent detected"
    others = dict.fromkeys(claim.agent for claim in found.claims if claim.agent != found.agent)
    also = f"; also claimed: {', '.join(others)}" if others else ""
    return f"{text}, operator {found.operator}{also}"


def detection_json(found: Detection) -> str:
    claims = [claim._asdict() for claim in found.claims]
    return json.dumps({**found._asdict(), "claims": claims}, indent=2)


def otel_attributes(found: Detection) -> str:
    return ",".join(f"{key}={value}".lower() for key, value in resource_values(found).items())


def headers(found: Detection) -> str:
    return "\n".join(f"{name}: {value}" for name, value in client_headers(found).items())


def env_lines(found: Detection) -> str:
    """Format this process's answer as `NAME=value` lines, which a shell need not quote.

    An agent of low confidence is left out, since `AI_AGENT` is a high claim on the other side.
    """
    lines = []
    if found and found.confidence != "low":
        lines.append(f"AI_AGENT={found.agent}/{found.version or ''}/{found.mode or ''}".rstrip("/"))
        if conversation := conversation_id():
            lines.append(f"{CARRIED_VARIABLE}={found.agent}/{conversation}")
    if found.do_not_track:
        lines.append("DO_NOT_TRACK=1")
    return "\n".join(lines)


def explanation(verdict: Verdict) -> str:
    """Format the output of `--explain`: the summary, a row for each claim, and any notes."""
    found = verdict.detection
    rows = [
        (clue.agent, clue.confidence, f"{clue.source}:{clue.signal}", _fate(clue, verdict))
        for clue in verdict.evidence.clues
    ]
    lines = [line(found), "", _table(rows) if rows else _why_no_claims(verdict)]
    if nearest := verdict.evidence.nearest_app():
        lines.append(f"The process tree ends at the {nearest[1].kind} app {nearest[1].name}.")
    if found.corroborated:
        lines.append("Corroborated: independent kinds of evidence agree.")
    if found.ambiguous:
        lines.append("Ambiguous, so the confidence is at most medium.")
    if len(found.stack) > 1:
        lines.append(f"Stack, outermost first: {' > '.join(found.stack)}")
    if found.surface:
        lines.append(f"Surface: {found.surface}.")
    if found.sandboxed:
        lines.append(
            "Sandboxed" + (", with the network blocked." if found.network_blocked else ".")
        )
    if found.ci:
        lines.append(f"The operator is ci, by {found.ci_provider or 'the CI variable'}.")
    return "\n".join(lines)


def _why_no_claims(verdict: Verdict) -> str:
    if forces_no_agent(verdict.evidence.readings.environ):
        return "No claims: AGENT_TELEMETRY_AGENT=none switches detection off."
    return "No claims: no variable, ancestor or file points to an agent."


def _fate(clue: Clue, verdict: Verdict) -> str:
    """Say whether a clue won, lost or was lowered, and why."""
    found = verdict.detection
    if clue.lowered_because:
        return f"lowered: {clue.lowered_because}"
    if clue.confidence == "low" and found.confidence != "low":
        return "lost: a low claim shows only a place where a person may be typing"
    winner, reason = verdict.order.agents[-1], verdict.order.reason
    if clue.agent != winner:
        return f"lost to {winner}: {reason}"
    if not found:
        return "lost: the answer is below the minimum confidence"
    return f"won: {reason}"


def agents_table(agents: Sequence[Agent]) -> str:
    rows = [(agent.name, agent.vendor or "", agent.tier) for agent in agents]
    return _table([("NAME", "VENDOR", "EVIDENCE"), *rows])


def agents_json(agents: Sequence[Agent]) -> str:
    items = [
        {
            "name": agent.name,
            "vendor": agent.vendor,
            "aliases": agent.aliases,
            "tier": agent.tier,
            "evidence": agent.evidence,
            "variables": [*dict.fromkeys(map(variable_of, agent.high + agent.medium + agent.low))],
            "programs": agent.programs + agent.shared_programs,
            "markers": _markers(agent),
        }
        for agent in agents
    ]
    return json.dumps(items, indent=2)


def _markers(agent: Agent) -> list[dict[str, object]]:
    """List an agent's markers for the JSON output, the most confident first."""
    return [
        {"confidence": confidence, "conditions": [*map(condition, variable_parts([marker]))]}
        for confidence in reversed(RANK)
        for marker in getattr(agent, confidence)
    ]


def _table(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows of text in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
