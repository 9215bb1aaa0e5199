"""The recipes that say how to install and start each agent. `recipe.py` has their fields."""

from . import claude_code, codex, conda, npm, pypi
from .claude_code import CLAUDE_SETTINGS, CLAUDE_STATE
from .codex import CODEX_CONFIG
from .recipe import BASH, DESCRIBED_BASH, Recipe

__all__ = [
    "BASH",
    "CLAUDE_SETTINGS",
    "CLAUDE_STATE",
    "CODEX_CONFIG",
    "DESCRIBED_BASH",
    "RECIPES",
    "Recipe",
]

# The plainest way to run each agent.
RECIPES = {
    recipe.agent: recipe
    for recipe in (claude_code.CLI, codex.CLI, *npm.RECIPES, *pypi.RECIPES, *conda.RECIPES)
}
