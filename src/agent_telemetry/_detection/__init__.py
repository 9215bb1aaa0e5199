"""Who drives this process. `machine` reads the facts, and `resolve` decides from them, purely.

All of this but `installed` and `psutil_tree` loads at import, where each module adds to the cost.
So the files are few, and none imports typing, dataclasses, re, json, enum or even `__future__`.
"""
