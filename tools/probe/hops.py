"""What an agent deletes through examples/hops, and what each hop must then have logged."""

from typing import Any

BY_CLI, BY_MCP = "app-by-cli", "app-by-mcp"
_LATER_HOPS = ("api", "billing", "worker")
ROUTES = {BY_CLI: ("cli", *_LATER_HOPS), BY_MCP: ("mcp_server", *_LATER_HOPS)}

# The CLI has no caller: the agent and the conversation are its own.
_OWN_KEYS = ("ai_agent_name", "ai_agent_operator", "ai_agent_conversation")
_CALLER_KEYS = ("ai_agent_caller_name", "ai_agent_caller_operator", "ai_agent_caller_conversation")


def hop_faults(lines: list[dict[str, Any]], agent: str, conversation: str | None) -> list[str]:
    """Lists how the services' log lines differ from the expected lines.

    `conversation` is the id that the witness program got in the agent's shell, in the same run.
    """
    if conversation is None:
        return ["the agent's shell has no conversation"]
    wrong = []
    for app, route in ROUTES.items():
        for hop in route:
            found = [line for line in lines if line["hop"] == hop and app in line["message"]]
            if len(found) != 1:
                wrong.append(f"{hop} logged {app} {len(found)} times")
                continue
            keys = _OWN_KEYS if hop == "cli" else _CALLER_KEYS
            wrong += [
                f"{hop} logged {app} with {key} {found[0].get(key)}, not {value}"
                for key, value in zip(keys, (agent, "agent", conversation), strict=True)
                if found[0].get(key) != value
            ]
    return wrong
