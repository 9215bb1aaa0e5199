"""Who drives this process. `machine` reads the facts, and `resolve` decides from them, purely.

All of this loads at import, so it uses no costly module: no typing, dataclasses, re, json or enum.
"""
