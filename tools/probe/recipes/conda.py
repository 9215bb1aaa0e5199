"""The agents that come from conda-forge."""

from .recipe import DESCRIBED_BASH, Recipe

RECIPES = [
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
