"""Turns readings into a Detection, without touching the machine. Start at `resolve.py`."""
