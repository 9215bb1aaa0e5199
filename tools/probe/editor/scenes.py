"""The scenes: who runs the witness program in the editor, and what must be detected."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Scene:
    name: str
    agent: str | None  # The truth: who runs the witness. None is a person.
    place: Literal["terminal", "chat", "cli"]
    opened_by_agent: bool = False

    @property
    def id(self) -> str:
        return f"{self.agent or 'none'}--vscode-{self.name}"

    def truth(self, cli_version: str) -> dict[str, dict[str, Any]]:
        """The expected detection, in a test case's format. `if_known` values may be None."""
        if self.agent is None:
            return {"expect": {"agent": None, "stack": [], "operator": "interactive"}}
        version = {"version": cli_version} if self.place == "cli" else {}
        return {
            "expect": {"agent": self.agent, "stack": [self.agent], "operator": "agent"},
            "if_known": version | {"headless": False, "mode": "agent"},
        }


CLI_AGENT = "claude-code"  # It is also the agent that opens the editor.

SCENES = {
    scene.name: scene
    for scene in (
        Scene("person-in-terminal", None, "terminal"),
        Scene("agent-in-chat", "github-copilot", "chat"),
        Scene("cli-in-terminal", CLI_AGENT, "cli"),
        Scene("person-after-agent-opened-it", None, "terminal", opened_by_agent=True),
    )
}
