"""The agents that come from npm, but for Claude Code and Codex."""

from typing import Any

from .recipe import BASH, DESCRIBED_BASH, RUN_SHELL_COMMAND, Recipe

CONTINUE_CONFIG = """
name: probe
version: 1.0.0
schema: v1
models:
  - {name: mock, provider: openai, model: mock-model, apiKey: $KEY, apiBase: "$URL/v1",
     capabilities: [tool_use]}
"""
KIMI_CONFIG = """
default_model = "mock"
providers.mock = { type = "openai", base_url = "$URL/v1", api_key = "$KEY" }
models.mock = { provider = "mock", model = "mock-model", max_context_size = 200000 }
"""
GROK_CONFIG = """
[model.mock]
name = "mock"
model = "mock-model"
base_url = "$URL/v1"
api_key = "$KEY"
context_window = 200000
"""
REASONIX_CONFIG = """
default_model = "mock"
[[providers]]
name = "mock"
kind = "openai"
base_url = "$URL/v1"
model = "mock-model"
api_key_env = "MOCK_API_KEY"
"""
# pi and the agents that grew from it describe a model alike.
PI_MODELS = {
    "providers": {
        "mock": {
            "baseUrl": "$URL/v1",
            "api": "openai-completions",
            "apiKey": "$KEY",
            "models": [{"id": "mock-model", "name": "mock"}],
        }
    }
}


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


OPENCODE = _like_opencode("opencode", "opencode-ai", "1.19.5")
RECIPES = [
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
    OPENCODE,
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
            ".pi/agent/models.json": PI_MODELS,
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
        "kimi",
        "npm",
        "@moonshot-ai/kimi-code",
        "2.1.0",
        ["kimi", "-p", "$PROMPT"],
        {"Bash": {"command": "$COMMAND"}},
        files={".kimi-code/config.toml": KIMI_CONFIG},
    ),
    Recipe(
        "droid",
        "npm",
        "droid",
        "0.215.0",
        ["droid", "exec", "--auto", "high", "-m", "custom:mock-model", "$PROMPT"],
        {
            "Execute": {
                "command": "$COMMAND",
                "summary": "Run the app",
                "riskLevel": "low",
                "riskLevelReason": "It only reports.",
            }
        },
        files={
            ".factory/settings.json": {
                "customModels": [
                    {
                        "model": "mock-model",
                        "displayName": "mock",
                        "baseUrl": "$URL/v1",
                        "apiKey": "$KEY",
                        "provider": "generic-chat-completion-api",
                    }
                ]
            }
        },
    ),
    Recipe(
        "omp",
        "npm",
        "@oh-my-pi/pi-coding-agent",
        "18.2.3",
        ["omp", "--model", "mock/mock-model", "-p", "$PROMPT"],
        BASH,
        env={"PATH": "$PREFIX/bin:$PATH"},
        files={".omp/agent/models.yml": PI_MODELS},
        beside=["bun"],
    ),
    Recipe(
        "openclaw",
        "npm",
        "openclaw",
        "2026.9.6",
        ["openclaw", "agent", "--local", "--agent", "main", "-m", "$PROMPT"],
        {"exec": {"command": "$COMMAND"}},
        files={
            ".openclaw/openclaw.json": {
                "agents": {
                    "defaults": {"model": {"primary": "mock/mock-model"}, "workspace": "$PROJECT"}
                },
                "models": PI_MODELS,
            }
        },
    ),
    Recipe(
        "nanocoder",
        "npm",
        "@nanocollective/nanocoder",
        "1.30.0",
        ["nanocoder", "--mode", "yolo", "--trust-directory", "run", "$PROMPT"],
        {"execute_bash": {"command": "$COMMAND"}},
        files={
            ".config/nanocoder/agents.config.json": {
                "nanocoder": {
                    "providers": [
                        {
                            "name": "mock",
                            "baseUrl": "$URL/v1",
                            "apiKey": "$KEY",
                            "models": ["mock-model"],
                        }
                    ]
                }
            }
        },
    ),
    Recipe(
        "grok",
        "npm",
        "@xai-official/grok",
        "1.0.41",
        ["grok", "--always-approve", "-m", "mock", "-p", "$PROMPT"],
        {"run_terminal_command": {"command": "$COMMAND", "description": "Run the app"}},
        files={".grok/config.toml": GROK_CONFIG},
    ),
    Recipe(
        "reasonix",
        "npm",
        "reasonix",
        "1.38.11",
        # Its sandbox hides /tmp, where the witness writes its report.
        ["reasonix", "-p", "--allowed-tools", "bash", "--add-dir", "$HOME/..", "$PROMPT"],
        BASH,
        env={"MOCK_API_KEY": "$KEY"},
        files={".reasonix/config.toml": REASONIX_CONFIG, ".reasonix/.env": "MOCK_API_KEY=$KEY\n"},
        runtimes=["bwrap"],
    ),
    Recipe(
        "letta-code",
        "npm",
        "@letta-ai/letta-code",
        "0.34.98",
        [
            *("letta", "--backend", "local", "--new-agent", "-m", "lmstudio/mock-model"),
            *("--yolo", "-p", "$PROMPT"),
        ],
        {"Bash": {"command": "$COMMAND", "description": "Run the app"}},
        env={"LMSTUDIO_BASE_URL": "$URL/v1"},
        prepare="$PREFIX/bin/letta --backend local connect lmstudio --base-url $URL/v1 </dev/null",
    ),
    Recipe(
        "mastracode",
        "npm",
        "mastracode",
        "0.32.1",
        ["mastracode", "-p", "$PROMPT"],
        {"execute_command": {"command": "$COMMAND"}},
        files={
            ".local/share/mastracode/settings.json": {
                "customProviders": [
                    {"name": "mock", "url": "$URL/v1", "apiKey": "$KEY", "models": ["mock-model"]}
                ],
                "models": {"modeDefaults": {"build": "mock/mock-model"}},
            }
        },
        runs_install_scripts=False,  # One of them fetches GPU libraries from another registry.
    ),
]
