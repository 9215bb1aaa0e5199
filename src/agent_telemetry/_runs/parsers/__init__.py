"""Watches Click, Typer and argparse during a run, to learn the command and any mistake."""

from ..._records import Any
from .watch import Watch


def start_watching(watch: Watch) -> None:
    """Hook each parser that the program has or imports later. Our code for it loads only then."""

    def hook_argparse(module: Any) -> None:
        from .argparse import ArgparseWatcher

        ArgparseWatcher(watch).hook(module.ArgumentParser)

    def hook_click(module: Any) -> None:
        from .click import ClickWatcher

        ClickWatcher(watch).hook(module.Context)

    # A new Typer has its own copy of Click.
    watch.start(
        {"argparse": hook_argparse, "click.core": hook_click, "typer._click.core": hook_click}
    )
