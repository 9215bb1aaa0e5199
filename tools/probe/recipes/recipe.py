"""What the probe must know of an agent, and the pieces that many agents share.

In any string, `$URL` is the model server, `$PROMPT` the prompt, `$KEY` a made-up key, `$HOME` and
`$PROJECT` the throw-away folders, `$PREFIX` the agent's install, and `$COMMAND` what it must run.
`$PATH` is the run's search path, and `$NODE` and `$PYTHON` are interpreters. The scripts
`$ACP_CLIENT` and `$TYPIST` stand in for an editor, and for a person at a terminal.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    agent: str
    registry: Literal["npm", "pypi", "conda"]
    package: str
    version: str  # The last one that passed. `--latest` takes the newest instead.
    launch: list[str]  # A program without a path is one of the package's own.
    tools: dict[str, dict[str, Any]]  # The model's calls. One with $COMMAND is made for each.
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)  # Under HOME: text, or data for JSON.
    prepare: str = ""  # Shell commands to run first.
    stdin: str = ""
    says: str = ""  # The model's answer for each command, if the agent takes them from text.
    then_says: list[str] = field(default_factory=list)  # Its next answers. $COMMAND is all at once.
    beside: list[str] = field(default_factory=list)  # More packages from the same registry.
    runs_install_scripts: bool = True  # For npm.
    runtimes: list[str] = field(default_factory=list)  # More of `install.RUNTIMES`, for its PATH.
    python: str = "python"  # The one of `install.RUNTIMES` that a package from PyPI runs on.

    # For a package that only carries the agent, as an SDK or an ACP adapter does, or for a second
    # package of the same agent.
    carrier: str = ""  # It names the run and the install.
    carried: str = ""  # A glob under the install, for the program that tells its own version.

    @property
    def name(self) -> str:
        return f"{self.agent}-{self.carrier}" if self.carrier else self.agent


def over_acp(recipe: Recipe, command: str) -> Recipe:
    """Returns the recipe changed to run the agent over the Agent Client Protocol.

    The client reads the command from stdin, since no real editor's arguments name the agent.
    """
    return replace(recipe, launch=["$PYTHON", "$ACP_CLIENT", "$PROMPT"], stdin=command)


BASH = {"bash": {"command": "$COMMAND"}}
DESCRIBED_BASH = {"bash": {"command": "$COMMAND", "description": "Run the app"}}
RUN_SHELL_COMMAND = {"run_shell_command": {"command": "$COMMAND"}}

OPENAI_ENV = {"OPENAI_API_KEY": "$KEY", "OPENAI_API_BASE": "$URL/v1"}
LITELLM_OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
