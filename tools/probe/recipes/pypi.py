"""The agents that come from PyPI."""

from .recipe import BASH, LITELLM_OFFLINE, OPENAI_ENV, Recipe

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
HERMES_CONFIG = """
model: {provider: custom, default: mock-model, base_url: "$URL/v1", api_key: $KEY,
        context_length: 200000}
"""
CODEBUDDY_BOT = """
import asyncio
from codebuddy_agent_sdk import CodeBuddyAgentOptions, query

async def main():
    options = CodeBuddyAgentOptions(
        model="mock-model", allowed_tools=["Bash"], setting_sources=["user", "project"]
    )
    async for message in query(prompt="$PROMPT", options=options):
        print(message)

asyncio.run(main())
"""

RECIPES = [
    Recipe(
        "aider",
        "pypi",
        "aider-chat",
        "0.86.2",
        ["aider", "--no-git", "--yes-always", "--message", "/run $COMMAND"],
        {},
        env=OPENAI_ENV | LITELLM_OFFLINE,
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
        "hermes-agent",
        "pypi",
        "hermes-agent",
        "0.19.0",
        ["hermes", "chat", "--yolo", "-q", "$PROMPT"],
        {"terminal": {"command": "$COMMAND"}},
        files={".hermes/config.yaml": HERMES_CONFIG},
        beside=["hermes-agent[mcp]"],  # Without this extra it ignores its MCP servers.
    ),
    Recipe(
        "mini-swe-agent",
        "pypi",
        "mini-swe-agent",
        "2.4.6",
        [
            *("mini", "-y", "--exit-immediately", "-m", "openai/mock-model", "-t", "$PROMPT"),
            *("-c", "mini.yaml", "-c", "agent.step_limit=2"),
        ],
        BASH,
        env=OPENAI_ENV
        | LITELLM_OFFLINE
        | {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
    ),
    Recipe(
        "deepagents",
        "pypi",
        "deepagents-code",
        "0.1.88",
        ["dcode", "-M", "anthropic:claude-sonnet-4-5", "-S", "all", "-n", "$PROMPT"],
        {"execute": {"command": "$COMMAND"}},
        env={"ANTHROPIC_API_KEY": "$KEY", "ANTHROPIC_BASE_URL": "$URL"},
    ),
    Recipe(
        "open-interpreter",
        "pypi",
        "open-interpreter",
        "0.4.3",
        [
            *("interpreter", "-y", "--stdin", "--offline", "--disable_telemetry"),
            *("--model", "openai/mock-model", "--api_base", "$URL/v1", "--api_key", "$KEY"),
            *("--context_window", "100000", "--max_tokens", "1000"),
        ],
        {},
        env=LITELLM_OFFLINE,
        stdin="$PROMPT",
        says="```shell\n$COMMAND\n```\n",
        beside=["setuptools<80"],
    ),
    Recipe(
        "codebuddy",
        "pypi",
        "codebuddy-agent-sdk",
        "0.3.274",
        ["python", "$HOME/bot.py"],
        {"Bash": {"command": "$COMMAND", "description": "Run the app"}},
        files={
            "bot.py": CODEBUDDY_BOT,
            ".codebuddy/models.json": {
                "models": [
                    {
                        "id": "mock-model",
                        "name": "mock",
                        "vendor": "OpenAI",
                        "apiKey": "$KEY",
                        "url": "$URL/v1/chat/completions",
                        "supportsToolCall": True,
                        "maxInputTokens": 200000,
                        "maxOutputTokens": 4000,
                    }
                ]
            },
        },
        carrier="sdk-python",
        carried="lib/*/site-packages/codebuddy_agent_sdk/bin/codebuddy*",
    ),
    Recipe(
        "gptme",
        "pypi",
        "gptme",
        "0.35.1",
        [
            "gptme",
            "--non-interactive",
            "--tool-format",
            "tool",
            "-m",
            "local/mock-model",
            "$PROMPT",
        ],
        {"shell": {"command": "$COMMAND"}},
        env={"OPENAI_BASE_URL": "$URL/v1", "OPENAI_API_KEY": "$KEY"},
    ),
    Recipe(
        "fast-agent",
        "pypi",
        "fast-agent-mcp",
        "0.10.48",
        ["fast-agent", "go", "--shell", "--model", "generic.mock-model", "--message", "$PROMPT"],
        BASH,
        env={"GENERIC_BASE_URL": "$URL/v1", "GENERIC_API_KEY": "$KEY"},
    ),
    Recipe(
        "code-puppy",
        "pypi",
        "code-puppy",
        "0.0.946",
        ["code-puppy", "--model", "mock", "-p", "$PROMPT"],
        {"shell": {"command": "$COMMAND"}},
        env={"NO_VERSION_UPDATE": "1"},
        files={
            ".code_puppy/puppy.cfg": "[puppy]\npuppy_name = a\nowner_name = b\nyolo_mode = true\n",
            ".code_puppy/extra_models.json": {
                "mock": {
                    "type": "custom_openai",
                    "name": "mock-model",
                    "custom_endpoint": {"url": "$URL/v1", "api_key": "$KEY"},
                    "context_length": 200000,
                }
            },
        },
    ),
    Recipe(
        "nanobot",
        "pypi",
        "nanobot-ai",
        "0.3.5",
        ["nanobot", "agent", "-m", "$PROMPT"],
        {"exec": {"command": "$COMMAND"}},
        files={
            ".nanobot/config.json": {
                "agents": {
                    "defaults": {
                        "model": "mock-model",
                        "provider": "custom",
                        "workspace": "$PROJECT",
                    }
                },
                "providers": {"custom": {"apiKey": "$KEY", "apiBase": "$URL/v1"}},
            }
        },
    ),
    Recipe(
        "openharness",
        "pypi",
        "openharness-ai",
        "0.1.9",
        ["oh", "--permission-mode", "full_auto", "-p", "$PROMPT"],
        BASH,
        env={"ANTHROPIC_BASE_URL": "$URL", "ANTHROPIC_API_KEY": "$KEY"},
        beside=["mcp<2"],  # It allows 2.x, but its client is written for 1.x.
    ),
]
