"""Deciding: from facts to a Detection. Nothing here reads the machine. Start at `resolve`."""
