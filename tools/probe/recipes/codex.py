"""Codex: its own command, its SDK with and without the sandbox, and its ACP adapter."""

import json
from dataclasses import replace

from .recipe import Recipe, over_acp

CODEX_CONFIG = """
model = "mock-model"
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { daemon_updates = false, plugins = false, apps = false }
projects."$PROJECT".trust_level = "trusted"
model_providers.mock = { name = "mock", base_url = "$URL/v1", wire_api = "responses" }
"""
_CARRIED = "lib/node_modules/*/*/node_modules/@openai/codex-*/vendor/*/bin/codex"

CLI = Recipe(
    "codex",
    "npm",
    "@openai/codex",
    "0.177.3",
    ["codex", "exec", "-s", "danger-full-access", "$PROMPT"],
    {"exec_command": {"cmd": "$COMMAND", "yield_time_ms": 30000}},
    files={".codex/config.toml": CODEX_CONFIG},
)
SANDBOXED_CLI = replace(CLI, launch=["codex", "exec", "-s", "workspace-write", "$PROMPT"])
SANDBOXED_CLI_WITH_NETWORK = replace(
    SANDBOXED_CLI,
    files={".codex/config.toml": f"{CODEX_CONFIG}sandbox_workspace_write.network_access = true\n"},
)


def _sdk(**thread_options: object) -> Recipe:
    bot = (
        'import {Codex} from "$PREFIX/lib/node_modules/@openai/codex-sdk/dist/index.js";\n'
        f'console.log(await new Codex().startThread({json.dumps(thread_options)}).run("$PROMPT"));'
    )
    return replace(
        CLI,
        carrier="sdk-typescript",
        package="@openai/codex-sdk",
        version="0.169.0",
        carried=_CARRIED,
        launch=["$NODE", "$HOME/bot.mjs"],
        files=CLI.files | {"bot.mjs": bot},
    )


SDK = _sdk(sandboxMode="danger-full-access")
# The witness writes its report beside the home.
SANDBOXED_SDK = _sdk(sandboxMode="workspace-write", additionalDirectories=["$HOME/.."])
ACP = replace(
    over_acp(CLI, "$PREFIX/bin/codex-acp"),
    carrier="acp",
    package="@agentclientprotocol/codex-acp",
    version="2.13.0",
    carried=_CARRIED,
    env={"INITIAL_AGENT_MODE": "agent-full-access"},
    files={".codex/config.toml": f'sandbox_mode = "danger-full-access"{CODEX_CONFIG}'},
)
