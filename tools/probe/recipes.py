"""How to install and start each agent. All data.

In any string, `$URL` is the model server, `$PROMPT` the prompt, `$KEY` a made-up key, `$HOME` and
`$PROJECT` the throw-away folders, `$PREFIX` the agent's install, and `$COMMAND` what it must run.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    agent: str
    registry: Literal["npm", "pypi", "conda"]
    package: str
    version: str  # The last one that passed. `--latest` takes the newest instead.
    launch: list[str]
    tools: dict[str, dict[str, Any]]  # The calls that the model makes, in order.
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)  # Under HOME: text, or data for JSON.
    prepare: str = ""  # Shell commands to run first.


BASH = {"bash": {"command": "$COMMAND"}}
DESCRIBED_BASH = {"bash": {"command": "$COMMAND", "description": "Run the app"}}
RUN_SHELL_COMMAND = {"run_shell_command": {"command": "$COMMAND"}}

CLAUDE_SETTINGS = {"permissions": {"allow": ["Bash"]}}
CLAUDE_STATE = {
    "hasCompletedOnboarding": True,
    "projects": {"$PROJECT": {"hasTrustDialogAccepted": True}},
}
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
CONTINUE_CONFIG = """
name: probe
version: 1.0.0
schema: v1
models:
  - {name: mock, provider: openai, model: mock-model, apiKey: $KEY, apiBase: "$URL/v1",
     capabilities: [tool_use]}
"""
VIBE_CONFIG = """
active_model = "mock"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
[[providers]]
name = "mock"
api_base = "$URL/v1"
api_key_env_var = "MOCK_API_KEY"
backend = "generic"
[[models]]
name = "mock-model"
provider = "mock"
alias = "mock"
"""


def _gemini_settings(auth: str, model: str) -> dict[str, Any]:
    return {
        "security": {"auth": {"selectedType": auth}},
        "model": {"name": model},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }


def _like_opencode(name: str, package: str, version: str, **env: str) -> Recipe:
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": "$URL/v1", "apiKey": "$KEY"},
        "models": {"mock-model": {}},
    }
    config = {
        "model": "mock/mock-model",
        "provider": {"mock": provider},
        "autoupdate": False,
        "share": "disabled",
        "permission": {"bash": "allow"},
    }
    return Recipe(
        name,
        "npm",
        package,
        version,
        [name, "run", "$PROMPT"],
        DESCRIBED_BASH,
        env={f"{name.upper()}_DISABLE_{switch}": "1" for switch in switches} | env,
        files={f".config/{name}/{name}.json": config},
    )


_ALL = [
    Recipe(
        "claude-code",
        "npm",
        "@anthropic-ai/claude-code",
        "2.1.358",
        ["claude", "-p", "$PROMPT"],
        {"Bash": {"command": "$COMMAND"}},
        env={
            "ANTHROPIC_BASE_URL": "$URL",
            "ANTHROPIC_AUTH_TOKEN": "$KEY",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        },
        files={".claude.json": CLAUDE_STATE, ".claude/settings.json": CLAUDE_SETTINGS},
    ),
    Recipe(
        "codex",
        "npm",
        "@openai/codex",
        "0.177.3",
        ["codex", "exec", "-s", "danger-full-access", "$PROMPT"],
        {"exec_command": {"cmd": "$COMMAND", "yield_time_ms": 30000}},
        files={".codex/config.toml": CODEX_CONFIG},
    ),
    Recipe(
        "gemini-cli",
        "npm",
        "@google/gemini-cli",
        "0.72.0",
        ["gemini", "--yolo", "-p", "$PROMPT"],
        RUN_SHELL_COMMAND,
        env={"GEMINI_API_KEY": "$KEY", "GOOGLE_GEMINI_BASE_URL": "$URL"},
        files={
            ".gemini/settings.json": _gemini_settings("gemini-api-key", "gemini-2.5-flash"),
            ".gemini/trustedFolders.json": {"$PROJECT": "TRUST_FOLDER"},
        },
    ),
    Recipe(
        "qwen-code",
        "npm",
        "@qwen-code/qwen-code",
        "0.24.4",
        ["qwen", "--yolo", "-p", "$PROMPT"],
        RUN_SHELL_COMMAND,
        env={"OPENAI_API_KEY": "$KEY", "OPENAI_BASE_URL": "$URL/v1", "OPENAI_MODEL": "mock-model"},
        files={".qwen/settings.json": _gemini_settings("openai", "mock-model")},
    ),
    _like_opencode("opencode", "opencode-ai", "1.19.5"),
    _like_opencode(
        "kilo",
        "@kilocode/cli",
        "7.7.7",
        KILO_TELEMETRY_LEVEL="off",
        KILO_DISABLE_PRESENCE="1",
        KILO_DISABLE_SESSION_INGEST="1",
    ),
    Recipe(
        "github-copilot",
        "npm",
        "@github/copilot",
        "1.0.102",
        ["copilot", "--allow-all", "--no-auto-update", "-p", "$PROMPT"],
        DESCRIBED_BASH,
        env={
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": "$URL/v1",
            "COPILOT_MODEL": "mock-model",
        },
    ),
    Recipe(
        "pi",
        "npm",
        "@earendil-works/pi-coding-agent",
        "1.10.0",
        ["pi", "--provider", "mock", "--model", "mock-model", "-p", "$PROMPT"],
        BASH,
        env={"PI_OFFLINE": "1"},
        files={
            ".pi/agent/settings.json": {"enableInstallTelemetry": False},
            ".pi/agent/trust.json": {"$PROJECT": True},
            ".pi/agent/models.json": {
                "providers": {
                    "mock": {
                        "baseUrl": "$URL/v1",
                        "api": "openai-completions",
                        "apiKey": "$KEY",
                        "models": [{"id": "mock-model"}],
                    }
                }
            },
        },
    ),
    Recipe(
        "continue",
        "npm",
        "@continuedev/cli",
        "1.5.47",
        ["cn", "--config", "$HOME/.continue/config.yaml", "--auto", "-p", "$PROMPT"],
        {"Bash": {"command": "$COMMAND"}},
        env={"CONTINUE_METRICS_ENABLED": "0", "CONTINUE_CLI_AUTO_UPDATED": "true"},
        files={".continue/config.yaml": CONTINUE_CONFIG, ".continue/.onboarding_complete": ""},
    ),
    Recipe(
        "cline",
        "npm",
        "cline",
        "3.0.76",
        ["cline", "--yolo", "$PROMPT"],
        {
            "run_commands": {"commands": ["$COMMAND"]},
            "submit_and_exit": {"summary": "The app ran to its end.", "verified": True},
        },
        files={
            ".cline/data/settings/global-settings.json": {
                "telemetryOptOut": True,
                "autoUpdateEnabled": False,
            },
            ".cline/data/settings/providers.json": {
                "version": 1,
                "lastUsedProvider": "openai-compatible",
                "providers": {
                    "openai-compatible": {
                        "settings": {
                            "provider": "openai-compatible",
                            "apiKey": "$KEY",
                            "model": "mock-model",
                            "baseUrl": "$URL/v1",
                        },
                        "updatedAt": "2026-01-01T00:00:00.000Z",
                        "tokenSource": "manual",
                    }
                },
            },
        },
    ),
    Recipe(
        "grok-cli",
        "npm",
        "@vibe-kit/grok-cli",
        "0.0.34",
        ["grok", "-k", "$KEY", "-u", "$URL/v1", "-m", "mock-model", "-p", "$PROMPT"],
        BASH,
    ),
    Recipe(
        "aider",
        "pypi",
        "aider-chat",
        "0.86.2",
        ["aider", "--no-git", "--yes-always", "--message", "/run $COMMAND"],
        {},
        env={
            "OPENAI_API_KEY": "$KEY",
            "OPENAI_API_BASE": "$URL/v1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        },
        files={".aider.conf.yml": "analytics-disable: true\ncheck-update: false\n"},
        # Without a price list it fetches one.
        prepare="mkdir -p $HOME/.aider/caches; cp $PREFIX/lib/*/site-packages/litellm/"
        "model_prices_and_context_window_backup.json "
        "$HOME/.aider/caches/model_prices_and_context_window.json",
    ),
    Recipe(
        "mistral-vibe",
        "pypi",
        "mistral-vibe",
        "3.0.2",
        ["vibe", "--auto-approve", "--trust", "-p", "$PROMPT"],
        BASH,
        env={"MOCK_API_KEY": "$KEY"},
        files={".vibe/config.toml": VIBE_CONFIG},
    ),
    Recipe(
        "openhands",
        "pypi",
        "openhands",
        "1.16.0",
        ["openhands", "--override-with-envs", "--headless", "-t", "$PROMPT"],
        {"terminal": {"command": "$COMMAND", "security_risk": "LOW"}},
        env={
            "LLM_API_KEY": "$KEY",
            "LLM_MODEL": "openai/gpt-4o",
            "LLM_BASE_URL": "$URL/v1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        },
        files={".gitconfig": "[protocol]\nallow = never\n"},  # Or it clones its skills.
    ),
    Recipe(
        "crush",
        "conda",
        "crush",
        "0.46.1",
        ["crush", "run", "-q", "$PROMPT"],
        DESCRIBED_BASH,
        files={
            ".config/crush/crush.json": {
                "providers": {
                    "mock": {
                        "type": "openai-compat",
                        "base_url": "$URL/v1",
                        "api_key": "$KEY",
                        "models": [{"id": "mock-model", "name": "mock", "context_window": 200000}],
                    }
                },
                "options": {
                    "disable_metrics": True,
                    "disable_provider_auto_update": True,
                    "disable_default_providers": True,
                },
            }
        },
    ),
]
RECIPES = {recipe.agent: recipe for recipe in _ALL}
