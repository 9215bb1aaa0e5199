"""Notices what has changed in the newest agents and peers. CONTRIBUTING.md has the method."""
