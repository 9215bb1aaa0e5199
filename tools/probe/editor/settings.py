"""The editor's command line and settings, written with the recipes' placeholders."""

from ..recipes import Recipe

ADDRESS = "127.0.0.1:8080"  # Always free, since the namespace is new.
MODEL = "mock-model"

# A key for each command spares the probe an extension of its own, and the palette's fuzzy search.
NEW_TERMINAL, LIST_MODELS, ASK_AGENT = "F6", "F7", "F8"

_KEYBINDINGS = [
    {"key": NEW_TERMINAL, "command": "workbench.action.terminal.new"},
    {"key": LIST_MODELS, "command": "workbench.action.chat.manage"},
    {
        "key": ASK_AGENT,
        "command": "workbench.action.chat.open",
        "args": {
            "query": "$PROMPT",
            "mode": "agent",
            "modelSelector": {"vendor": "customendpoint", "id": MODEL},
        },
    },
]
_SETTINGS = {
    "chat.disableAIFeatures": False,
    "extensions.autoCheckUpdates": False,
    "telemetry.telemetryLevel": "off",
    "terminal.integrated.gpuAcceleration": "off",  # The terminal's text is then in the page.
    "workbench.startupEditor": "none",
    "workbench.welcomePage.experimentalOnboarding": False,
}
# The chat takes a model of the user's own without an account.
_PROVIDER = {
    "name": "Scripted",
    "vendor": "customendpoint",
    "apiType": "chat-completions",
    "models": [
        {
            "id": MODEL,
            "name": MODEL,
            "url": "$URL/v1/chat/completions",
            "toolCalling": True,
            "vision": False,
            "maxInputTokens": 128_000,
            "maxOutputTokens": 16_000,
        }
    ],
}
_USER = ".local/share/code-server/User"

EDITOR = Recipe(
    "code-server",
    "npm",
    "code-server",
    "4.139.1",
    [
        "$PREFIX/bin/node",
        "$PREFIX/lib/node_modules/code-server/out/node/entry.js",
        *("--auth", "none", "--bind-addr", ADDRESS),
        *("--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"),
    ],
    {
        "run_in_terminal": {
            "command": "$COMMAND",
            "explanation": "Run the app",
            "goal": "Run the app",
            "mode": "sync",
        }
    },
    env={"EXTENSIONS_GALLERY": "{}"},
    files={
        f"{_USER}/settings.json": _SETTINGS,
        f"{_USER}/keybindings.json": _KEYBINDINGS,
        f"{_USER}/chatLanguageModels.json": [_PROVIDER],
        ".profile": "export PATH=$PATH\n",  # The editor takes its environment from a login shell.
    },
)
