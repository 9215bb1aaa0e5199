"""The text of docs/agents.md, from the registry."""

from agent_telemetry._detection.registry.agents import AGENTS
from agent_telemetry._detection.registry.apps import APPS
from agent_telemetry._detection.registry.entry import Agent, Markers

INTRODUCTION = """\
# Agents

<!-- Generated from the registry by `make agents-page`. -->

This page lists the {count} agents that the library knows, and the markers that identify them.
Any of these agents can also be named in the variable `AI_AGENT`.

An agent's evidence tier says how we know its markers.
We have run the {probed} agents of the tier `probed`, and no others.

| Evidence tier | Means |
|---|---|
| `probed` | [The probe](probe.md) runs the agent. A marker that no run shows is unchecked. |
| `source` | We read the markers in the agent's source or package. |
| `doc` | The vendor's documentation states the markers. |
| `community` | A public recording or bug report shows the markers. |
| `other-detector` | Another detector uses the markers, and we have not checked them. |

Some runs [cannot be known](detection.md#what-cannot-be-known), whichever the agent.

## Markers

High, Medium and Low are the confidence that a marker gives.
A marker is usually a variable, written as follows.

| Marker | Matches when |
|---|---|
| `A` | The variable `A` is set. |
| `A?` | `A` holds a true flag, such as `1`. |
| `A=b` | `A` has the value `b`. |
| `A*=b` | The value of `A` contains `b`. |
| `A/=b` | `A` is a path that contains the folders `b`. |
| `A` + `B` | Both markers match. |

A program in brackets shares its name with unrelated programs, so it counts only with
[a second signal](detection.md#processes).
"""


def code(items: Markers) -> str:
    texts = (item if isinstance(item, str) else "` + `".join(item) for item in items)
    return ", ".join(f"`{text}`" for text in texts).replace("|", "\\|")


def table(*rows: list[str]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def markers_row(agent: Agent) -> list[str]:
    shared = f"({code(agent.shared_programs)})" if agent.shared_programs else ""
    programs = f"{code(agent.programs)} {shared}".strip()
    markers = (agent.high, agent.medium, agent.low + agent.files)
    return [f"`{agent.name}`", agent.tier, *map(code, markers), programs, agent.blind_spot]


def page() -> str:
    agents = sorted(AGENTS, key=lambda agent: (agent.tier != "probed", agent.name))
    markers = table(
        ["Agent", "Tier", "High", "Medium", "Low", "Programs", "Blind spot"],
        *map(markers_row, agents),
    )
    evidence = table(
        ["Agent", "Vendor", "Aliases", "Other names as an MCP client", "Evidence"],
        *(
            [
                f"`{a.name}`",
                a.vendor or "",
                code(a.aliases),
                code(a.mcp_clients + a.mcp_hosts),
                a.evidence,
            ]
            for a in agents
        ),
    )
    capabilities = table(
        ["Agent", "Context files", "Skill folders"],
        *(
            [f"`{a.name}`", code(a.context_files), code(a.skill_dirs)]
            for a in agents
            if a.context_files
        ),
    )
    apps = table(
        ["App", "Kind", "Programs", "Bundles on macOS", "Paths"],
        *([f"`{a.name}`", a.kind, code(a.programs), code(a.bundles), code(a.paths)] for a in APPS),
    )
    return "\n".join(
        [
            INTRODUCTION.format(count=len(agents), probed=sum(a.tier == "probed" for a in agents)),
            markers,
            "## Vendors, aliases and evidence\n",
            evidence,
            "## Capabilities\n",
            "`capabilities()` returns the paths below, which are relative to a project's root.\n"
            "Some agents read only the first context file that they find.\n"
            "aider reads its context file only when it is given `--read`.\n",
            capabilities,
            "## Apps\n",
            "A person works in each of these apps, so detection "
            "[ignores the processes above the app](detection.md#the-rules).\n"
            "We ran only code-server and JupyterLab. The other rows come from public sources.\n",
            apps,
        ]
    )
