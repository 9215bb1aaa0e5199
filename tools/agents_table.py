"""The text of docs/agents.md, from the registry."""

from not_run import why_not_run

from agent_telemetry._detection.registry.agents import AGENTS
from agent_telemetry._detection.registry.apps import APPS
from agent_telemetry._detection.registry.entry import Agent, Markers

INTRODUCTION = """\
# Agents

<!-- Generated from the registry by `make agents-page`. -->

The registry has {count} agents, of which {probed} are probed.
Any of them can also be named by `AI_AGENT`.

| Evidence tier | Means |
|---|---|
| `probed` | [The probe](probe.md) runs the agent. Markers that it never sees are unchecked. |
| `source` | Read in the agent's source or package, and not run. |
| `doc` | Stated in the vendor's documentation. |
| `community` | Seen in a public recording or bug report. |
| `other-detector` | Another detector's rule, unchecked. |

Some runs [cannot be known](detection.md#what-cannot-be-known), whichever the agent.

## Markers

`A?` needs a true flag, `A=b` needs that value, `A*=b` contains it, and `A/=b` has those folders
in a path. `A` + `B` needs both. A program in brackets shares its name with others, and needs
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


def not_run_table(agents: list[Agent]) -> str:
    names: dict[str, list[str]] = {}
    for agent in agents:
        if agent.tier != "probed":
            names.setdefault(why_not_run(agent), []).append(agent.name)
    return table(["Why", "Agents"], *([why, code(tuple(names[why]))] for why in sorted(names)))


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
            "## Not run\n",
            not_run_table(agents),
            "## Vendors, aliases and evidence\n",
            evidence,
            "## Capabilities\n",
            "`capabilities()` gives these, relative to a project's root. Some agents read only the "
            "first\ncontext file that they find, and aider reads its one only with `--read`.\n",
            capabilities,
            "## Apps\n",
            "A person sits in these, so each [ends the process tree](detection.md#the-rules). "
            "Only code-server and\nJupyterLab were run. The rest is from public sources.\n",
            apps,
        ]
    )
