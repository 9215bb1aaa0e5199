"""Reads what this process can see of the machine. Nothing here decides anything."""
