"""Watches Click, Typer and argparse during a run, to learn the command and any mistake."""
